-- Quoting and escaping, so that users' text stays text wherever it is written, and other helpers.

local text = {}

local function escape(bytes)
  return (bytes:gsub(".", function(byte) return ("\\x%02x"):format(byte:byte()) end))
end

---Valid UTF-8: any other byte is spelled `\xNN`.
---@param value string
---@return string
function text.utf8(value)
  if utf8.len(value) then return value end
  local parts, from = {}, 1
  while true do
    local _, bad = utf8.len(value, from)
    if not bad then return table.concat(parts) .. value:sub(from) end
    parts[#parts + 1] = value:sub(from, bad - 1) .. escape(value:sub(bad, bad))
    from = bad + 1
  end
end

---Valid UTF-8 with no control characters but tabs and newlines.
---@param value any
---@return string
function text.block(value)
  local valid = text.utf8(tostring(value))
  return (valid:gsub("[\0-\8\11-\31\127]", escape):gsub("\194[\128-\159]", escape))
end

---One harmless line.
---@param value any
---@return string
function text.line(value)
  return (text.block(value):gsub("[\t\n]", { ["\t"] = "\\t", ["\n"] = "\\n" }))
end

---Without the byte order mark that Windows editors add.
---@param value string
---@return string
function text.without_bom(value) return value:sub(1, 3) == "\239\187\191" and value:sub(4) or value end

---One word for /bin/sh.
---@param value any
---@return string
function text.shell_word(value)
  value = tostring(value)
  if value:find "^[%w_./:,+@%%-][%w_./:,+@%%=-]*$" then return value end
  return "'" .. value:gsub("'", "'\\''") .. "'"
end

---A command as a shell would take it.
---@param command string|any[]
---@return string
function text.command(command)
  if type(command) == "string" then return command end
  local words = {}
  for index, word in ipairs(command) do
    words[index] = text.shell_word(word)
  end
  return table.concat(words, " ")
end

---A Lua string literal, on one line.
---@param value string
---@return string
function text.lua(value)
  local escaped = value:gsub('[\\"]', "\\%0"):gsub("\n", "\\n")
  return '"' .. text.line(escaped) .. '"'
end

---@param list string
---@param separator string one character; a backslash before it keeps it in the item
---@return string[]
function text.split(list, separator)
  local items = {}
  for item in (list:gsub("\\" .. separator, "\0") .. separator):gmatch("(.-)" .. separator) do
    items[#items + 1] = item:gsub("\0", separator)
  end
  return items
end

---@param value string
---@return string # without white space at its ends
function text.trim(value) return value:match "%S.*%S" or value:match "%S" or "" end

---A name that is safe as one part of a path.
---@param value string
---@return string
function text.file_name(value)
  local name = text.utf8(value):gsub("[^%w_.+\128-\255-]+", "_"):gsub("^[.-]", "_")
  local cut = utf8.offset(name, 51)
  return name == "" and "_" or name:sub(1, cut and cut - 1)
end

---A hash (FNV-1a) that tells texts apart. It is not cryptographic.
---@param value string
---@return string
function text.hash(value)
  local hash = 0xcbf29ce484222325
  for index = 1, #value do
    hash = (hash ~ value:byte(index)) * 0x100000001b3
  end
  return ("%016x"):format(hash)
end

---"1 run", "2 runs".
---@param count number
---@param noun string
---@param plural string?
---@return string
function text.count(count, noun, plural)
  return ("%s %s"):format(count, count == 1 and noun or plural or noun .. "s")
end

---"a, b and c".
---@param items string[]
---@param conjunction string? in place of "and"
---@return string
function text.listed(items, conjunction)
  if not items[2] then return items[1] or "" end
  local others = table.concat(items, ", ", 1, #items - 1)
  return ("%s %s %s"):format(others, conjunction or "and", items[#items])
end

---A clause with a capital and a full stop.
---@param clause string
---@return string
function text.sentence(clause) return (clause:gsub("^%l", string.upper):gsub("([^.])$", "%1.")) end

---@param patterns string[]?
---@param value string?
---@return string? # the first of the Lua patterns that it matches
function text.matches(patterns, value)
  if not value then return nil end
  for _, pattern in ipairs(patterns or {}) do
    if value:find(pattern) then return pattern end
  end
end

return text
