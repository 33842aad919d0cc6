-- The runs of an experiment, from `setup` to `cleanup`: one strategy after another on the loop.

local core = require "benchlua.core"
local executor = require "benchlua.run.executor"
local explain = require "benchlua.app.explain"
local extend = require "benchlua.app.extend"
local fault = require "benchlua.base.fault"
local folder = require "benchlua.store.folder"
local format = require "benchlua.base.format"
local hooks = require "benchlua.run.hooks"
local interrupts = require "benchlua.base.interrupts"
local journal = require "benchlua.store.journal"
local loop = require "benchlua.app.loop"
local machine = require "benchlua.host.proc.machine"
local privacy = require "benchlua.run.privacy"
local progress = require "benchlua.app.progress"
local reader = require "benchlua.store.reader"
local recheck = require "benchlua.strategy.recheck"
local screen = require "benchlua.base.screen"
local status = require "benchlua.model.status"
local strategy = require "benchlua.strategy"
local tables = require "benchlua.base.tables"
local warmup = require "benchlua.strategy.warmup"

local sweep = {}

local function store_state(plan, results, state)
  state.runs = state.ended and reader.count_done(results.runs)
  state.untimed_failures = results.state.untimed_failures
  state.adaptive = state.adaptive or results.state.adaptive -- more runs do not undo that
  folder.write_json(results.dir, "state.json", state, false, plan.file_mode)
  results.state = state
end

---Warm-ups and `cleanup` are not stored as runs, so their failures go into state.json.
local function note_failure(plan, state, failure)
  privacy.notice(plan, failure)
  local known, line = state.untimed_failures or {}, failure:match "[^\n]*"
  if not tables.has(known, line) then table.insert(known, line) end
  state.untimed_failures = known
end

local function note_failed_runs(plan, state, name, runs)
  for _, run in ipairs(tables.filter(runs, status.has_broken)) do
    local after = run.follows_stop and " right after " .. run.follows_stop or ""
    note_failure(plan, state, ("a %s failed%s: %s"):format(name, after, run.error))
  end
end

local function warm_up(plan, experiment, budget, here)
  local warming = warmup.new(experiment, budget)
  local runs = loop.run(warming, here, progress.new(plan))
  if warming:is_late(runs) then
    screen.warn "the warm-up was cut short, to leave half of the budget for timed runs"
  end
  return runs
end

local function check_drift(plan, results, budget, here)
  local checking = recheck.new(results, budget)
  local runs = loop.run(checking, here, progress.new(plan))
  if runs[1] and not interrupts.signal() then
    extend.note_recheck(results, checking.past, checking:values(runs))
  end
  return runs
end

---Calls `body` with an executor, between `setup` and `cleanup`.
---@return string? failure of `cleanup`
local function on_this_machine(plan, rounds, log, body)
  if not rounds:next({})[1] or interrupts.signal() then return nil end
  local began = (plan.firm_budget and plan.began or core.now()) - rounds.budget.spent
  return hooks.around_all(plan, log.dir, function()
    plan.rebuilt:check_stored()
    local here <close> = executor.new(plan, log, began)
    body(here)
  end)
end

local function run_stages(plan, results, rounds, here)
  local budget = rounds.budget
  note_failed_runs(plan, results.state, "warm-up", warm_up(plan, results.experiment, budget, here))
  note_failed_runs(plan, results.state, "recheck", check_drift(plan, results, budget, here))
  -- The default budget is for the timed runs alone.
  if not (plan.firm_budget or budget.is_capped) then here.began = core.now() - budget.spent end
  loop.run(rounds, here, progress.new(plan))
  here:close()
  local when, state = results.experiment.plan.explain, rounds:state()
  local seconds = when == "within_budget" and here.began + budget.seconds - core.now() or nil
  if not (when and state.ended) or (seconds or 1) <= 0 then return end
  store_state(plan, results, state) -- the timed runs are whole now
  explain.run(plan, results, { seconds = seconds, overhead = budget:overhead(), only_new = true })
end

local function run_rounds(plan, results, rounds, jobs)
  local log <close> = journal.open(results.dir, results.dir, plan, results.runs, results.torn_at)
  results.notes, results.lost = {}, nil -- a torn line is gone now, and lost runs are made up for
  if jobs then return loop.run(rounds, jobs.executor(plan, results, log)) end
  local function stages(here) run_stages(plan, results, rounds, here) end
  local failure = on_this_machine(plan, rounds, log, stages)
  if failure then note_failure(plan, results.state, failure) end
end

---Makes the runs that a folder lacks, and stores how far they got.
---@param plan benchlua.Plan
---@param results benchlua.Results of a folder that is locked; it gets the runs
---@param platform benchlua.Platform
function sweep.all(plan, results, platform)
  local seconds_left = not (plan.runs or platform.jobs) and platform.seconds_left() or nil
  local rounds = strategy.rounds(results.experiment, results.runs, seconds_left, plan.keeps)
  if rounds.budget.is_capped then
    local note = "note: the allocation leaves %s for runs, which is less than the budget"
    screen.say(note:format(format.span(seconds_left --[[@as number]])))
  end
  run_rounds(plan, results, rounds, platform.jobs)
  store_state(plan, results, rounds:state())
end

---One task of a job array. If it was requeued, it goes on after the runs that its files hold.
---@param plan benchlua.Plan
---@param stored benchlua.Visit
---@param round integer
---@param host string?
function sweep.one_round(plan, stored, round, host)
  local dir, runs = ("%s/tasks/%d"):format(stored.dir, round), {}
  core.mkdir(dir)
  local _ <close> = folder.lock(dir)
  folder.write_json(dir, "machine.json", machine.describe(host))
  local torn_at = reader.each_run(dir .. "/runs.jsonl", function(run) runs[#runs + 1] = run end)
  local log <close> = journal.open(stored.dir, dir, plan, runs, torn_at)
  local trials = plan.tune and fault.check(reader.json(dir .. ".json"), "the task has no trials")
  local rounds = strategy.one_round(stored.experiment, runs, round, trials)
  on_this_machine(plan, rounds, log, function(here)
    warm_up(plan, stored.experiment, rounds.budget, here)
    loop.run(rounds, here, progress.new(plan))
  end)
end

return sweep
