-- An answer that fits the screen. Each of its parts has a shortest form, which is always shown, and
-- longer ones. The room that is left goes to those that are worth the most.

local layout = require "benchlua.report.layout"
local ranking = require "benchlua.report.terminal.ranking"
local screen = require "benchlua.base.screen"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

---@class benchlua.Style
---@field colour boolean?
---@field verbose boolean? everything is shown, however long
---@field lines integer? the room, if it is less than a screen
---@field is_markdown boolean? of two revisions, for a pull request
---@field is_preface boolean? the answer follows, so this ends with no command
---@field folder string? the results folder as the user would name it
---@field again string[]? the words after `benchlua` that print this answer, and change nothing

---@class benchlua.Form
---@field worth integer
---@field make fun(): string, string[]? its lines, and the warnings that they stand for

---@class benchlua.Sheet
---@field style benchlua.Style
---@field package step benchlua.Step?
---@field package is_abridged boolean?
---@field package parts benchlua.Form[][] each from its shortest form to its longest
local Sheet = {}
Sheet.__index = Sheet

---What a form is worth, the most first: what makes the answer wrong or unsafe, the answer, its
---context, what is nice to have, and clutter, which only `--verbose` shows.
Sheet.SAFETY, Sheet.ANSWER, Sheet.CONTEXT, Sheet.EXTRA, Sheet.CLUTTER = 1, 2, 3, 4, 5

---Of a list, so many items always get a line, and so many a whole sentence before anything else.
local FEWEST_ITEMS, FIRST_ITEMS = 3, 4

---Of a table, so many rows are a part of the answer.
local FIRST_ROWS = 5

local WARNING = "warning: "

---Words break lines early, so a line holds about this many of a sentence's columns.
local FILLED = 70

local function clipped(sentence, lines)
  return layout.title(sentence, screen.WIDTH + FILLED * (lines - 1))
end

local function first_sentence(sentences)
  return clipped(sentences:match "^([^\n]-%.) %u" or sentences:match "^[^\n]*", 3)
end

local function fixed(lines, worth)
  return { worth = worth, make = function() return lines end }
end

---@param style benchlua.Style
---@param step benchlua.Step? the next command
---@return benchlua.Sheet
function Sheet.new(style, step)
  return setmetatable({ style = style, step = step, parts = {} }, Sheet)
end

---Adds a part of finished lines.
---@param shortest string
---@param ... {[1]: string, [2]: integer} each longer form, and its worth
function Sheet:add(shortest, ...)
  local longer = tables.map({ ... }, function(form) return fixed(form[1], form[2]) end)
  table.insert(self.parts, tables.chain({ fixed(shortest) }, longer))
end

---Adds a blank line.
---@param worth integer? if it is more than nice to have
function Sheet:gap(worth) self:add("", { "\n", worth or Sheet.EXTRA }) end

---With the folder's name, and without a sentence that only suggests the next command.
---@private
function Sheet:worded(sentences)
  local verb = not self.style.verbose and self.step and self.step.commands[1]:match "^benchlua %a+"
  if verb then
    sentences = (". " .. sentences):gsub("%. `" .. verb .. " [^`]*` [^.]*%.", "."):sub(3)
  end
  return layout.with_folder(sentences, self.style.folder)
end

---@param sentences string
---@param colour string?
---@return string lines
function Sheet:paragraph(sentences, colour)
  return layout.paragraph(self:worded(sentences), { style = self.style.colour and colour or nil })
end

---Adds sentences that are shown whole or not at all.
---@param sentences string|false|nil
---@param worth integer
---@param colour string?
function Sheet:say(sentences, worth, colour)
  if sentences then self:add("", { self:paragraph(sentences, colour), worth }) end
end

---Adds sentences of which so many lines are always shown.
---@param sentences string?
---@param lines integer
---@param colour string?
function Sheet:state(sentences, lines, colour)
  if not sentences then return end
  local shortest = self:paragraph(clipped(self:worded(sentences), lines), colour)
  self:add(shortest, { self:paragraph(sentences, colour), Sheet.SAFETY })
end

