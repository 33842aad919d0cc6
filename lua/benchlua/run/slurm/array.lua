-- --slurm: the executor that gives each round of trials to a task of a job array. It submits what
-- is missing, waits, and gathers.

local builds = require "benchlua.run.builds"
local client = require "benchlua.run.slurm.client"
local core = require "benchlua.core"
local counts = require "benchlua.model.counts"
local cpulist = require "benchlua.base.cpulist"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local folder = require "benchlua.store.folder"
local grid = require "benchlua.model.grid"
local interrupts = require "benchlua.base.interrupts"
local merge = require "benchlua.run.slurm.merge"
local placement = require "benchlua.model.placement"
local programs = require "benchlua.host.command.programs"
local screen = require "benchlua.base.screen"
local setting = require "benchlua.plan.setting"
local status = require "benchlua.model.status"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local trial = require "benchlua.model.trial"

local array = {}

---The tasks' files are read every POLL seconds. All users share the controller, so the gap between
---queries grows by the factor RARER, up to RAREST_QUERY seconds.
local POLL, RARER, RAREST_QUERY = 1, 1.3, 30

---This many queries in a row may fail, as they do while the controller restarts.
local QUERY_FAILURES = 10

---Seconds for cancelled tasks to store their last runs. Slurm usually kills them after 30.
local CANCEL_WAIT = 60

---@return number workers
---@return boolean has_ranks
local function needs_of(plan, params)
  local count = grid.count(plan, params) or 1
  -- A `command` function may fail until a hook has run, and a launcher may be unknown here.
  local is_ready, typed = pcall(setting.typed_command, plan, params)
  if is_ready then
    local is_known, request = pcall(setting.request, plan, params, typed, setting.at(plan, params))
    if is_known and request.launcher then
      return math.max(count, request.ranks * request.threads), true
    end
    if tables.find(programs.of(typed), placement.is_mpirun) then return count, true end
  end
  return count, tables.find(grid.count_axes(plan), counts.is_of_processes) ~= nil
end

local function options_of(plan)
  local options, workers = tables.merge(plan.slurm or {}), 1
  for _, params in ipairs(options.exclusive == false and grid.outline(plan) or {}) do
    local count, has_ranks = needs_of(plan, params)
    workers, options.has_ranks = math.max(workers, count), options.has_ranks or has_ranks
  end
  options.cpus = client.cpus_for(options, workers)
  return options
end

