-- The time that an experiment has: what is spent, what is kept back, and what is left.

local budget = {}

---A run that outlasts a firm budget by this share of it is cut off.
local OVERTIME = 0.03

---One explanation takes about so many extra runs of each of two points, plus these seconds.
local EXTRA_RUNS, EXTRA_SECONDS = 7, 3

---The shares of the budget that the extra runs and the warm-up may have.
local MOST_FOR_EXTRA, MOST_FOR_WARMUP = 0.4, 0.5

---The seconds that the answer and the report take for each point, tried or not, and for each run.
---tests/bench/budget.lua shows whether they suffice.
local REPORT_PER_POINT, REPORT_PER_RUN = 0.0009, 0.0001

---Fewer seconds are not worth keeping back for the report, and it gets at most this share.
local NEGLIGIBLE, MOST_FOR_REPORT = 0.1, 0.5

---A firm budget is one that the user gave. The default budget is softer, so that slow programs get
---an answer too: it cuts nothing off, and lets every point have its first run.
---@class benchlua.Budget
---@field seconds number for the runs: a firm budget keeps back the time to report them
---@field firm number the seconds that bind even a first run; huge if none do
---@field deadline number? the seconds at which a run is cut off
---@field is_capped boolean the machine is gone before the plan's budget ends
---@field spent number
---@field reserve number for the extra runs
---@field private total number the seconds that the plan gives
---@field private cap number the seconds after which the machine is gone
---@field private is_firm boolean?
---@field private for_report number the seconds that will be needed after the runs
---@field since integer runs up to this number were made before the folder was last extended
---@field private last benchlua.Run?
---@field private between {seconds: number, count: integer} the time from one run to the next
local Budget = {}
Budget.__index = Budget

---Keeps back the time to report on so many more points and runs.
---@param points integer
---@param runs integer
function Budget:keep_for_report(points, runs)
  self.for_report = self.for_report + REPORT_PER_POINT * points + REPORT_PER_RUN * runs
  local kept = math.min(math.max(0, self.for_report - NEGLIGIBLE), MOST_FOR_REPORT * self.total)
  local firm = self.is_firm and self.total - kept or math.huge
  self.seconds, self.firm = math.min(self.total, firm, self.cap), math.min(firm, self.cap)
  self.deadline = self.firm < math.huge and math.min((1 + OVERTIME) * firm, self.cap) or nil
end

---@param run benchlua.Run
function Budget:record(run)
  self:keep_for_report(0, 1)
  if run.run <= self.since or not run.elapsed then return end
  if self.last then
    local own = (run.wall or 0) + (run.set_up or 0) -- later runs do not repeat a build
    local gap = math.max(0, run.elapsed - self.last.elapsed - own)
    self.between = { seconds = self.between.seconds + gap, count = self.between.count + 1 }
  end
  self.last, self.spent = run, math.max(self.spent, run.elapsed)
end

---@return number # the seconds that a run takes beyond its wall time, as for hooks and collectors
function Budget:overhead() return self.between.seconds / math.max(1, self.between.count) end

---Keeps time back for the extra runs, unless even one run of each of their points is too much.
---@param seconds number for one run of each of those points
function Budget:keep_for_extra(seconds)
  local most = MOST_FOR_EXTRA * self.seconds
  self.reserve = seconds <= most and math.min(EXTRA_RUNS * seconds + EXTRA_SECONDS, most) or 0
end

---@return number # for repeated runs
function Budget:left() return self.seconds - self.reserve - self.spent end

---The limits of a warm-up that begins now, in seconds of the budget. Only a firm budget stops its
---run to make room for others.
---@return number? last_start after which no further run of it begins
---@return number? deadline at which its run is cut off
function Budget:warmup_limits()
  local half = self.deadline and self.spent + MOST_FOR_WARMUP * (self.firm - self.spent)
  return half, self.is_firm and half or self.deadline
end

---Each extension of a folder has the budget anew.
---@param experiment benchlua.Experiment
---@param stored benchlua.Run[]
---@param seconds_left number? until the machine is gone
---@return benchlua.Budget
function budget.new(experiment, stored, seconds_left)
  local plan, extensions = experiment.plan, experiment.extensions or {}
  local self = { spent = 0, reserve = 0, between = { seconds = 0, count = 0 } }
  self.since = extensions[1] and extensions[#extensions].after or 0
  for _, run in ipairs(stored) do
    if run.run > self.since then self.spent = math.max(self.spent, run.elapsed or 0) end
  end
  local is_counted = plan.runs or plan.trials and not plan.firm_budget
  self.total, self.is_firm =
    is_counted and math.huge or plan.budget, not plan.runs and plan.firm_budget
  self.cap = not plan.runs and seconds_left and self.spent + seconds_left or math.huge
  self.is_capped, self.for_report = self.cap < self.total, 0
  setmetatable(self, Budget):keep_for_report(0, 0)
  return self
end

return budget
