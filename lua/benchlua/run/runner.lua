-- One run from `prepare` to `conclude`, for experiments and run_test alike.

local background = require "benchlua.run.background"
local core = require "benchlua.core"
local cpulist = require "benchlua.base.cpulist"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local hooks = require "benchlua.run.hooks"
local interrupts = require "benchlua.base.interrupts"
local json = require "benchlua.base.json"
local metrics = require "benchlua.run.metrics"
local output = require "benchlua.run.output"
local owned = require "benchlua.base.owned"
local process = require "benchlua.run.process"
local screen = require "benchlua.base.screen"
local session = require "benchlua.collect.session"
local setting = require "benchlua.plan.setting"
local shell = require "benchlua.plan.shell"
local tables = require "benchlua.base.tables"
local verdict = require "benchlua.run.verdict"

local runner = {}

---Counts that tell something only beside the collectors' samples.
local EVIDENCE = { "minor_faults", "major_faults", "waits", "preemptions" }

---The host looks in on a run ever more rarely: each look takes CPU time from it.
local FIRST_GLANCE, RAREST_GLANCE, RAREST_WHEN_WATCHED = 0.5, 8, 1

local SPANS_NODES = (tonumber(os.getenv "SLURM_JOB_NUM_NODES") or 1) > 1

---@class benchlua.Trial
---@field params benchlua.Params
---@field dir string absolute, and made
---@field stdout string the file's path
---@field stderr string
---@field number integer? in a sweep: the run's number
---@field name string? and its folder, relative to the root
---@field streams benchlua.Output? if they are open already
---@field meanwhile function? to call as soon as the workload is under way
---@field rehearsal boolean? a warm-up: no load, collectors or metrics

---@class benchlua.Runner
---@field private plan benchlua.Plan
---@field private on_glance function called now and then while a workload runs
---@field private background benchlua.Background
---@field private supervisor benchlua.Supervisor?
---@field private root integer the supervisor's pid
---@field private abandoned table<string, true>
local Runner = {}
Runner.__index = Runner

---@private
function Runner:watch(workload, collectors, streams)
  local gap = FIRST_GLANCE
  local rarest = (screen.is_live or self.plan.show_output) and RAREST_WHEN_WATCHED or RAREST_GLANCE
  while not workload:ended() do
    if interrupts.signal() then return workload:stop() end
    if not workload:advance(core.now() + gap) then
      gap = math.min(2 * gap, rarest)
      if collectors then collectors:watch(workload.report.started) end
      streams:show()
      self.on_glance()
    end
  end
end

---@private
function Runner:keep_harvests(run, dir, harvests)
  local units = {}
  for _, name in ipairs(tables.keys(harvests)) do
    local harvest = harvests[name]
    run.collectors[name] = harvest.record
    units[name] = next(harvest.units or {}) and harvest.units or nil
    for key, value in pairs(harvest.metrics or {}) do
      run.metrics[name .. "." .. key] = value
    end
    if harvest.abandoned then
      self.abandoned[name:match "[^/]*$"] = true
      harvest.record.error = harvest.record.error .. "; abandoned, and left out of later runs"
    end
  end
  if next(units) then files.replace(dir .. "/units.json", json.encode(units)) end
end

---@private
function Runner:start_collectors(trial, cpus)
  if not self.plan.collectors[1] then return nil end
  local about = { params = trial.params, pid = self.root, dir = trial.dir }
  about.grace, about.cpus = self.plan.grace, cpus or core.cpus()
  return session.start(self.plan.collectors, about, self.abandoned)
end

---@private
function Runner:open_supervisor()
  if self.supervisor then return end
  local supervisor, root = core.supervisor()
  self.supervisor, self.root = fault.check(supervisor, root), root --[[@as integer]]
end

local function open_input(path)
  if path then return io.open(path) end
end

---@private
function Runner:measure(run, trial)
  local plan, place = self.plan, setting.at(self.plan, trial.params)
  local command = interrupts.exposed(setting.command, plan, trial.params)
  local streams <close> = trial.streams or output.open(trial, plan.show_output)
  local stdin <close>, problem = open_input(place.stdin)
  if problem then
    run.error = "cannot read " .. problem
    return
  end
  self:open_supervisor()
  local through_srun = shell.runs_srun(command)
  run.cpus = place.cpus and cpulist.format(place.cpus)
  run.remote = through_srun or SPANS_NODES or nil -- then the local tree is only a launcher
  place.env.BENCHLUA_RUN_DIR = trial.dir

  local measured = not trial.rehearsal
  if measured then self.background:settle(trial.params, place.cpus) end
  local collectors <close> = measured and self:start_collectors(trial, place.cpus)
  if interrupts.signal() then return end
  if measured then self.background:mark() end
  local workload <close> = process.start({
    command = command,
    shell = plan.shell,
    env = place.env,
    cwd = place.cwd,
    cpus = place.cpus,
    user = plan.user,
    stdin = stdin,
    stdout = streams.stdout,
    stderr = streams.stderr,
    timeout = plan.timeout,
    grace = plan.grace,
    announce = collectors and true,
    terminate = through_srun, -- SIGINT only prints its status
  }, self.supervisor)
  if trial.meanwhile then trial.meanwhile() end
  self:watch(workload, collectors, streams)
  if measured then self.background:record(run) end
  local report = workload.report
  local facts = {
    started = report.started or core.now(),
    wall = report.wall,
    user = report.user,
    sys = report.sys,
  }
  local harvests = collectors and collectors:finish(facts)
  workload:drain()
  if not workload:left_clean() then self:close_supervisor() end
  verdict.record(run, workload, type(command) == "string", plan.accept)
  if harvests then
    self:keep_harvests(run, trial.dir, harvests)
    for _, key in ipairs(EVIDENCE) do
      run[key] = workload.report[key]
    end
  end
  if measured and run.status == "ok" and next(plan.metrics) then
    metrics.extract(plan.metrics, run, trial.dir, { stdout = trial.stdout, stderr = trial.stderr })
    -- Its metrics may be missing, so it has to be measured again.
    if interrupts.signal() then verdict.interrupted(run) end
  end
end

---@param trial benchlua.Trial
---@return benchlua.Run # without its number, round and folder
function Runner:run(trial)
  local run = {
    params = trial.params,
    status = "not-started",
    metrics = {},
    collectors = {},
    warnings = json.list {},
  }
  local _ <close> = owned.scope()
  local function warn(failure) table.insert(run.warnings, failure) end
  hooks.after(self.plan, "conclude", trial.dir, trial.params, warn, function()
    run.error = hooks.run(self.plan, "prepare", trial.dir, trial.params)
    local ok, problem = true, nil
    if not run.error and not interrupts.signal() then
      ok, problem = pcall(self.measure, self, run, trial)
    end
    if interrupts.signal() and run.status == "not-started" then
      verdict.interrupted(run)
    elseif not ok then
      error(problem, 0)
    end
  end)
  return run
end

---@private
function Runner:close_supervisor()
  if self.supervisor then self.supervisor:close() end
  self.supervisor = nil
end

function Runner:close()
  self:close_supervisor()
  self.background:close()
end
Runner.__close = Runner.close

---@param plan benchlua.Plan
---@param on_glance function?
---@return benchlua.Runner
function runner.new(plan, on_glance)
  local self = { plan = plan, on_glance = on_glance or function() end, abandoned = {} }
  self.background = background.new(plan.burn)
  return setmetatable(self, Runner)
end

return runner
