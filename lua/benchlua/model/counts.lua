-- The axes that count workers. One with a usual name is the scale axis even without `scale`.

local tables = require "benchlua.base.tables"

local counts = {}

---The first that an experiment has is its scale axis.
-- stylua: ignore
counts.NAMES = {
  "threads", "ranks", "np", "j", "jobs", "workers", "procs", "processes", "nthreads", "nprocs",
}

---The noun for each name that is not a plain plural itself.
---@type table<string, string>
counts.NOUNS =
  { np = "ranks", j = "jobs", nthreads = "threads", procs = "processes", nprocs = "processes" }

---Whether the name says that the workers are processes.
---@param name string
---@return boolean
function counts.is_of_processes(name)
  return tables.has(counts.NAMES, name) and (counts.NOUNS[name] or name) ~= "threads"
end

---Whether an axis holds counts. It may also have a 0 or -1, which often means "all".
---@param axis benchlua.Axis
---@return boolean
function counts.are_on(axis)
  local has_count = axis.search ~= nil
  for _, value in ipairs(axis.values) do
    if type(value) ~= "number" then return false end
    has_count = has_count or value > 0
  end
  return has_count
end

---Whether an axis may count workers, though nothing says so. `load` is benchlua's own, and does
---not.
---@param axis benchlua.Axis
---@return boolean
function counts.may_be_on(axis)
  local function is_fraction(value) return not math.tointeger(value) end
  local has_fraction = tables.find(axis.values, is_fraction)
  local varies = axis.search ~= nil or axis.values[2] ~= nil
  return axis.name ~= "load" and varies and counts.are_on(axis) and has_fraction == nil
end

---The axis that is the scale axis by its name alone.
---@param axes benchlua.Axis[]
---@return string?
function counts.usual_axis(axes)
  return tables.find(counts.NAMES, function(name)
    local axis = tables.find(axes, function(each) return each.name == name end)
    return axis and counts.are_on(axis)
  end)
end

return counts
