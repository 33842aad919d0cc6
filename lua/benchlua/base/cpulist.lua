-- CPU lists in the kernel's spelling: "0-3,8".

local fault = require "benchlua.base.fault"
local tables = require "benchlua.base.tables"

local cpulist = {}

local HIGHEST_ID = 8191

local function add_range(set, first, last, part)
  if not first or not last or first < 0 or first > last then
    fault.raise("%s is not a CPU id or a range such as 0-3", fault.show(part))
  end
  if last > HIGHEST_ID then fault.raise("there is no CPU %d", last) end
  for cpu = first, last do
    set[cpu] = true
  end
end

---@param value any a string, or a list of ids
---@return integer[] # sorted, each once
function cpulist.parse(value)
  local set = {}
  if type(value) == "string" then
    for part in (value .. ","):gmatch "%s*(.-)%s*," do
      local first, last = part:match "^(%d+)%-(%d+)$"
      first = first or part:match "^%d+$"
      add_range(set, math.tointeger(first), math.tointeger(last or first), part)
    end
  elseif tables.is_list(value) and #value > 0 then
    for _, id in ipairs(value) do
      local cpu = type(id) == "number" and math.tointeger(id) or nil
      add_range(set, cpu, cpu, id)
    end
  elseif type(value) == "number" then
    fault.raise('%s could be an id or a count: write "%s" for that CPU, or a range', value, value)
  else
    fault.raise('expected a CPU list such as "0-3,8", got %s', fault.show(value))
  end
  local cpus = tables.keys(set)
  table.sort(cpus)
  return cpus
end

---@param cpus integer[] sorted
---@return string
function cpulist.format(cpus)
  local parts, first = {}, nil
  for index, cpu in ipairs(cpus) do
    first = first or cpu
    if cpus[index + 1] ~= cpu + 1 then
      parts[#parts + 1] = first == cpu and tostring(cpu) or first .. "-" .. cpu
      first = nil
    end
  end
  return table.concat(parts, ",")
end

return cpulist
