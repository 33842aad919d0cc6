-- A run's metrics, from patterns on its output or functions of it. Memory stays flat.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local interrupts = require "benchlua.base.interrupts"
local tables = require "benchlua.base.tables"

local metrics = {}

local CHUNK = 1 << 16

---The longest match that is found across two chunks.
local OVERLAP = 1 << 12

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

---Returns the capture, and the text that follows it. `^` and `$` mean a line's ends.
local function match(text, pattern)
  if pattern:find "^%^" or pattern:find "[^%%]%$$" then
    for line in text:gmatch "[^\r\n]+" do
      local found = line:match(pattern)
      if found then return found, "\n" end
    end
    return nil
  end
  local first, last, found = text:find(pattern)
  if first then return found or text:sub(first, last), text:sub(last + 1, last + 3) end
end

local function search(path, pattern)
  local file <close> = core.open(path, "r")
  local wanted, carried = landmark(pattern), ""
  while file and not interrupts.signal() do
    local chunk = file:read(CHUNK) or ""
    local text, is_last = carried .. chunk, #chunk < CHUNK
    if text:find(wanted, 1, true) then
      -- The last line of a chunk may be cut short, and with it a number.
      local whole = not is_last and text:find("\n", -OVERLAP, true) and text:match "^.*\n" or text
      local found, after = match(whole:gsub("\r\n", "\n"), pattern)
      if found and (is_last or whole ~= text or after ~= "") then return found, after end
    end
    if is_last then return nil end
    local tail = text:sub(-OVERLAP)
    carried = tail:match "\n(.*)" or tail
  end
end

---"[%d.]+" on 1.2e3 or on 1,5 would silently give a wrong number.
local function check_whole(found, after, pattern)
  if found:find "%d$" and after:find "^[eE][+-]?%d" then
    fault.raise "the pattern stops before the number's exponent: capture (%S+)"
  end
  if found:find "%d$" and after:find "^,%d" and not pattern:find "," then
    local advice = "run the program with LC_ALL=C, or put the comma in the pattern"
    fault.raise("a comma and digits follow the number: %s", advice)
  end
  if found:find "%d,%d" then
    fault.raise "the number has a comma, which is ambiguous: run the program with LC_ALL=C"
  end
end

local function from_pattern(pattern, paths)
  for _, stream in ipairs { "stdout", "stderr" } do
    local found, after = search(paths[stream], pattern)
    if found then
      check_whole(tostring(found), after, pattern)
      return tonumber(found) or fault.raise "the pattern's match is not a number"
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
