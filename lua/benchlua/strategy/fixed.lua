-- The schedule of fixed `runs` over lists: every point gets every run.

local grid = require "benchlua.model.grid"
local point = require "benchlua.model.point"
local random = require "benchlua.base.random"
local status = require "benchlua.model.status"
local tables = require "benchlua.base.tables"

local fixed = {}

local Fixed = {}
Fixed.__index = Fixed

---The same for two runs of one point in one round, of which only one is needed.
---@param run {round: integer, params: benchlua.Params}
---@return string
function fixed.key(run) return run.round .. " " .. point.key(run.params) end

---In a folder that was extended, a point may have had its runs in other rounds.
function Fixed:next()
  while self.left > 0 do
    if self.position == #self.order then
      self.round, self.position = self.round + 1, 0
      local shuffled = random.new(self.seed, self.round):shuffle(tables.merge(self.points))
      self.order = point.grouped(shuffled, self.restart_axes)
    end
    self.position = self.position + 1
    local params = self.order[self.position]
    local turn = { params = tables.merge(params), round = self.round }
    if self.missing[params] > 0 and not (next(self.taken) and self.taken[fixed.key(turn)]) then
      return turn
    end
  end
end

function Fixed:record()
  local params = self.order[self.position]
  self.left, self.missing[params] = self.left - 1, self.missing[params] - 1
end

function Fixed:outlook() return { runs = self.left, is_exact = true } end

function Fixed:state() return { ended = self.left == 0 and "runs" or nil } end

---@param experiment benchlua.Experiment
---@param stored benchlua.Run[] those that are done
---@param budget benchlua.Budget
---@param only integer? the one round to do
---@return benchlua.Schedule
function fixed.new(experiment, stored, budget, only)
  local self = { seed = experiment.seed, points = grid.points(experiment.plan), budget = budget }
  self.round, self.order, self.position = (only or 1) - 1, {}, 0
  self.taken, self.missing, self.left, self.restart_axes = {}, {}, 0, experiment.plan.restart_axes
  local had = {}
  for _, run in ipairs(stored) do
    local key, run_key = point.key(run.params), fixed.key(run)
    had[key] = (had[key] or 0) + (status.is_whole(run) and not self.taken[run_key] and 1 or 0)
    self.taken[run_key] = true
  end
  for _, params in ipairs(self.points) do
    local due = only and 1 or experiment.plan.runs
    self.missing[params] = math.max(0, due - (had[point.key(params)] or 0))
    self.left = self.left + self.missing[params]
  end
  return setmetatable(self, Fixed)
end

return fixed
