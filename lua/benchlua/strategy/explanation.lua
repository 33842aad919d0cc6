-- The strategy of the extra runs. Sampling takes a little of a program's time, so it is done in
-- runs that enter no statistic. For each point to explain, the baseline is sampled and then the
-- point. Controls follow if the same code got slower, and a plain run if sampling did harm.

local extra = require "benchlua.diagnose.extra"
local placement = require "benchlua.model.placement"
local point = require "benchlua.model.point"
local stats = require "benchlua.base.stats"
local status = require "benchlua.model.status"
local tables = require "benchlua.base.tables"
local wanted = require "benchlua.diagnose.wanted"

local explanation = {}

---Short runs are repeated until they add up to this many seconds and moments, or this many runs.
---Seconds alone would not do, because a program with many threads is sampled less often.
local ENOUGH = {
  target = { seconds = 2, moments = 80, runs = 8 },
  baseline = { seconds = 0.7, moments = 20, runs = 4 },
}

---A round of controls runs the baseline alone, beside a CPU load and beside a memory load. Rounds
---are repeated for up to so many seconds or times, and as long again while they disagree.
local CONTROLS, CONTROL_SECONDS, CONTROL_TIMES = { "alone", "cpu", "memory" }, 15, 3

local function is_sampled(run) return run.purpose == "stacks" end

local function wall_of(measurement) return stats.median_of(measurement.ok_runs, "wall") end

---The moments that a run has sampled. They count as infinite where more runs would add none.
local function moments_of(run)
  local most
  for name, value in pairs(run.metrics) do
    if name:find "stacks%.denied$" and value > 0 then return math.huge end
    if name:find "stacks%.samples$" then most = math.max(most or 0, value) end
  end
  return most or math.huge
end

---Whether sampling may have harmed a run. A run that fails under ptrace may have been harmed in a
---way that the sampler did not notice.
---@param run benchlua.Run a sampled one
---@return boolean
function explanation.may_be_harmed(run)
  if extra.is_disturbed(run) then return true end
  if run.status ~= "failed" and run.status ~= "signaled" then return false end
  for _, record in pairs(run.collectors) do
    if record.details and record.details.source == "ptrace" then return true end
  end
  return false
end

local function lacks_samples(measurement, enough, runs)
  local key = point.key(measurement.params)
  local own = tables.filter(runs, function(run) return point.key(run.params) == key end)
  local seconds, moments = #own * wall_of(measurement), tables.sum(own, moments_of)
  return #own < enough.runs and (seconds < enough.seconds or moments < enough.moments)
end

---The CPUs in the order in which a growing count takes them: each core's first before any second.
local function by_core(cpus, topology)
  local rank, order = {}, tables.merge(cpus)
  for _, siblings in ipairs((placement.parts(topology and topology.cores))) do
    for index, cpu in ipairs(siblings) do
      rank[cpu] = index
    end
  end
  table.sort(order, function(a, b)
    local first, second = rank[a] or 1, rank[b] or 1
    return first < second or first == second and a < b
  end)
  return order
end

---The CPUs for the baseline, and for the load those that the larger count adds. If the program pins
---itself, they are taken from the CPUs that it chose.
local function control_cpus(occupied, machine, allowed)
  local is_allowed = tables.set(allowed)
  local function usable(cpus)
    local here = tables.filter(cpus or machine.cpus, function(cpu) return is_allowed[cpu] end)
    return by_core(here, machine.topology)
  end
  local least, most = math.ceil(occupied.baseline.count), math.ceil(occupied.target.count)
  local own = tables.first(usable(occupied.baseline.cpus), least)
  local is_own = tables.set(own)
  local others = tables.filter(
    usable(occupied.target.cpus),
    function(cpu) return not is_own[cpu] end
  )
  local added = tables.first(others, most - least)
  table.sort(own)
  return own[1] and added[1] and { own = own, added = added } or false
end

local Explanation = {}
Explanation.__index = Explanation

---The seconds that a run of a point takes, with its hooks and collectors.
function Explanation:duration(measurement) return wall_of(measurement) + self.overhead end

function Explanation:has_time(seconds) return self.spent + seconds <= self.seconds end

---@return benchlua.ExtraTrial
function Explanation:trial(purpose, measurement, target)
  return {
    purpose = purpose,
    params = measurement.params,
    explains = target.measurement.params,
    round = self.round,
    wall = wall_of(measurement),
    is_remote = measurement.ok_runs[1].remote,
  }
end

function Explanation:wanted_controls(target, runs)
  local all = tables.chain(self.results.extra, runs)
  return wanted.controls(target, tables.merge(self.results, { extra = all }), self.read)
end

