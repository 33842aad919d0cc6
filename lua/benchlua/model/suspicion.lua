-- Runs that are too good to be true: far quicker than another, with a sign that they skipped the
-- work. A stage of a pipeline, or a program in a wrapper script, may fail and leave the status 0.

local grid = require "benchlua.model.grid"
local objective = require "benchlua.model.objective"
local tables = require "benchlua.base.tables"

local suspicion = {}

---@class benchlua.Suspicion
---@field run benchlua.Run
---@field witness benchlua.Run the slower run that it is compared with
---@field is_usual boolean? most runs of its point are like it

---Limits on a run's excess: how many times better it is than its extra workers explain. Noise stays
---under ODD. Caches can give a few times more, but not ABSURD.
local ODD, ABSURD = 2, 10

---A busy machine can hold up any run for so many seconds.
local HICCUP = 0.25

---Output of this many bytes is more than a remark, a checksum or a "done".
local SUBSTANTIAL = 256

---How much a witness has in common with a run. The more it has, the less it takes to doubt the run.
local ANY, SAME_COMMAND, SAME_JOB, FEWER_WORKERS = 1, 2, 3, 4

local function is_silent(run, witness) return run.printed == 0 and (witness.printed or 0) > 0 end

local function lost_much(run, witness)
  return run.printed == 0 and (witness.printed or 0) >= SUBSTANTIAL
end

local function prints_less(run, witness)
  return run.printed and 2 * run.printed < (witness.printed or 0)
end

local function complains(run, witness) return run.complaint and run.complaint ~= witness.complaint end

local function gave_up(run, witness) return complains(run, witness) and prints_less(run, witness) end

---A run is taken to have done the work if it printed much, and about as much as the witness.
local function has_no_proof(run, witness)
  return (run.printed or 0) < math.max(SUBSTANTIAL, 0.9 * (witness.printed or 0))
end

---A run is doubted if its excess is `beyond` the limit and it shows the sign. Speed is not enough,
---as another tool or mode may be any number of times faster.
local RULES = {
  { alike = FEWER_WORKERS, beyond = 0, sign = lost_much },
  { alike = FEWER_WORKERS, beyond = ODD, sign = prints_less },
  { alike = SAME_JOB, beyond = ODD, sign = is_silent },
  { alike = SAME_JOB, beyond = ODD, sign = complains },
  { alike = SAME_COMMAND, beyond = ABSURD, sign = is_silent },
  { alike = ANY, beyond = ODD, sign = gave_up },
  { alike = ANY, beyond = ABSURD, sign = complains },
}

---How many times better `run` is, by its wall time or by a rate. A time that the program prints is
---not used, since a latency may rightly fall by any factor.
local function gain(plan, run, witness)
  local goal = plan.objective
  local by_wall = witness.wall / run.wall * grid.work(plan, run.params)
  local rate, other = objective.of(goal, run), objective.of(goal, witness)
  local by_rate = goal.direction == "maximize" and rate and (other or 0) > 0 and rate / other or 0
  return math.max(by_wall / grid.work(plan, witness.params), by_rate)
end

local function excess(plan, run, witness)
  local more = (grid.count(plan, run.params) or 1) / (grid.count(plan, witness.params) or 1)
  return gain(plan, run, witness) / math.max(1, more)
end

local function is_doubted_by(plan, run, witness, alike)
  for _, rule in ipairs(witness and RULES or {}) do
    local is_odd = alike >= rule.alike and rule.sign(run, witness) and gain(plan, run, witness) > 1
    if is_odd and excess(plan, run, witness) > rule.beyond then
      return { run = run, witness = witness }
    end
  end
end

---The run that stands for a point when it is held against another.
---@param of benchlua.Conduct?
local function witness_of(of) return of and (of.suspicion and of.slow or of.quickest or of.cut_off) end

---Both runs have printed the objective, and only a brief delay sets them apart.
local function may_be_a_hiccup(plan, run, witness)
  local goal = plan.objective
  if objective.FIELDS[goal.name] or witness.wall - run.wall > HICCUP then return false end
  local value, other = objective.of(goal, run), objective.of(goal, witness)
  return value and other and math.max(value, other) <= ABSURD * math.min(value, other)
end

---Speed with no sign is suspect only if it is absurd beside the most efficient of the smaller
---counts.
local function accuse(plan, run, peers)
  local thriftiest = witness_of(peers.thriftiest)
  local is_absurd = thriftiest
    and excess(plan, run, thriftiest) > ABSURD
    and not may_be_a_hiccup(plan, run, thriftiest)
  if is_absurd and has_no_proof(run, thriftiest) then return { run = run, witness = thriftiest } end
  local slowest = witness_of(peers.slowest)
  local is_same = slowest and slowest.params.command == run.params.command
  return is_doubted_by(plan, run, witness_of(peers.below), FEWER_WORKERS)
    or is_doubted_by(plan, run, witness_of(peers.slowest_of_job), SAME_JOB)
    or is_doubted_by(plan, run, slowest, is_same and SAME_COMMAND or ANY)
end

---@param own benchlua.Conduct with a `quickest`
local function judge_point(plan, own, peers)
  local found = accuse(plan, own.quickest, peers)
  if not found then return end
  found.is_usual = accuse(plan, own.slow or own.quickest, peers) ~= nil
  own.suspicion = found
end

local function slowest_of(conducts)
  return tables.least(conducts, function(each) return -witness_of(each).wall end)
end

---@param conducts benchlua.Conduct[] those that differ only in their counts
local function judge_job(plan, conducts, slowest)
  table.sort(conducts, function(a, b)
    if a.count ~= b.count then return a.count < b.count end
    return a.key < b.key
  end)
  local peers, trusted = { slowest = slowest, slowest_of_job = slowest_of(conducts) }, {}
  for _, own in ipairs(conducts) do
    while trusted[1] and trusted[1].count < own.count do
      peers.below = table.remove(trusted, 1)
      local is_thriftier = not peers.thriftiest
        or excess(plan, witness_of(peers.below), witness_of(peers.thriftiest)) > 1
      if is_thriftier then peers.thriftiest = peers.below end
    end
    if own.quickest then judge_point(plan, own, peers) end
    if not own:is_void() then table.insert(trusted, own) end
  end
end

---Sets or clears each point's `suspicion`.
---@param plan benchlua.StoredPlan
---@param conducts benchlua.Conduct[] of the points that compete
function suspicion.judge(plan, conducts)
  local seen = tables.filter(conducts, function(it) return it.count > 0 and witness_of(it) end)
  for _, own in ipairs(seen) do
    own.suspicion = own.quickest and is_doubted_by(plan, own.quickest, own.slow, SAME_JOB)
  end
  local slowest = slowest_of(seen)
  local witness = slowest and tables.merge(slowest) -- as it is before any job is judged
  local jobs = tables.groups(seen, function(own) return own.job end)
  for _, of_job in ipairs(jobs) do
    judge_job(plan, of_job, witness)
  end
end

---Judges a new build against the old one. It may rightly be any number of times faster, or print
---less.
---@param plan benchlua.StoredPlan
---@param new benchlua.Conduct
---@param old benchlua.Conduct of the same point
---@return benchlua.Suspicion?
function suspicion.of_build(plan, new, old)
  return new.quickest and is_doubted_by(plan, new.quickest, witness_of(old), SAME_COMMAND)
end

return suspicion
