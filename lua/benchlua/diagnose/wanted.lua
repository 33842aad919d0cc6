-- Which extra runs an explanation wants, judged from the runs so far.

local extra = require "benchlua.diagnose.why.extra"
local tables = require "benchlua.base.tables"
local targets = require "benchlua.diagnose.why.targets"
local why = require "benchlua.diagnose.why"

local wanted = {}

---@class benchlua.Target
---@field baseline benchlua.Measurement? it is sampled too, and first
---@field is_explained boolean the folder has its sampled runs
---@field can_sample boolean false if the work is done where no stacks can be taken

---The point to explain on each curve: the one that falls short, or the one that the user names.
---@param results benchlua.Results
---@param values table<string, string>? for some axes
---@return benchlua.Target[]
function wanted.targets(results, values)
  return tables.map(
    targets.of(results, values),
    function(target)
      return tables.merge(target, {
        baseline = why.baseline(target.measurement, target.curve),
        is_explained = targets.is_explained(target, results) and true or false,
        can_sample = not target.measurement.ok_runs[1].launcher,
      })
    end
  )
end

---@alias benchlua.Occupied {count: number, cpus: integer[]?} and those that it kept to, if known

---Whether the same code got so much slower that control runs of the baseline should tell why.
---@param target benchlua.Target
---@param results benchlua.Results with its sampled runs
---@param _ fun(path: string): benchlua.Recording?, string?
---@return {baseline: benchlua.Occupied, target: benchlua.Occupied}?
function wanted.controls(target, results, _)
  if not target.baseline or target.measurement.ok_runs[1].remote then return nil end
  local found = why.examine(target.measurement, target.curve, results)
  if not why.needs_controls(found) then return nil end
  return {
    baseline = { count = found.smallest.count, cpus = found.smallest.confined },
    target = { count = found.observed.count, cpus = found.observed.confined },
  }
end

wanted.is_disturbed = extra.is_disturbed

return wanted