function Explanation:wants_round(target, runs, rounds)
  local seconds = #CONTROLS * self:duration(target.baseline)
  local times = math.min(CONTROL_TIMES, math.ceil(CONTROL_SECONDS / seconds))
  if rounds >= 2 * times or not self:has_time(seconds) then return false end
  return rounds < times or (self:wanted_controls(target, runs) or {}).is_open
end

---@param runs benchlua.ExtraRun[] this target's, which all went well
function Explanation:control(target, runs)
  local sampled = tables.filter(runs, is_sampled)
  if self.cpus_for[target] == nil then
    local occupied = self:wanted_controls(target, sampled)
    self.cpus_for[target] = occupied ~= nil
      and control_cpus(occupied, self.results.experiment.machine, self.cpus)
  end
  local cpus, made = self.cpus_for[target], #runs - #sampled
  if not cpus then return nil end
  local purpose = CONTROLS[made % #CONTROLS + 1]
  if purpose == "alone" and not self:wants_round(target, runs, made // #CONTROLS) then
    return nil
  end
  local trial = self:trial(purpose, target.baseline, target)
  trial.cpus, trial.beside = cpus.own, purpose ~= "alone" and cpus.added or nil
  return trial
end

---@param runs benchlua.ExtraRun[] this target's
---@return benchlua.ExtraTrial?
function Explanation:next_for(target, runs)
  local measurement, baseline, last = target.measurement, target.baseline, runs[#runs]
  local function sample(each) return self:trial("stacks", each, target) end
  local for_baseline = baseline and self:duration(baseline) or 0
  local both_fit = self:has_time(for_baseline + self:duration(measurement))
  if not last then return both_fit and sample(baseline or measurement) or nil end
  local at_baseline = point.key(last.params) ~= point.key(measurement.params)
  if is_sampled(last) and explanation.may_be_harmed(last) then
    -- This run is made even past the budget, so that the program's files are left whole.
    return self:trial("plain", at_baseline and baseline or measurement, target)
  end
  if last.status ~= "ok" or last.purpose == "plain" then return nil end
  if not is_sampled(last) then return self:control(target, runs) end
  if at_baseline then
    local again = both_fit and lacks_samples(baseline, ENOUGH.baseline, runs)
    return sample(again and baseline or measurement)
  end
  local again = self:has_time(self:duration(measurement))
    and lacks_samples(measurement, ENOUGH.target, runs)
  return again and sample(measurement) or self:control(target, runs)
end

---@param runs benchlua.ExtraRun[]
function Explanation:next(runs)
  self.spent, self.overhead = 0, self.least_overhead
  for _, run in ipairs(runs) do
    local beyond = is_sampled(run) and status.is_done(run) and run.elapsed - self.spent
    self.overhead = math.max(self.overhead, (beyond or 0) - (run.wall or 0))
    self.spent = run.elapsed
  end
  local done = tables.filter(runs, status.is_done) --[[@as benchlua.ExtraRun[] ]]
  local present = done[1] and point.key(done[#done].explains)
  for index = self.position_of[present] or 1, #self.targets do
    local own = tables.filter(
      done,
      function(run) return self.position_of[point.key(run.explains)] == index end
    )
    local trial = self:next_for(self.targets[index], own)
    if trial then return { trial } end
  end
  return {}
end

---@class benchlua.ExplainOptions
---@field values table<string, string>? the user's, for some axes
---@field seconds number? what the budget leaves; absent if the user asked for the runs
---@field overhead number? the seconds that a run takes beyond its wall time
---@field only_new boolean? skip the points that were explained before

---The `elapsed` of its runs counts from their own start.
---@param results benchlua.Results with the timed runs, and the extra runs of earlier times
---@param options benchlua.ExplainOptions
---@param cpus integer[] those that may be used now
---@param read benchlua.ReadStacks
---@return benchlua.Strategy
function explanation.new(results, options, cpus, read)
  local earlier = tables.merge(results.extra)
  local self = { results = tables.merge(results, { extra = earlier }), cpus = cpus, read = read }
  self.seconds, self.least_overhead = options.seconds or math.huge, options.overhead or 0
  self.round, self.position_of, self.cpus_for =
    earlier[1] and earlier[#earlier].round + 1 or 1, {}, {}
  self.targets = tables.filter(wanted.targets(results, options.values), function(target)
    -- Runs that the user did not ask for are made only to explain a count.
    local is_due = not options.seconds or target.is_usual and target.curve.plan.scale
    return is_due and target.can_sample and not (options.only_new and target.is_explained)
  end)
  for index, target in ipairs(self.targets) do
    self.position_of[point.key(target.measurement.params)] = index
  end
  return setmetatable(self, Explanation)
end

return explanation