---@param plan benchlua.Plan
---@param is_dry_run boolean?
---@param has_counted_cpus boolean? the script has called bench.cpus
function array.check(plan, is_dry_run, has_counted_cpus)
  if not (plan.runs or plan.tune) then
    fault.raise "--slurm needs `runs` (or --runs): each round is one task"
  end
  if grid.searched(plan) then
    fault.raise "--slurm takes no bench.search, whose rounds depend on each other: list the counts"
  end
  if not is_dry_run then client.try(options_of(plan), plan.runs or plan.batch) end
  if has_counted_cpus then
    local warning = "bench.cpus() gave the %s of this machine, and the jobs keep the points that "
      .. "follow from that: to suit the nodes, give the counts as AXIS=V1,V2"
    table.insert(plan.warnings, warning:format(text.count(#core.cpus(), "CPU")))
  end
end

local JobArray = { room = math.huge }
JobArray.__index = JobArray

---@return integer[] # the rounds that still lack a run
function JobArray:missing()
  local rounds = {}
  for _, round in pairs(self.awaited) do
    rounds[round] = true
  end
  local sorted = tables.keys(rounds)
  table.sort(sorted) -- as numbers
  return sorted
end

function JobArray:gather()
  self.merge:gather(self:missing())
  for key in pairs(self.awaited) do
    if not self.merge:lacks(key) then
      self.awaited[key], self.done = nil, self.done + 1
    end
  end
end

function JobArray:show()
  local running, waiting = 0, 0
  for _, state in pairs(self.active) do
    if state == "PENDING" then
      waiting = waiting + 1
    else
      running = running + 1
    end
  end
  local line = "%s: %d of %d runs; tasks: %d running, %d waiting"
  line = line:format(self.plan.name, self.done, self.total, running, waiting)
  if screen.is_live then return screen.status(line) end
  if running ~= self.shown_running or waiting ~= self.shown_waiting then screen.progress(line) end
  self.shown_running, self.shown_waiting = running, waiting
end

---The queue is asked before the files are read, so that no run of a task that has just ended is
---missed.
function JobArray:query()
  local active, problem = client.active(self.options, self.name)
  self.failures = active and 0 or self.failures + 1
  if self.failures >= QUERY_FAILURES or not active and not self.active then fault.raise(problem) end
  self.active = active or self.active
  self:gather()
  return active ~= nil
end

---Each round is submitted once: a task that keeps failing must not keep the queue busy.
function JobArray:submit_missing()
  local function is_due(round) return not self.active[round] and not self.submitted[round] end
  local rounds = tables.filter(self:missing(), is_due)
  if not rounds[1] or interrupts.signal() then return end
  local job = client.submit(self.options, self.name, rounds, self.root)
  for _, round in ipairs(rounds) do
    self.submitted[round], self.active[round] = true, "PENDING"
  end
  screen.progress(("%s: rounds %s are job %s"):format(self.plan.name, cpulist.format(rounds), job))
end

function JobArray:wait()
  local gap = POLL
  while not interrupts.signal() do
    if self:query() then self:submit_missing() end
    if not next(self.active) then return end
    local was_complete, next_query = self.done == self.total, core.now() + gap
    gap = math.min(RAREST_QUERY, gap * RARER)
    while core.now() < next_query and not interrupts.signal() do
      self:show()
      interrupts.pause(POLL)
      self:gather()
      if not was_complete and self.done == self.total then
        gap, next_query = POLL, 0 -- the last task is about to end
      end
    end
  end
end

function JobArray:cancel()
  local problem = client.cancel(self.options, self.name)
  if problem then return screen.warn("the jobs may still run: " .. problem) end
  screen.say "Cancelled the jobs; waiting for them to stop."
  local deadline = core.now() + CANCEL_WAIT
  while self:query() and next(self.active) and core.now() < deadline and not interrupts.hurried() do
    core.sleep_until(core.now() + POLL)
  end
end

function JobArray:tell_unfinished(missing)
  local log = ("%s/tasks/%d.log"):format(self.root, missing[1])
  local lines = files.tail(log, 5)
  local hint = lines[1] and "see " .. log or "there is no log: can the nodes reach this folder?"
  screen.warn(("the tasks of rounds %s ended early; %s"):format(cpulist.format(missing), hint))
  for _, line in ipairs(lines) do
    screen.say("  | " .. line)
  end
end

---Writes down each task's trials. In a tuning they follow from other tasks' runs, so a task cannot
---work them out itself.
function JobArray:hand_over(trials)
  local _, by_round = tables.groups(trials, function(each) return each.round end)
  for round, own in pairs(by_round) do
    folder.write_json(self.root .. "/tasks", round .. ".json", own, true, self.plan.file_mode)
  end
end

function JobArray:run(trials)
  if self.plan.tune then self:hand_over(trials) end
  local runs, before = self.journal.runs, #self.journal.runs
  self.awaited, self.done = {}, #tables.filter(runs, status.is_done)
  self.total = self.done + #trials
  for _, each in ipairs(trials) do
    self.awaited[trial.key(each)] = each.round
  end
  self:wait()
  local signal, missing = interrupts.signal(), self:missing()
  if signal == core.SIGINT then self:cancel() end
  if signal and signal ~= core.SIGINT then screen.say "The jobs go on." end
  if missing[1] and not signal then self:tell_unfinished(missing) end
  if not signal then builds.prune(self.plan) end
  return tables.after(runs, before), not missing[1]
end

---@param plan benchlua.Plan
---@param results benchlua.Results
---@param journal benchlua.Journal
---@return benchlua.Executor
function array.executor(plan, results, journal)
  local script = results.experiment.script
  local self = { plan = plan, root = results.dir, journal = journal, submitted = {}, failures = 0 }
  self.name = ("benchlua-%s-%d"):format(script.invocation, script.index)
  self.options, self.merge = options_of(plan), merge.new(plan, results, journal)
  core.mkdir(results.dir .. "/tasks")
  return setmetatable(self, JobArray)
end

return array
