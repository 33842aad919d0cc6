-- Adds points and rounds to a stored experiment, and checks that old and new runs can be compared.

local drift = require "benchlua.measure.drift"
local folder = require "benchlua.store.folder"
local json = require "benchlua.base.json"
local objective = require "benchlua.model.objective"
local origin = require "benchlua.store.origin"
local point = require "benchlua.model.point"
local resumed = require "benchlua.plan.resumed"
local screen = require "benchlua.base.screen"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local words = require "benchlua.report.words"

local extend = {}

---The fields of a plan that follow from its points.
local POINTS = { "axes", "kept", "left_out", "scale", "counts", "choose" }

local function store(results)
  folder.write_json(results.dir, "experiment.json", results.experiment, true)
end

local function grown(results, planned)
  local plan = tables.merge(results.experiment.plan)
  for _, field in ipairs(tables.append(tables.merge(POINTS), resumed.AMOUNTS)) do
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

---Stores the larger plan. The state goes first, so after a crash between the two files the folder
---is the old experiment, with no run missing.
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

---The old point with the most results, and of those the quickest; nil if enough old points run
---again in any case.
local function point_to_repeat(results, latest)
  local pasts, again = drift.before(results, latest), 0
  for _, past in ipairs(pasts) do
    again = again + math.max(0, (results.experiment.plan.runs or 0) - #past.sorted)
  end
  table.sort(pasts, function(a, b)
    if #a.sorted ~= #b.sorted then return #a.sorted > #b.sorted end
    return a.wall < b.wall
  end)
  return again < drift.FEWEST and pasts[1] or nil
end

---Runs an old point once more, outside the statistics. If it differs, it is repeated to be sure.
---@param results benchlua.Results
---@param run_again fun(params: benchlua.Params): benchlua.Run
function extend.recheck(results, run_again)
  local extensions, plan = results.experiment.extensions or {}, results.experiment.plan
  local latest, goal, values = extensions[#extensions], plan.objective, {}
  local past = latest and not latest.recheck and point_to_repeat(results, latest)
  if not past then return end
  repeat
    local value = objective.of(goal, run_again(past.params))
    if not value then
      return screen.warn "an old point failed to run again, so it is not known whether the machine has drifted"
    end
    table.insert(values, value)
  until #values == drift.FEWEST or drift.direction(past, value) == 0
  latest.recheck = { params = past.params, values = values }
  store(results)
  local note = ("note: to check for drift, %s ran again, and gave %s against %s before"):format(
    words.point(past.params, plan.axes),
    words.value(goal, stats.quantile(stats.sorted(values), 0.5)),
    words.value(goal, stats.quantile(past.sorted, 0.5))
  )
  screen.progress(screen.wrap(text.line(note), "  "))
end

return extend
