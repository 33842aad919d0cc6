-- One run from `prepare` to `conclude`, for experiments and run_test alike.

local background = require "benchlua.run.background"
local build = require "benchlua.plan.build"
local check = require "benchlua.run.check"
local core = require "benchlua.core"
local cpulist = require "benchlua.base.cpulist"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local format = require "benchlua.base.format"
local hooks = require "benchlua.run.hooks"
local inputs = require "benchlua.run.copies.inputs"
local interrupts = require "benchlua.base.interrupts"
local iteration = require "benchlua.run.iteration"
local json = require "benchlua.base.json"
local metrics = require "benchlua.run.metrics"
local output = require "benchlua.run.output"
local owned = require "benchlua.base.owned"
local pauses = require "benchlua.run.pauses"
local privacy = require "benchlua.run.privacy"
local session = require "benchlua.collect.session"
local setting = require "benchlua.plan.setting"
local surroundings = require "benchlua.host.command.surroundings"
local tables = require "benchlua.base.tables"

local runner = {}

---A trial together with its folder.
---@class benchlua.Attempt : benchlua.Trial
---@field dir string absolute, and made
---@field stdout string the file's path
---@field stderr string
---@field ends_at number? the clock's reading at its deadline
---@field is_unique boolean? it will not be done again, so it is kept even after a pause

---@class benchlua.Runner
---@field private plan benchlua.Plan
---@field private workload benchlua.Workload
---@field private background benchlua.Background
---@field private abandoned table<string, true>
---@field private latest_pause fun(): string?
local Runner = {}
Runner.__index = Runner

local function mark_interrupted(run, cause)
  run.status, run.error = "interrupted", cause or "interrupted"
  run.ruled_out, run.unchecked = nil, nil
end
runner.mark_interrupted = mark_interrupted

---Shortens the timeout if the budget or `cut_off` would end the run sooner.
---@return string? cause of the cutoff
local function shorten_timeout(launch, trial)
  local lost, late = trial.cutoff or math.huge, (trial.ends_at or math.huge) - core.now()
  if math.min(lost, late) >= (launch.timeout or math.huge) then return nil end
  launch.timeout = math.max(1, math.floor(1000 * math.min(lost, late))) / 1000
  return late < lost and "the budget was spent" or "it was already far slower than the best point"
end

local function mark_cut_off(run, seconds, cause)
  run.status, run.bound = "cut-off", seconds
  run.error = ("cut off after %s, as %s"):format(format.time(seconds), cause)
end

---Adds what collectors have found to the record of a run, or of a part of one.
---@param run {collectors: table, metrics: table}
---@param dir string
---@param results table<string, benchlua.CollectorResult>
---@param abandoned table<string, true> gets the names of the collectors that must not run again
function runner.keep_results(run, dir, results, abandoned)
  local units = {}
  for _, name in ipairs(tables.keys(results)) do
    local result = results[name]
    run.collectors[name] = result.record
    units[name] = next(result.units or {}) and result.units or nil
    for key, value in pairs(result.metrics or {}) do
      run.metrics[name .. "." .. key] = value
    end
    if result.abandoned then
      abandoned[name:match "[^/]*$"] = true
      result.record.error = result.record.error .. "; abandoned, and left out of later runs"
    end
  end
  if next(units) then files.replace(dir .. "/units.json", json.encode(units)) end
end

local function open_input(path)
  if path then return io.open(path) end
end

---Stores the parts of a launch that the stored plan does not show.
local function record_launch(run, plan, launch)
  local is_computed = type(plan.command) == "function" and next(run.params) or launch.placement
  run.command = is_computed and build.unfilled(plan, run.params, launch.command) or nil
  run.placement = launch.placement
  run.env = surroundings.harmless_env(launch.env, plan.env, plan.axes, launch.made_env)
end

---Reads the metrics of a run that has ended, and checks its result.
local function evaluate(run, plan, trial, streams, judge)
  local is_whole = streams:examine(run)
  if run.status ~= "ok" or run.is_discarded then return end
  local has_metrics = is_whole and trial.purpose ~= "warm-up" and next(plan.metrics)
  if has_metrics then metrics.extract(plan.metrics, run, trial.dir, streams.paths) end
  if judge and not interrupts.signal() then judge(run, is_whole) end
  -- An interrupt may have cut the metrics or the check short, so the run must be made again.
  if (has_metrics or judge) and interrupts.signal() then mark_interrupted(run) end
end

