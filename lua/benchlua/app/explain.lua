-- The extra runs that explain a curve: sampled ones, and then controls if the same code got slower.
-- They disturb the program, so they come after the timed runs and live apart, in explain/.

local burner = require "benchlua.host.load.burner"
local collectors = require "benchlua.plan.collectors"
local core = require "benchlua.core"
local extra = require "benchlua.diagnose.why.extra"
local fault = require "benchlua.base.fault"
local interrupts = require "benchlua.base.interrupts"
local journal = require "benchlua.store.journal"
local placement = require "benchlua.model.placement"
local point = require "benchlua.model.point"
local reader = require "benchlua.store.reader"
local runner = require "benchlua.run.runner"
local screen = require "benchlua.base.screen"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"
local targets = require "benchlua.diagnose.why.targets"
local text = require "benchlua.base.text"
local why = require "benchlua.diagnose.why"

local explain = {}

---Short runs are repeated until they add up to this many seconds and moments, or this many runs.
---Many threads are sampled less often.
local SAMPLING = { seconds = 2, moments = 80, runs = 8 }
local SAMPLING_SMALLEST = { seconds = 0.7, moments = 20, runs = 4 }
local CONTROLLING = { seconds = 15, runs = 3 }

---In a shorter run, the threads collector's own pace would give too few samples.
local SHORT_RUN = 0.5

---The run is not timed, so evidence counts for more than its pace.
local QUICK_MOMENTS = 300

local SETTLE = 0.05

local Explaining = {}
Explaining.__index = Explaining

---The seconds that a run of this point takes, with its hooks and collectors.
function Explaining:duration(measurement)
  return measurement and stats.median_of(measurement.ok_runs, "wall") + self.overhead or 0
end

function Explaining:has_time(seconds)
  return not interrupts.signal() and core.now() + seconds <= self.deadline
end

local DOING = { stacks = "sampling stacks", plain = "a plain run" }

---@return benchlua.Run? # if it went well
---@return benchlua.Run # in any case
function Explaining:run(changes, params, purpose, target)
  local label = point.label(params, self.plan.axes)
  local doing = DOING[purpose] or "a control run"
  screen.status(
    ("%s: %s%s"):format(self.plan.name, doing, label == "" and "" or " (" .. label .. ")")
  )
  local began = core.now()
  local executor <close> = runner.new(tables.merge(self.plan, changes, { show_output = false }))
  local number, name = self.journal:claim()
  local run = executor:run(runner.trial(self.journal.root .. "/" .. name, params))
  ---@cast run benchlua.ExtraRun
  run.run, run.round, run.dir, run.purpose, run.explains =
    number, self.round, name, purpose, target.point.params
  self.journal:append(run)
  self.overhead = math.max(self.overhead, core.now() - began - (run.wall or 0))
  return run.status == "ok" and run or nil, run
end

---Where stacks are refused or were not sampled, more runs would not add any.
local function moments_of(run)
  local most
  for name, value in pairs(run.metrics) do
    if name:find "stacks%.denied$" and value > 0 then return math.huge end
    if name:find "stacks%.samples$" then most = math.max(most or 0, value) end
  end
  return most or math.huge
end

---Under ptrace, a run that fails may have noticed what the sampler did not.
local function is_suspect(run)
  if extra.is_disturbed(run) then return true end
  if run.status ~= "failed" and run.status ~= "signaled" then return false end
  for _, record in pairs(run.collectors) do
    if record.details and record.details.source == "ptrace" then return true end
  end
  return false
end

---The default collectors come along: the timed runs may have had none, or an older benchlua's.
function Explaining:sample_stacks(measurement, target, enough)
  local wall, moments = stats.median_of(measurement.ok_runs, "wall"), 0
  local interval = wall < SHORT_RUN and math.max(0.01, wall / 6) or nil
  local threads = collectors.configure("threads", { list_queued = true, interval = interval })
  local listed = { "system", threads, collectors.configure("stacks", { quick = QUICK_MOMENTS }) }
  local groups = collectors.by_thread(
    measurement.ok_runs[1].remote
        and tables.map(listed, function(name) return collectors.on_each_node(name) end)
      or listed
  )
  for index = 1, enough.runs do
    local needed = self:duration(measurement) + self:duration(measurement ~= target and target)
    if interrupts.signal() or index > 1 and not self:has_time(needed) then break end
    local params = measurement.point.params
    local went_well, run = self:run({ collectors = groups }, params, "stacks", target)
    if is_suspect(run) and not interrupts.signal() then
      -- Even past the budget, so that the files that stay are whole.
      self:run({ collectors = {} }, params, "plain", target)
      return false
    end
    if not went_well then return false end
    moments = moments + moments_of(run)
    if index * wall >= enough.seconds and moments >= enough.moments then break end
  end
  return not interrupts.signal()