---The forms of a list. Its items grow one by one, and those that are not shown are counted.
---@param shown fun(items: string[]): string, string[]?
local function list_forms(items, noun, worth, width, shown)
  local function form(count, briefs, wholes, its_worth)
    local function sized(item, index)
      return index <= wholes and item
        or index <= briefs and first_sentence(item)
        or layout.title(first_sentence(item), width)
    end
    local function make()
      local told = tables.map(tables.first(items, count), sized)
      local rest = #items - #told
      local more = ("There %s %s."):format(
        rest > 1 and "are" or "is",
        text.count(rest, "more " .. noun)
      )
      return shown(tables.append(told, { rest > 0 and more or nil }))
    end
    return { worth = its_worth, make = make }
  end
  local fewest = worth == Sheet.SAFETY and FEWEST_ITEMS or 1
  if #items == fewest + 1 then fewest = #items end -- the last takes no more room than its count
  local forms = { worth > Sheet.ANSWER and fixed "" or form(fewest, 0, 0) }
  local first = math.min(#items, FIRST_ITEMS)
  for count = 1, first do
    forms[#forms + 1] = form(math.max(count, fewest), count, 0, worth)
  end
  for count = 1, #items do
    forms[#forms + 1] = form(math.max(count, first), first, count, Sheet.CONTEXT)
  end
  return forms
end

---Adds paragraphs. Unless they are mere context, none is left out without being counted.
---@param items string[]
---@param noun string for one of them
---@param worth integer of their first sentences
---@param colour string?
function Sheet:list(items, noun, worth, colour)
  items = tables.map(items, function(item) return self:worded(item) end)
  items = tables.filter(items, function(item) return item ~= "" end)
  local function shown(told)
    return table.concat(tables.map(told, function(item) return self:paragraph(item, colour) end))
  end
  table.insert(self.parts, list_forms(items, noun, worth, screen.WIDTH, shown))
end

---The same for standard error, where they take their room on the screen too.
---@param warnings string[]
function Sheet:warn(warnings)
  local function lines(warning)
    local first, quoted = warning:match "^([^\n]*)(.*)"
    return layout.paragraph(WARNING .. first, { indent = "  " }) .. quoted:gsub("[^\n]", "")
  end
  local function shown(told) return table.concat(tables.map(told, lines)), told end
  local width = screen.WIDTH - #WARNING
  table.insert(self.parts, list_forms(warnings, "warning", Sheet.SAFETY, width, shown))
end

---@class benchlua.Rows
---@field all any[] in the order in which they are shown
---@field ranked any[] those that are worth the room, the most telling first; twice does no harm
---@field noun string for several
---@field draw fun(rows: any[]): string
---@field first integer? how many are a part of the answer, if not the usual number
---@field instead string? lines that stand for the table where there is no room

---Adds a table, which keeps its most telling rows and says that there are more.
---@param rows benchlua.Rows
function Sheet:table(rows)
  if not rows.all[1] then return end
  local function form(kept, worth)
    local function make()
      local is_kept = tables.set(kept)
      local shown = tables.filter(rows.all, function(row) return is_kept[row] end)
      local note = ("The table has %d of the %d %s.\n"):format(#shown, #rows.all, rows.noun)
      return rows.draw(shown) .. (#shown < #rows.all and note or "")
    end
    return { worth = worth, make = make }
  end
  local ranked = ranking.distinct(rows.ranked)
  local forms = { rows.instead and fixed(rows.instead) }
  for count = 1, math.min(#ranked, screen.LINES) do
    local worth = count <= (rows.first or FIRST_ROWS) and Sheet.ANSWER or Sheet.EXTRA
    forms[#forms + 1] = form(tables.first(ranked, count), worth)
  end
  forms[#forms + 1] = #ranked ~= #rows.all and form(rows.all, Sheet.CLUTTER)
    or #ranked > screen.LINES and form(rows.all, Sheet.EXTRA)
    or nil
  table.insert(self.parts, forms)
end

local function height(form)
  form.height = form.height or layout.height((form.make()))
  return form.height
end

---@return benchlua.Form[] # one of each part
---@return boolean # whether room was lacking for something but blank lines
local function fitted(parts, room)
  local places, is_cut = tables.map(parts, function() return 1 end), false
  room = room - tables.sum(parts, function(forms) return height(forms[1]) end)
  for worth = Sheet.SAFETY, Sheet.EXTRA do
    for index, forms in ipairs(parts) do
      for place = places[index] + 1, #forms do
        if forms[place].worth > worth then break end
        local growth = height(forms[place]) - height(forms[place - 1])
        is_cut = is_cut or growth > room and forms[place].make() ~= "\n"
        if growth > room then break end
        places[index], room = place, room - growth
      end
    end
  end
  return tables.map(parts, function(forms, index) return forms[places[index]] end), is_cut
end

---A command stays on one line however long it is, so that it can be copied.
local function step_lines(step)
  local opening, commands = "Next, " .. step.purpose .. ":", tables.map(step.commands, text.block)
  local line = opening .. " " .. commands[1]
  local is_short = not (commands[2] or step.is_own) and layout.width(line) <= screen.WIDTH
  if is_short then return line .. "\n" end
  return layout.paragraph(opening) .. "  " .. table.concat(commands, "\n  ") .. "\n"
end

---@return benchlua.Form[]
---@return string # the lines that end the answer
---@private
function Sheet:chosen()
  local style, step = self.style, self.step
  local ending = step and step_lines(step) or ""
  if style.verbose then
    return tables.map(self.parts, function(forms) return forms[#forms] end), ending
  end
  if style.is_preface then return fitted(self.parts, style.lines), "" end
  local again = style.again or { "report", style.folder or "DIR" }
  local verbose = text.line(text.command(tables.chain({ "benchlua" }, again, { "--verbose" })))
  ending = step and ending or step_lines { purpose = "for every detail", commands = { verbose } }
  local room = (style.lines or screen.LINES) - layout.height(ending)
  local forms, is_cut = fitted(self.parts, room)
  if not (step and (is_cut or self.is_abridged)) then return forms, ending end
  local more = "More: " .. verbose .. "\n"
  return fitted(self.parts, room - layout.height(more)), more .. ending
end

---Says that `--verbose` shows more than the parts that were added.
function Sheet:abridge() self.is_abridged = true end

---@return string # for standard output
---@return string[] warnings
function Sheet:render()
  self:gap(Sheet.CONTEXT)
  local forms, ending = self:chosen()
  local lines, warnings = {}, {}
  for _, form in ipairs(forms) do
    local own, told = form.make()
    lines[#lines + 1] = not told and own or nil
    tables.append(warnings, told or {})
  end
  return (table.concat(lines):gsub("\n\n\n+", "\n\n")) .. ending, warnings
end

return Sheet
