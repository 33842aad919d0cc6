-- A run's metrics, from patterns on its output or functions of it. Memory stays flat.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local interrupts = require "benchlua.base.interrupts"
local numbers = require "benchlua.run.numbers"
local tables = require "benchlua.base.tables"

local metrics = {}

local CHUNK = 1 << 16

---The longest match that is found across two chunks.
local OVERLAP = 1 << 12

---How much text on each side of a capture shows whether it is a whole number.
local CONTEXT = 128

---The longest plain text that every match must hold. Looking for that first is much quicker.
local function landmark(pattern)
  local plain = pattern
    :gsub("%%b..", "\0")
    :gsub("%%.", "\0")
    :gsub("%[%^?%]?[^%]]*%]", "\0")
    :gsub(".[*?-]", "\0")
  local longest = ""
  for run in plain:gmatch "[%w =:,/]+" do
    if #run > #longest then longest = run end
  end
  return longest
end

---The pattern with a position capture at the start of its first capture, which becomes the second.
local function with_position(pattern)
  local items, at, marked = {}, 1, false
  while at <= #pattern do
    local item = pattern:match("^%%b..", at) or pattern:match("^%%?.", at)
    if item == "[" then
      local last = pattern:match("^%[%^?%%?.()", at)
      while pattern:find("^[^%]]", last) do
        last = pattern:match("^%%?.()", last)
      end
      item = pattern:sub(at, last)
    end
    at = at + #item
    if item == "(" and not marked then
      item, marked = "(()", true
    elseif item:find "^%%[2-8]$" then
      item = "%" .. item:sub(2) + 1
    end
    items[#items + 1] = item
  end
  return table.concat(items)
end

local function find(text, pattern, from)
  local first, last, found, at = text:find(pattern, from)
  if first then return at or first, found or text:sub(first, last) end
end

---Returns where the first capture from `from` on begins, and its text. `^` and `$` mean a line's
---ends, which those of the text are not, unless it begins at 1 or is complete.
local function match(text, pattern, from, is_complete)
  local at_start, at_end = pattern:find "^%^", pattern:gsub("%%.", ""):find "%$$"
  if not at_start and not at_end then return find(text, pattern, from) end
  for first, line, ending in text:gmatch "()([^\r\n]+)([\r\n]?)" do
    if (first >= from or not at_start) and (ending ~= "" or is_complete or not at_end) then
      local at, found = find(line, pattern, math.max(1, from - first + 1))
      if at then return first + at - 1, found end
    end
  end
end

---Returns a piece of the file, the place in it from which it was searched, and what `match` gave.
local function search(path, wanted, pattern)
  local file <close> = core.open(path, "r")
  local carried, from = "", 1
  while file and not interrupts.signal() do
    local chunk = file:read(CHUNK) or ""
    local text, is_last = carried .. chunk, #chunk < CHUNK
    if text:find(wanted, 1, true) then
      text = text:gsub("\r\n", "\n")
      local at, found = match(text, pattern, from, is_last)
      -- Near the end of a chunk the number may go on, so the next round decides.
      if at and (is_last or at + #found <= #text - CONTEXT) then return text, from, at, found end
    end
    if is_last then return nil end
    carried, from = text:sub(-OVERLAP - 3 * CONTEXT), CONTEXT
  end
end

---What to do about a number of which these parts were left out.
local function advice(left, right)
  if right:find "^,%d" or left:find "%d,$" then
    return "the number is next to a comma and more digits: run the program with LC_ALL=C, or if the comma "
      .. "separates two fields, put both in the pattern"
  end
  if right:find "^[eE]" or left:find "[eE][+-]?$" then return "capture its exponent too: (%S+)" end
  return "capture all of it, or put the rest in the pattern if it is to be left out"
end

---"([%d.]+)" on 1,234.5 or on -1.2e3 would give another number. But "%d+,(%d+)" asks for a part:
---it finds that part no longer when the rest is taken away.
local function check_whole(text, from, first, found, pattern)
  local last = first + #found - 1
  local before = text:sub(math.max(1, first - CONTEXT), first - 1):match "[^\r\n]*$"
  local after = text:sub(last + 1, last + CONTEXT):match "^[^\r\n]*"
  if numbers.cuts_other_base(before, found, after) then
    fault.raise "the capture is only part of a number such as 0x1f: capture (%S+)"
  end
  local function is_ignored(left, right)
    if left + right == 0 then return false end
    local lead, rest = "\n" .. text:sub(1, first - left - 1), text:sub(last + right + 1) .. "\n"
    return tables.find({ "", " " }, function(gap)
      local head = lead .. (left > 0 and gap or "")
      local at, again = match(head .. found .. (right > 0 and gap or "") .. rest, pattern, from)
      return at and at <= #head + 1 and at + #again > #head + 1
    end) ~= nil
  end
  for _, reading in ipairs(numbers.readings(before, found, after, pattern:find "," ~= nil)) do
    local left, right = before:sub(#before - reading.left + 1), after:sub(1, reading.right)
    local lost_left, lost_right = is_ignored(#left, 0), is_ignored(0, #right)
    -- A pattern that asks for a space or a comma says that they separate fields here.
    local asked = (lost_left and "" or left) .. (lost_right and "" or right)
    if (lost_left or lost_right) and not asked:find "[ ,]" then
      -- With no digits of its own, the warning is the same for every run.
      local shape = ("%s[%s]%s"):format(left, found, right):gsub("%d+", "N")
      fault.raise("the capture is only part of a number, as in %s; %s", shape, advice(left, right))
    end
  end
end

local function from_pattern(pattern, paths)
  local marked = with_position(pattern)
  for _, stream in ipairs { "stdout", "stderr" } do
    local text, from, at, capture = search(paths[stream], landmark(pattern), marked)
    if text then
      local spaces, found = tostring(capture):match "^(%s*)(.-)%s*$"
      if found:find "%d,%d" then
        fault.raise "the number has a comma, which is ambiguous: run the program with LC_ALL=C"
      end
      local value = numbers.parse(found) or fault.raise "the pattern's match is not a number"
      check_whole(text, from, at + #spaces, found, marked)
      return value
    end
  end
  fault.raise("%s matches nothing in the output", fault.show(pattern))
end

local function from_function(action, run, dir, paths)
  local view = setmetatable(tables.merge(run, { dir = dir }), {
    __index = function(_, key) return paths[key] and files.read_stored(paths[key]) end,
  })
  local ok, value = core.pcall(1, action, view)
  fault.check(ok, value)
  return tonumber(value) or fault.raise("the function returned %s", fault.show(value))
end

---Adds to `run.metrics`; what cannot be had is left out, with a warning. Functions come last,
---so that they can use the others.
---@param wanted table<string, string|function>
---@param run benchlua.Run
---@param dir string
---@param paths {stdout: string, stderr: string}
function metrics.extract(wanted, run, dir, paths)
  for _, kind in ipairs { "string", "function" } do
    for _, name in ipairs(tables.keys(wanted)) do
      if type(wanted[name]) == kind then
        local ok, value = pcall(function()
          if kind == "string" then return from_pattern(wanted[name], paths) end
          return from_function(wanted[name], run, dir, paths)
        end)
        if ok and value - value == 0 then
          run.metrics[name] = value
        else
          table.insert(
            run.warnings,
            ("no metric '%s': %s"):format(name, ok and "it is not finite" or value)
          )
        end
      end
    end
  end
end

return metrics
