-- The warnings about threads that were not where they were asked to be.

local placement_check = require "benchlua.model.placement_check"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local words = require "benchlua.report.words"

local misplaced = {}

---The problem of most of a point's runs, if any. One run can mislead: hwloc moves a thread over
---all CPUs for a moment as it starts.
---@return string? problem
---@return boolean is_checked
local function verdict(measurement, machine)
  local problems, checked = {}, 0
  for _, run in ipairs(measurement.ok_runs) do
    local problem, is_checked = placement_check.check(run, machine)
    problems[#problems + 1], checked = problem, checked + (is_checked and 1 or 0)
  end
  return 2 * #problems >= checked and problems[1] or nil, checked > 0
end

local function naming(measurements, plan)
  local name = words.point(measurements[1].point.params, plan.axes)
  return measurements[2]
      and ("%s (and %s)"):format(name, text.count(#measurements - 1, "other point"))
    or name
end

local function why_unchecked(run, plan)
  if run.remote then return 'Add bench.on_each_node "threads" to the collectors.' end
  if not tables.set(plan.collectors)["threads"] then return "Add the threads collector." end
  return "The threads collector did not see the work, as when a run is very short."
end

---@param measurements benchlua.Measurement[]
---@param experiment benchlua.Experiment
---@return string[]
function misplaced.warnings(measurements, experiment)
  local plan, wrong, unchecked, problems, found = experiment.plan, {}, {}, {}, {}
  for _, measurement in ipairs(measurements) do
    local problem, is_checked = verdict(measurement, experiment.machine)
    local asked = measurement.ok_runs[1] and measurement.ok_runs[1].placement
    if problem then
      wrong[#wrong + 1], problems[#problems + 1] = measurement, problem
    elseif asked and asked.name ~= "free" and not is_checked then
      unchecked[#unchecked + 1] = measurement
    end
  end
  if wrong[1] then
    found[1] = ("The runs of %s did not use the CPUs that were asked for: %s"):format(
      naming(wrong, plan),
      problems[1]
    )
  end
  if unchecked[1] then
    found[#found + 1] = ("Nothing confirms the placement of %s. %s"):format(
      naming(unchecked, plan),
      why_unchecked(unchecked[1].ok_runs[1], plan)
    )
  end
  return found
end

return misplaced
