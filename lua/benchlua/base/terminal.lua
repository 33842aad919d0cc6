-- The text that a terminal would show of a program's output: without colors and other escape
-- sequences, and without what was overwritten or erased. Memory stays flat.

local terminal = {}

---The cursor reaches back this many bytes, which is several screens. What lies before is final.
local REACH = 1 << 15

---The longest escape sequence that is known across two chunks.
local LONGEST_SEQUENCE = 1 << 12

---No screen is wider than this, so a jump of the cursor adds no more blanks.
local WIDEST = 1000

local CONTROL = "[\r\b\27]"

---@class benchlua.Terminal
---@field package above string[] each one or more lines, with their ends
---@field package line string the cursor's
---@field package below string[] a line each, the nearest last
---@field package column integer? from 0; none at the end of the line
---@field package saved {column: integer, rows_up: integer}? where the cursor is to return
---@field package pending string what may be the start of an escape sequence
local Terminal = {}
Terminal.__index = Terminal

local function width(line) return utf8.len(line) or #line end

local function column_of(self) return self.column or width(self.line) end

---Splits a line at a column. A line that is too short is filled with blanks.
local function split(line, column)
  local length = utf8.len(line)
  if column >= (length or #line) then return line .. (" "):rep(column - (length or #line)), "" end
  local at = length and utf8.offset(line, column + 1) or column + 1
  return line:sub(1, at - 1), line:sub(at)
end

---A terminal shows 420 when 42 is written over 100. No program printed that number, so the rest
---of a word that is partly overwritten is left out.
local function without_stump(text, rest)
  if not rest:find "[^ ]" then return "" end
  local stump, others = rest:match "^(%S*)(.*)$"
  if not stump:find(text:find "%p$" and "%d" or "%w") then return rest end
  return others:find "[^ ]" and (" "):rep(width(stump)) .. others or ""
end

local function write(self, text)
  if text == "" then return end
  if not self.column then
    self.line = self.line .. text
    return
  end
  local head, tail = split(self.line, self.column)
  local covered, rest = split(tail, width(text))
  rest = (covered:find "%s$" and rest:find "[^ ]") and rest or without_stump(text, rest)
  self.line, self.column = head .. text .. rest, rest ~= "" and self.column + width(text) or nil
end

local function note_rows(self, rows)
  if self.saved then self.saved.rows_up = self.saved.rows_up + rows end
end

local function down(self, rows, column)
  for _ = 1, math.min(rows, #self.below + 1) do
    table.insert(self.above, self.line .. "\n")
    self.line = table.remove(self.below) or ""
    note_rows(self, 1)
  end
  self.column = column
end

local function up(self, rows, column)
  for _ = 1, rows do
    local lines = self.above[#self.above]
    if not lines or lines:sub(-1) ~= "\n" then break end
    local begins = lines:sub(1, -2):match "^.*\n()" or 1
    self.above[#self.above] = begins > 1 and lines:sub(1, begins - 1) or nil
    table.insert(self.below, self.line)
    self.line = lines:sub(begins, -2)
    note_rows(self, -1)
  end
  self.column = column
end

---@param text string with no controls but the ends of lines
local function put(self, text)
  local from = 1
  repeat
    local ends = text:find("\n", from, true)
    write(self, text:sub(from, ends and ends - 1))
    if not ends then return end
    down(self, 1, 0)
    from = ends + 1
  until not self.below[1] and not self.saved
  local last_line = text:match("^.*\n()", from) or from
  if last_line > from then table.insert(self.above, text:sub(from, last_line - 1)) end
  write(self, text:sub(last_line))
end

local function erase_line(self, _, part)
  local column = column_of(self)
  local head, tail = split(self.line, column)
  self.line = part == 0 and head
    or part == 1 and (" "):rep(column + 1) .. select(2, split(tail, 1))
    or ""
  self.column = column
end

---The screen's height is not known, so a jump to one of its rows goes to a new line, and a
---cleared screen stays in view as if it had scrolled away.
local function new_page(self)
  if self.line ~= "" or self.below[1] then down(self, math.huge, 0) end
end

local function save(self) self.saved = { column = column_of(self), rows_up = 0 } end

local function restore(self)
  local saved = self.saved
  if not saved then return end
  (saved.rows_up > 0 and up or down)(self, math.abs(saved.rows_up), saved.column)
end

local function go_to(self, column) self.column = math.max(0, column) end

---What ESC [ N X does, by its last byte X. Each gets N as a count of at least 1, and as it was
---given.
---@type table<string, fun(self: benchlua.Terminal, count: integer, number: integer)>
local SEQUENCES = {
  A = function(self, count) up(self, count, column_of(self)) end,
  B = function(self, count) down(self, count, column_of(self)) end,
  C = function(self, count)
    go_to(self, math.min(column_of(self) + count, math.max(width(self.line), WIDEST)))
  end,
  D = function(self, count) go_to(self, column_of(self) - count) end,
  E = function(self, count) down(self, count, 0) end,
  F = function(self, count) up(self, count, 0) end,
  G = function(self, count) go_to(self, count - 1) end,
  H = new_page,
  J = function(self, count, part)
    if part ~= 0 then return new_page(self) end
    erase_line(self, count, 0)
    self.below = {}
  end,
  K = erase_line,
  d = new_page,
  f = new_page,
  s = save,
  u = restore,
}

---Sequences that neither move nor erase are replaced by nothing. `false` makes gsub keep the
---others.
local REPLACEMENTS = setmetatable({}, {
  __index = function(_, last) return not SEQUENCES[last] and "" end,
})
local SHORT_FORMS = setmetatable(
  { ["["] = false, ["7"] = "\27[s", ["8"] = "\27[u", M = "\27[A", E = "\n", c = "\27[H" },
  { __index = function() return "" end }
)

local function has(text, byte) return text:find(byte, 1, true) end

---Leaves only the controls that move the cursor or erase.
local function without_styles(text)
  if has(text, "\27") then
    text = text
      :gsub("\27%[[0-?]*[ -/]*([@-~])", REPLACEMENTS)
      :gsub("\27[%]PX^_][^\a\27\n]*", "") -- titles and links
      :gsub("\27[ -/]*([0-~])", SHORT_FORMS)
  end
  if has(text, "\a") or has(text, "\14") or has(text, "\15") then
    text = text:gsub("[\a\14\15]", "")
  end
  return has(text, "\r\n") and text:gsub("\r\n", "\n") or text
end

---Returns the position after the control at `at`.
local function obey(self, text, at)
  local control = text:sub(at, at)
  if control ~= "\27" then
    go_to(self, control == "\b" and column_of(self) - 1 or 0)
    return at + 1
  end
  local arguments, last, after = text:match("^\27%[([0-?]*[ -/]*)([@-~]?)()", at)
  if SEQUENCES[last] and not arguments:find "[^%d;]" then
    local number = math.min(tonumber(arguments:match "^%d*") or 0, WIDEST) --[[@as integer]]
    SEQUENCES[last](self, math.max(1, number), number)
  end
  return after or at + 1
end

local function show(self, text)
  text = without_styles(text)
  local from = 1
  local at = (has(text, "\r") or has(text, "\27") or has(text, "\b")) and text:find(CONTROL)
  while at do
    put(self, text:sub(from, at - 1))
    from = obey(self, text, at)
    at = text:find(CONTROL, from)
  end
  put(self, text:sub(from))
end

---Binary data, such as a compressor's, has controls only by chance, and obeying them would be slow.
local function show_around_binary(self, text)
  local first = text:find("\0", 1, true)
  local last = first and text:match "^.*()\0"
  if not first or utf8.len(text, first, last) then return show(self, text) end
  show(self, text:sub(1, first - 1))
  put(self, text:sub(first, last))
  show(self, text:sub(last + 1))
end

---Takes the next piece of the output.
---@param chunk string
---@return string # the text that nothing can change any more
function Terminal:feed(chunk)
  local text = self.pending .. chunk
  local near_end = math.max(1, #text - LONGEST_SEQUENCE)
  local cut = text:match("^.*[\r\n]()", near_end) or text:find("\27", near_end, true) or #text + 1
  self.pending = text:sub(cut)
  show_around_binary(self, text:sub(1, cut - 1))
  if #self.line > REACH then -- it has wrapped many times
    table.insert(self.above, self.line)
    self.line, self.column = "", nil
  end
  local lines = table.concat(self.above)
  local final = #lines <= REACH and 0 or lines:find("\n", -REACH, true) or #lines
  self.above = { final < #lines and lines:sub(final + 1) or nil }
  return lines:sub(1, final)
end

---@return string # the rest of the text
function Terminal:finish()
  show(self, self.pending)
  down(self, #self.below, 0)
  return table.concat(self.above) .. self.line
end

---@return benchlua.Terminal
function terminal.new()
  return setmetatable({ above = {}, line = "", below = {}, pending = "" }, Terminal)
end

return terminal
