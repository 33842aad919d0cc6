-- bench.experiment: plan, run, store, analyse, report.

local analysis = require "benchlua.report.summary"
local builds = require "benchlua.run.builds"
local core = require "benchlua.core"
local explain = require "benchlua.app.explain"
local extend = require "benchlua.app.extend"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local folder = require "benchlua.store.folder"
local format = require "benchlua.base.format"
local interrupts = require "benchlua.base.interrupts"
local journal = require "benchlua.store.journal"
local ledger = require "benchlua.store.ledger"
local machine = require "benchlua.host.proc.machine"
local machines = require "benchlua.model.machine"
local metrics = require "benchlua.run.metrics"
local origin = require "benchlua.store.origin"
local planning = require "benchlua.plan"
local privacy = require "benchlua.run.privacy"
local probe = require "benchlua.plan.probe"
local publish = require "benchlua.app.publish"
local reader = require "benchlua.store.reader"
local schedule = require "benchlua.strategy"
local screen = require "benchlua.base.screen"
local status = require "benchlua.model.status"
local stored_metrics = require "benchlua.run.metrics.stored"
local stored_plan = require "benchlua.plan.stored"
local sweep = require "benchlua.run.sweep"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local version = require "benchlua.base.version"

local experiment = {}

---What the script gets back: summary.json, with the runs and the folder.
---@class benchlua.Returned : benchlua.Summary
---@field runs benchlua.Run[]
---@field dir string?

---What experiment.json holds.
---@param plan benchlua.Plan
---@param invocation benchlua.Invocation
---@return benchlua.Experiment
function experiment.describe(plan, invocation)
  return tables.merge(invocation.batch and invocation.batch.MARK or {}, {
    format = reader.FORMAT,
    version = version,
    name = plan.name,
    started = os.date "!%Y-%m-%dT%H:%M:%SZ",
    seed = plan.seed or math.floor(core.now() * 1e6) % 1000000, -- not math.random: the script's
    plan = stored_plan(plan),
    script = origin.script(invocation, plan),
    machine = machine.describe(invocation.host),
  })
end

local function tell_of_resuming(results, invocation)
  if not results.state.ended and not invocation.batch then
    local present = machine.describe(invocation.host)
    for _, warning in ipairs(machines.warnings(results.experiment.machine, present)) do
      screen.warn(warning)
    end
  end
  if results.torn_at then
    screen.say "note: the last line of runs.jsonl was cut short; that run is done again"
  end
  if results.lost then
    local note = "note: runs.jsonl lacks %s that had finished; what is missing is measured now"
    screen.say(note:format(text.count(results.lost, "run")))
  end
end

local function store_state(plan, results, state)
  state.runs = state.ended and reader.count_done(results.runs)
  state.untimed_failures = results.state.untimed_failures
  state.adaptive = state.adaptive or results.state.adaptive -- more runs do not undo that
  folder.write_json(results.dir, "state.json", state, false, plan.file_mode)
  results.state = state
end

local function run_here(plan, results, log, invocation)
  local seconds_left = not plan.runs and invocation.seconds_left() or nil
  local rounds = schedule.new(results.experiment, results.runs, seconds_left)
  if rounds.budget.is_capped then
    local note = "note: the allocation leaves %s for runs, which is less than the budget"
    screen.say(note:format(format.span(seconds_left --[[@as number]])))
  end
  local warmup_points = plan.warmup > 0 and schedule.warmup_points(results.experiment) or {}
  local function afterwards(deadline)
    local when, state = results.experiment.plan.explain, rounds:state()
    if not (when and state.ended) or when == "within_budget" and core.now() >= deadline then
      return
    end
    store_state(plan, results, state) -- the timed runs are whole now
    explain.run(plan, results, {
      seconds = when == "within_budget" and deadline - core.now() or nil,
      overhead = rounds.budget:overhead(),
      only_new = true,
    })
  end
  local function on_untimed_failure(failure)
    local known = results.state.untimed_failures or {}
    if not tables.set(known)[failure] then table.insert(known, failure) end
    results.state.untimed_failures = known
  end
  sweep.run {
    plan = plan,
    schedule = rounds,
    journal = log,
    warmup_points = warmup_points,
    beforehand = function(run_untimed) extend.recheck(results, run_untimed) end,
    afterwards = afterwards,
    on_untimed_failure = on_untimed_failure,
  }
  return rounds:state()
end

local function run_rounds(plan, results, invocation)
  local log <close> = journal.open(results.dir, results.dir, plan, results.runs, results.torn_at)
  results.notes, results.lost = {}, nil -- a torn line is gone now, and lost runs are made up for
  if invocation.batch then return invocation.batch.run(plan, results, log, invocation) end
  return run_here(plan, results, log, invocation)
end

local function conclude(plan, results, invocation, seen_live)
  local _ <close> = folder.lock_summaries(results.dir)
  local summary = publish.all(results, { seen_live = seen_live })
  local is_fruitless = results.state.ended and not tables.find(results.runs, status.is_whole)
  invocation.failed = invocation.failed
    or is_fruitless
    or tables.find(results.runs, status.has_failed) ~= nil
  if invocation.on_results then invocation.on_results(results, summary) end
  if plan.file_mode then summary = analysis.summarize(results) end -- the script may use its secrets
  return tables.merge(summary, { runs = results.runs, dir = results.dir })
end

