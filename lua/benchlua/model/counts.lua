-- The names of axes that count workers, and so are scaled along without being named as `scale`.

local tables = require "benchlua.base.tables"

local counts = {}

---The first that an experiment has is its scale axis.
-- stylua: ignore
counts.NAMES = {
  "threads", "ranks", "np", "j", "jobs", "workers", "procs", "processes", "nthreads", "nprocs",
}

---What those that are no plain plural count.
---@type table<string, string>
counts.NOUNS =
  { np = "ranks", j = "jobs", nthreads = "threads", procs = "processes", nprocs = "processes" }

---Whether the name says that the workers are processes.
---@param name string
---@return boolean
function counts.is_of_processes(name)
  return tables.set(counts.NAMES)[name] == true and (counts.NOUNS[name] or name) ~= "threads"
end

---Whether an axis can be scaled along. A 0 or -1 among the counts often means "all".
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

---Whether an axis could turn out to count workers. `load` acts by itself, and is no such thing.
---@param axis benchlua.Axis
---@return boolean
function counts.may_be_on(axis)
  local has_fraction = tables.find(
    axis.values,
    function(value) return not math.tointeger(value) end
  )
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
