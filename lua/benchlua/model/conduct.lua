-- Whether a point's runs went well enough for it to win. Strategies and the answer both use this.

local complaints = require "benchlua.model.complaints"
local grid = require "benchlua.model.grid"
local objective = require "benchlua.model.objective"
local point = require "benchlua.model.point"
local status = require "benchlua.model.status"
local tables = require "benchlua.base.tables"

local conduct = {}

---@alias benchlua.Flaw "failed"|"crashed"|"rejected"|"no-value"

---@class benchlua.Conduct
---@field params benchlua.Params
---@field key string
---@field job string the same for points that differ only in their counts
---@field count number of workers; 1 with no count axis
---@field runs integer those that came to their own end
---@field broken integer those of them that have a flaw
---@field quickest benchlua.Run? of those with no flaw
---@field slow benchlua.Run? the second slowest, as the slowest may have met cold caches
---@field cut_off benchlua.Run?
---@field ruled_out benchlua.Run? the first whose build or check failed
---@field suspicion benchlua.Suspicion?
---@field private goal benchlua.Objective
---@field private slowest benchlua.Run?
---@field private values integer runs that have the objective
---@field private tainted integer those of them that have a flaw
local Conduct = {}
Conduct.__index = Conduct

---@param run benchlua.Run one that came to its own end
---@param goal benchlua.Objective
---@return benchlua.Flaw?
function conduct.flaw(run, goal)
  if run.status ~= "ok" then return "failed" end
  if complaints.is_crash(run.complaint) then return "crashed" end
  if run.conclude_failed then return "rejected" end
  return not objective.of(goal, run) and "no-value" or nil
end

---@private
function Conduct:note_wall(run)
  if not self.quickest or run.wall < self.quickest.wall then self.quickest = run end
  if not self.slowest or run.wall > self.slowest.wall then
    self.slow, self.slowest = self.slowest, run
  elseif not self.slow or run.wall > self.slow.wall then
    self.slow = run
  end
end

---@param run benchlua.Run
function Conduct:add(run)
  if run.status == "cut-off" and run.wall then self.cut_off = run end
  if not status.is_whole(run) then return end
  self.ruled_out = self.ruled_out or run.ruled_out and run
  local flaws = conduct.flaw(run, self.goal) and 1 or 0
  self.runs, self.broken = self.runs + 1, self.broken + flaws
  if objective.of(self.goal, run) then
    self.values, self.tainted = self.values + 1, self.tainted + flaws
  end
  -- A run with `progress` has shown its work by its count, and benchlua has chosen its wall time.
  if flaws == 0 and (run.wall or 0) > 0 and not run.progress then self:note_wall(run) end
end

---@alias benchlua.Ruling {by: "build"|"check", reason: string, run: integer}

---@return benchlua.Ruling? # why it is ruled out, if it is
function Conduct:ruling()
  local run = self.ruled_out
  local reason = run and (run.error or ""):gsub("^%a+ failed: ", ""):match "[^\n]*"
  return run and { by = run.ruled_out, reason = reason, run = run.run }
end

---Whether its median comes from runs that did not do the work. Such a point is left out of curves.
---@return boolean
function Conduct:is_void()
  if self.ruled_out or self.suspicion and self.suspicion.is_usual then return true end
  return self.tainted > 0 and 2 * self.tainted >= self.values
end

---Whether it may be chosen at all: most of its runs must have gone well.
---@return boolean
function Conduct:is_dependable() return 2 * self.broken < self.runs and not self:is_void() end

---@return boolean
function Conduct:is_sound() return self.broken == 0 and not self.suspicion end

---@param plan benchlua.StoredPlan
---@param params benchlua.Params
---@return benchlua.Conduct
function conduct.new(plan, params)
  local self = { params = params, goal = plan.objective, count = grid.count(plan, params) or 1 }
  local others = tables.merge(params)
  for _, name in ipairs(grid.count_axes(plan)) do
    others[name] = nil
  end
  self.key, self.job = point.key(params), point.key(others)
  self.runs, self.broken, self.values, self.tainted = 0, 0, 0, 0
  return setmetatable(self, Conduct)
end

---The points among which the winner is found. One with a broken run loses to any that has none.
---@generic T
---@param points T[] each with a `conduct`
---@return T[]
function conduct.contenders(points)
  local sound = tables.filter(points, function(it) return it.conduct:is_sound() end)
  return sound[1] and sound
    or tables.filter(points, function(it) return it.conduct:is_dependable() end)
end

return conduct