local function additions_to(index, invocation)
  local resume = invocation.resume
  return resume and index == resume.experiment.script.index and invocation.additions or nil
end

local function carry_out(plan, invocation)
  local old = invocation.resume and origin.find(invocation.resume, invocation.experiments)
  local root = old or origin.make_folder(invocation, plan.name, plan.dir_mode)
  local _ <close>, is_ours = folder.lock(root)
  local may_mix = invocation.allows_rebuilt
  plan.ledger = ledger.new(root)
  plan.builds =
    builds.new(plan, { may_mix = may_mix, adopts = may_mix, spans_machines = plan.is_batch })
  if not old then
    folder.check_unused(root) -- again, now that no other writer can come between
    local described = experiment.describe(plan, invocation)
    local is_private = plan.file_mode or privacy.secrets_in(plan, described)
    folder.write_json(root, "experiment.json", described, true, is_private and files.PRIVATE or nil)
  end
  local results, additions = reader.open(root), additions_to(invocation.experiments, invocation)
  -- `setup` may build the program, so then only the runs can tell.
  if old and not plan.setup and (additions or not results.state.ended) then
    plan.builds:check_stored()
  end
  if additions then
    extend.begin(results, stored_plan(plan), additions)
  else
    origin.adopt_plan(results.experiment, stored_plan(plan))
  end
  if old then tell_of_resuming(results, invocation) end
  local is_resumed = invocation.resume and root == invocation.resume.dir
  stored_metrics.resume(plan, results, is_resumed and invocation.picks or nil)
  metrics.check_sure(results.runs, publish.shown(root))
  local ran, problem = pcall(function()
    privacy.notice(plan, invocation.script.source)
    privacy.notice(plan, results.experiment)
    origin.keep_script(root, invocation.script.source, plan.file_mode)
    if results.state.ended then return end
    store_state(plan, results, run_rounds(plan, results, invocation))
    origin.add_variables(root, plan)
  end)
  if not is_ours() then
    if results.runs[1] then publish.show(results, {}) end
    fault.raise("%s was removed or replaced while the experiment ran: no more is written", root)
  end
  metrics.check_sure(results.runs, publish.shown(root)) -- no answer may rest on the others
  results.experiment = reader.experiment(root)
  local published, returned = true, nil
  if ran or results.runs[1] then
    published, returned =
      pcall(conclude, plan, results, invocation, not old and not invocation.batch)
  end
  if not results.state.ended or not published then
    screen.say_unmasked(
      "To go on: benchlua resume " .. text.line(text.shell_word(publish.shown(root)))
    )
  end
  if not ran or not published then error(not ran and problem or returned, 0) end
  return returned
end

---Comes back to one stored experiment. Those before it give their results, and none follows it.
local function instead_of_resume(plan, invocation)
  local resume = invocation.resume
  if invocation.experiments < resume.experiment.script.index then
    local results = reader.open(fault.check(origin.find(resume, invocation.experiments)))
    return tables.merge(analysis.summarize(results), { runs = results.runs, dir = results.dir })
  end
  origin.adopt_plan(resume.experiment, stored_plan(plan))
  plan.ledger = ledger.new(resume.dir)
  -- A program is rightly rebuilt with symbols for `explain`, and a task has nobody to ask.
  plan.builds = builds.new(plan, { may_mix = true, spans_machines = invocation.rounds_are_jobs })
  if next(plan.metrics) then stored_metrics.follow(plan, reader.open(resume.dir)) end
  local code, signal =
    invocation.instead_of_resume(plan, resume.experiment, resume.dir), interrupts.signal()
  core.exit(signal and 128 + signal or code)
end

---Checks all of it before anything runs.
---@param given table
---@param invocation benchlua.Invocation
---@return benchlua.Plan
function experiment.plan(given, invocation)
  local index, began = invocation.experiments + 1, core.now()
  local root, additions =
    invocation.resume and origin.find(invocation.resume, index), additions_to(index, invocation)
  local stored = root and reader.experiment(root)
  -- Jobs run on other machines, where a script that counts the CPUs gives other points.
  local decides = stored and (additions or stored.extensions or invocation.rounds_are_jobs)
  local plan =
    planning.make(given, invocation, decides and stored and stored.plan or nil, additions)
  if invocation.batch and not invocation.resume then invocation.batch.check(plan, invocation) end
  plan.began = began
  return plan
end

---@param plan benchlua.Plan
---@param invocation benchlua.Invocation
---@return benchlua.Returned
function experiment.run(plan, invocation)
  invocation.experiments = invocation.experiments + 1
  privacy.begin(plan, invocation.script)
  if invocation.on_plan then invocation.on_plan(plan) end
  for _, warning in ipairs(plan.warnings) do
    screen.warn(warning)
  end
  for _, note in ipairs(plan.left_out or {}) do
    screen.say(screen.wrap(text.line("note: " .. note), "  "))
  end
  if invocation.dry_run then
    screen.print(require("benchlua.plan.preview").render(plan))
    local nothing =
      { points = {}, scaling = {}, choice = {}, answers = {}, warnings = {}, runs = {} }
    return tables.merge(nothing, { name = plan.name, objective = plan.objective })
  end
  if not invocation.resume then probe.command(plan) end
  return interrupts.deferred(
    invocation.instead_of_resume and instead_of_resume or carry_out,
    plan,
    invocation
  )
end

return experiment
