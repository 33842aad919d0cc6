-- The names of axes that count workers, and so are scaled along without being named as `scale`.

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

return counts
