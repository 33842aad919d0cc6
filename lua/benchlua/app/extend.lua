-- Adds points and rounds to a stored experiment.

local folder = require "benchlua.store.folder"
local json = require "benchlua.base.json"
local naming = require "benchlua.model.naming"
local origin = require "benchlua.store.origin"
local point = require "benchlua.model.point"
local resumed = require "benchlua.plan.resumed"
local screen = require "benchlua.base.screen"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"
local words = require "benchlua.report.words"

local extend = {}

---The fields of a plan that follow from its points.
local POINT_FIELDS = { "axes", "kept", "left_out", "scale", "counts", "choose" }

local function store(results)
  folder.write_json(results.dir, "experiment.json", results.experiment, true)
end

local function grown(results, planned)
  local plan = tables.merge(results.experiment.plan)
  for _, field in ipairs(tables.chain(POINT_FIELDS, resumed.AMOUNTS)) do
    plan[field] = planned[field]
  end
  for _, run in ipairs(plan.kept and results.runs or {}) do
    plan.kept[point.key(run.params)] = true
  end
  return plan
end

local function last_number(runs)
  local last = 0
  for _, run in ipairs(runs) do
    last = math.max(last, run.run)
  end
  return last
end

---Stores the larger plan. state.json is written first, so a crash between the two files leaves the
---old experiment, which `resume` then finds complete.
---@param results benchlua.Results
---@param planned benchlua.StoredPlan
---@param additions benchlua.Additions
function extend.begin(results, planned, additions)
  local experiment, old = results.experiment, results.experiment.plan
  experiment.plan = grown(results, planned)
  origin.adopt_plan(experiment, planned)
  if json.encode(old) == json.encode(experiment.plan) and not additions.budget then return end
  results.state.ended = nil
  folder.write_json(results.dir, "state.json", results.state, true)
  experiment.extensions = experiment.extensions or {}
  table.insert(experiment.extensions, {
    after = last_number(results.runs),
    after_extra = last_number(results.extra),
    started = os.date "!%Y-%m-%dT%H:%M:%SZ",
  })
  store(results)
end

---Stores and tells what the check for drift has found.
---@param results benchlua.Results
---@param past benchlua.Past
---@param values number[]? nil if the point failed
function extend.note_recheck(results, past, values)
  if not values then
    return screen.warn "an old point failed to run again, so it is not known whether the machine has drifted"
  end
  local extensions, plan = results.experiment.extensions or {}, results.experiment.plan
  extensions[#extensions].recheck = { params = past.params, values = values }
  store(results)
  local note = ("to check for drift, %s ran again, and gave %s against %s before"):format(
    naming.point(past.params, plan.axes),
    words.value(plan.objective, stats.quantile(stats.sorted(values), 0.5)),
    words.value(plan.objective, stats.quantile(past.sorted, 0.5))
  )
  if not screen.quiet then screen.note(note) end
end

return extend