end

---The CPUs in the order in which a growing count takes them: each core's first before any second.
local function by_core(cpus, topology)
  local rank, order = {}, tables.merge(cpus)
  for _, siblings in ipairs((placement.parts(topology and topology.cores))) do
    for index, cpu in ipairs(siblings) do
      rank[cpu] = index
    end
  end
  table.sort(
    order,
    function(a, b) return ((rank[a] or 1) << 16) + a < ((rank[b] or 1) << 16) + b end
  )
  return order
end

---The smallest count's CPUs, and those that the larger one adds. A program that pins itself keeps
---its own.
local function control_cpus(found, machine)
  local here = tables.set(core.cpus())
  local function usable(cpus)
    return by_core(tables.filter(cpus, function(cpu) return here[cpu] end), machine.topology)
  end
  local least, most = math.ceil(found.smallest.count), math.ceil(found.observed.count)
  local own = tables.first(usable(found.smallest.confined or machine.cpus), least)
  local is_own = tables.set(own)
  local others = tables.filter(
    usable(found.observed.confined or machine.cpus),
    function(cpu) return not is_own[cpu] end
  )
  table.sort(own)
  return own, tables.first(others, most - least)
end

function Explaining:beside(kind, cpus, ...)
  local ok, load = pcall(burner.start, { percent = 100, kind = kind, cpus = cpus })
  if not ok then return screen.warn(("no control run beside a %s load: %s"):format(kind, load)) end
  local _ <close> = load
  interrupts.pause(SETTLE)
  return self:run(...)
end

function Explaining:control(found)
  local own, added = control_cpus(found, self.results.experiment.machine)
  if not (own[1] and added[1]) or found.measurement.ok_runs[1].remote then return end
  local changes, params = { collectors = {}, cpus = own }, found.baseline.point.params
  local round = 3 * (self:duration(found.baseline) + SETTLE)
  for _ = 1, math.min(CONTROLLING.runs, math.ceil(CONTROLLING.seconds / round)) do
    local done = self:has_time(round)
      and self:run(changes, params, "alone", found.measurement)
      and self:beside("cpu", added, changes, params, "cpu", found.measurement)
      and self:beside("memory", added, changes, params, "memory", found.measurement)
    if not done then return end
  end
end

function Explaining:explain(curve, target)
  if target.ok_runs[1].launcher then return end -- its stacks would not be the work's
  local baseline = why.baseline(target, curve)
  if not self:has_time(self:duration(target) + self:duration(baseline)) then return end
  if baseline and not self:sample_stacks(baseline, target, SAMPLING_SMALLEST) then return end
  if not self:sample_stacks(target, target, SAMPLING) or curve.kind.why then return end
  local found = why.examine(target, curve, self.results)
  if why.needs_controls(found) then self:control(found) end
end

---@class benchlua.ExplainOptions
---@field wanted table<string, string>? a value for some axes
---@field seconds number? what a budget leaves
---@field overhead number? the seconds that a run takes beyond its wall time
---@field only_new boolean? spare the points that were explained before

---Makes the runs, and adds them to `results.extra`. The caller runs `setup` and `cleanup`.
---@param plan benchlua.Plan
---@param results benchlua.Results
---@param options benchlua.ExplainOptions
function explain.run(plan, results, options)
  local dir = results.dir .. "/explain"
  local due = tables.filter(targets.of(results, options.wanted), function(target)
    -- If nobody asked for them, there must be a count to explain.
    local is_due = not options.seconds or target.is_usual and target.curve.plan.scale
    return is_due and not (options.only_new and targets.is_explained(target, results))
  end)
  if not due[1] or (options.seconds or 1) <= 0 then return end
  core.mkdir(dir, plan.dir_mode)
  local stored, torn_at = reader.extra(results.dir)
  local log <close> = journal.open(dir, dir, plan, stored, torn_at)
  results.extra = stored
  local self = {
    plan = plan,
    results = results,
    journal = log,
    overhead = options.overhead or 0,
    round = stored[1] and stored[#stored].round + 1 or 1,
  }
  self.deadline = core.now() + (options.seconds or math.huge)
  if not screen.is_live then
    screen.progress(text.line(plan.name) .. ": extra runs, to explain the result")
  end
  for _, target in ipairs(due) do
    fault.within(
      "an extra run",
      Explaining.explain,
      setmetatable(self, Explaining),
      target.curve,
      target.measurement
    )
  end
end

return explain
