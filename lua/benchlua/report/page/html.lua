-- Markup that is safe by construction: a string is text, and only a template makes tags.

local text = require "benchlua.base.text"

local html = {}

---@alias benchlua.Markup {source: string}

---Text, a number, markup, a list of these, or nothing (`false` inside a list).
---@alias benchlua.Content string|number|boolean|table|nil

local ENTITIES =
  { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;", ["'"] = "&#39;" }

local TABLE = [[
<div class="scroll marks" tabindex="0" style="--characters:$"><table class="$"><thead>$</thead>
<tbody>$</tbody></table></div>]]

local COMMAND = [[
<div class="command"><p>$ <button aria-description="$" aria-live="polite" hidden>Copy</button></p>$</div>]]

---On paper, a cell with more characters than this takes several lines.
local CELL_WRAPS = 20

-- Told apart by this, not by a field, which a table from a results folder could have.
local Markup = {}

local function markup(source) return setmetatable({ source = source }, Markup) end

local function escape(value) return (value:gsub("[&<>\"']", ENTITIES)) end

---@param content benchlua.Content
---@return string
function html.source(content)
  if not content then return "" end
  if math.type(content) == "integer" then return tostring(content) end
  if type(content) == "number" then return ("%.4g"):format(content) end
  if type(content) ~= "table" then
    local value = tostring(content)
    return escape(value:find "[^ -~]" and text.line(value) or value)
  end
  if getmetatable(content) == Markup then return content.source end
  local parts = {}
  for index, item in ipairs(content) do
    parts[index] = html.source(item)
  end
  return table.concat(parts)
end

---Puts one value in the place of each `$`. An attribute that takes one must be quoted.
---@param template string
---@param ... benchlua.Content
---@return benchlua.Markup
function html.fill(template, ...)
  local values, index = { ... }, 0
  return markup((template:gsub("%$", function()
    index = index + 1
    return html.source(values[index])
  end)))
end

---What benchlua itself wrote, such as the style sheet.
---@param source string
---@return benchlua.Markup
function html.trusted(source) return markup(source) end

---Text that keeps its lines.
---@param value string
---@return benchlua.Markup
function html.pre(value) return markup("<pre>\n" .. escape(text.block(value)) .. "</pre>") end

---A message, whose further lines are a program's own output.
---@param message string
---@return benchlua.Content
function html.lines(message)
  local first, output = message:match "^(.-)\n(.*)$"
  if not first then return message end
  return { first, markup("<samp>" .. escape(text.block(output)) .. "</samp>") }
end

---A sentence of benchlua's own, in which backquotes mark code. Further lines stay as they are.
---@param sentence string
---@return benchlua.Content
function html.prose(sentence)
  local first, rest = sentence:match "^([^\n]*)(.*)$"
  return { markup((html.source(first):gsub("`(.-)`", "<code>%1</code>"))), html.lines(rest) }
end

---Lines for the shell, with a button that copies them.
---@param label string
---@param lines string
---@return benchlua.Markup
function html.command(label, lines) return html.fill(COMMAND, label, label, html.pre(lines)) end

---A link to a file of the results folder. No name can make it point elsewhere.
---@param path string relative
---@param label benchlua.Content default: the path
---@return benchlua.Markup
function html.file(path, label)
  local address = path:gsub("[^%w_./-]", function(byte) return ("%%%02X"):format(byte:byte()) end)
  return html.fill('<a href="$">$</a>', address, label or path)
end

---@param message string a format, when there are further arguments
---@return benchlua.Content
function html.note(message, ...)
  local sentence = select("#", ...) > 0 and message:format(...) or message
  return html.fill('<p class="note">$</p>', html.lines(sentence))
end

---Says that a list was thinned, if it was.
---@param shown integer
---@param count integer
---@param noun string in the plural
---@return benchlua.Content
function html.thinned(shown, count, noun)
  return shown < count
    and html.note("%d of %d %s are shown; summary.json has them all.", shown, count, noun)
end

local function longest_word(title)
  local longest = 0
  for word in title:gmatch "%S+" do
    longest = math.max(longest, #word)
  end
  return longest
end

---A table that scrolls on a narrow screen. On paper its type shrinks until all of it fits.
---@param class string|false
---@param rows benchlua.Content[][] the cells of each row, with the titles first
---@param row_classes table<integer, string>?
---@return benchlua.Markup
function html.table(class, rows, row_classes)
  local widths, total, lines = {}, 0, {}
  for number, cells in ipairs(rows) do
    for column, cell in ipairs(cells) do
      local shown = html.source(cell):gsub("<.->", ""):gsub("&.-;", "&")
      local width = (
        number == 1 and longest_word(shown) or math.min(utf8.len(shown) or 0, CELL_WRAPS)
      ) + 2
      total = total + math.max(0, width - (widths[column] or 0))
      widths[column] = math.max(width, widths[column] or 0)
    end
    local row_class = row_classes and row_classes[number]
    lines[number] =
      html.fill("<tr$>$</tr>\n", row_class and html.fill(' class="$"', row_class), cells)
  end
  return html.fill(TABLE, total, class, table.remove(lines, 1), lines)
end

---@param title benchlua.Content
---@param body benchlua.Content
---@return benchlua.Markup
function html.folded(title, body)
  return html.fill("<details><summary>$</summary>$</details>", title, body)
end

---@param title string
---@param body benchlua.Content
---@param condition string? that it is about, if there are several
---@return benchlua.Content # nothing, when there is no body
function html.section(title, body, condition)
  if not body then return false end
  local heading = (condition or "") == "" and title or title .. ": " .. condition
  return html.fill("\n<section><h2>$</h2>\n$</section>", heading, body)
end

---@param items benchlua.Content[]
---@param separator string
---@return benchlua.Markup
function html.join(items, separator)
  local parts = {}
  for _, item in ipairs(items) do
    if item then parts[#parts + 1] = html.source(item) end
  end
  return markup(table.concat(parts, escape(separator)))
end

---At most `limit` characters, with the end kept, as names often differ only there.
---@param value any
---@param limit integer
---@return string
function html.shorten(value, limit)
  local valid = text.utf8(tostring(value))
  if utf8.len(valid) <= limit then return valid end
  local head, tail = utf8.offset(valid, limit - limit // 3), utf8.offset(valid, -(limit // 3))
  return valid:sub(1, head - 1) .. "…" .. valid:sub(tail)
end

return html