---@private
function Runner:measure(run, trial, streams)
  local plan, workload, measured = self.plan, self.workload, trial.purpose ~= "warm-up"
  local groups = measured and plan.collectors or {}
  local launch = interrupts.exposed(setting.launch, plan, trial.params)
  record_launch(run, plan, launch)
  streams:open(launch.output)
  local stdin <close>, problem = open_input(launch.stdin)
  if problem or streams.problem or launch.problem then
    run.error = launch.problem or streams.problem or ("cannot read " .. problem)
    return
  end
  run.cpus = launch.cpus and cpulist.format(launch.cpus)
  run.iteration = iteration.claim(plan.ledger, trial)
  if plan.revisions then
    inputs.lend(plan, trial.params, launch)
    inputs.check_program(plan, trial.params, launch)
  end
  if plan.rebuilt then plan.rebuilt:check(run, launch) end
  launch.env.BENCHLUA_RUN_DIR = trial.dir
  launch.env.BENCHLUA_ITERATION, launch.env.HYPERFINE_ITERATION = run.iteration, run.iteration
  launch.stdin, launch.stdout, launch.stderr = stdin, streams.stdout, streams.stderr
  launch.announce, launch.trim = groups[1] ~= nil, streams.trim
  local about = { params = trial.params, dir = trial.dir, grace = plan.grace }
  about.cwd, about.output = files.absolute(launch.cwd or "."), streams.sources
  local judge = check.begin(plan, trial, about)
  local scopes =
    workload:prepare(launch, trial.params, { trial = trial, streams = streams, about = about })

  if measured then self.background:settle(trial.params, launch.allowed) end
  local collectors <close> = session.start(groups, scopes, about, self.abandoned)
  if interrupts.signal() then return end
  if measured then self.background:mark() end
  local _ <close> = owned.scope()
  local cutoff_cause = shorten_timeout(launch, trial)
  workload:start()
  collectors:follow(workload, plan.show_output and function() streams:show() end)
  if measured then self.background:record(run) end
  runner.keep_results(run, trial.dir, collectors:finish(workload:usage()), self.abandoned)
  workload:finish(run)
  if cutoff_cause and run.status == "timeout" then
    mark_cut_off(run, launch.timeout, cutoff_cause)
  end
  evaluate(run, plan, trial, streams, judge)
end

---Starts what outlives a run, such as a server, and warms it up after each start.
---@private
function Runner:bring_up(run, trial)
  local plan = self.plan
  local is_cold, problem = self.workload:bring_up(trial)
  run.error = problem
  if not is_cold or trial.purpose == "warm-up" then return end
  for round = 1, plan.warmup do
    local settings =
      { purpose = "warm-up", params = trial.params, round = round, ends_at = trial.ends_at }
    local warmup = runner.attempt(settings, trial.dir .. "/warmup")
    fault.check(core.mkdir(warmup.dir, plan.dir_mode, plan.user and plan.user.uid))
    local failure = self:run(warmup).error
    files.remove_tree(warmup.dir)
    if interrupts.signal() then return end
    if failure then return table.insert(run.warnings, "a warm-up run failed: " .. failure) end
  end
end

---@private
function Runner:between_hooks(run, trial, streams)
  local _ <close> = owned.scope()
  local function warn(failure)
    run.conclude_failed = true
    table.insert(run.warnings, failure)
  end
  hooks.after(self.plan, "conclude", trial.dir, trial.params, warn, function()
    run.error = hooks.run(self.plan, "prepare", trial.dir, trial.params)
    local ok, problem = true, nil
    if not run.error and not interrupts.signal() then
      ok, problem = pcall(self.measure, self, run, trial, streams)
      streams:release(run)
    end
    if interrupts.signal() and run.status == "not-started" then
      mark_interrupted(run)
    elseif not ok then
      error(problem, 0)
    end
  end)
end

---@param trial benchlua.Attempt
---@return benchlua.Run # without its number, round and folder
function Runner:run(trial)
  local run = runner.not_started(trial.params)
  if self.workload.bring_up then
    local ok, problem = pcall(self.bring_up, self, run, trial)
    if not ok and not interrupts.signal() then error(problem, 0) end
    if interrupts.signal() then mark_interrupted(run) end
    if run.error then
      privacy.notice_run(self.plan, run, trial.dir)
      return run
    end
  end
  local streams <close> = output.new(self.plan, trial)
  self:between_hooks(run, trial, streams)
  streams:settle(run)
  hooks.shorten_logs(self.plan, trial.dir, "prepare", "check", "conclude")
  privacy.notice_run(self.plan, run, trial.dir)
  if run.is_discarded then
    for _, name in ipairs(files.list(trial.dir)) do
      files.remove_tree(trial.dir .. "/" .. name)
    end
    return self:run(trial)
  end
  run.paused = self.latest_pause()
  if run.paused then -- the load and the collectors stood still, and perhaps the workload too
    self.background:close() -- its readings would include the pause
    local is_kept = trial.is_unique or trial.purpose == "warm-up" or self.workload.is_unique
    if not is_kept then mark_interrupted(run, run.paused) end
  end
  return run
end

function Runner:close()
  self.workload:close()
  self.background:close()
end
Runner.__close = Runner.close

---@param trial benchlua.Trial
---@param dir string absolute, and made
---@return benchlua.Attempt
function runner.attempt(trial, dir)
  return tables.merge(trial, { dir = dir, stdout = dir .. "/stdout", stderr = dir .. "/stderr" })
end

---The record with which a run begins.
---@param params benchlua.Params
---@return benchlua.Run
function runner.not_started(params)
  return {
    params = params,
    status = "not-started",
    metrics = {},
    collectors = {},
    warnings = json.list {},
  }
end

---@param plan benchlua.Plan
---@return benchlua.Runner
function runner.new(plan)
  local self = { plan = plan, abandoned = {}, background = background.new(plan.burn) }
  self.latest_pause = pauses.tracker()
  for _, kind in ipairs(plan.workloads) do
    self.workload = kind.new(plan, self.workload)
  end
  return setmetatable(self, Runner)
end

return runner
