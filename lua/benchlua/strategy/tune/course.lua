-- Turns a procedure that waits for its runs into a strategy, by running it as a coroutine. Stored
-- runs are handed over at once, so starting the procedure again brings it to where it was.

local status = require "benchlua.model.status"
local tables = require "benchlua.base.tables"
local trial = require "benchlua.model.trial"

local course = {}

---@class benchlua.Course
---@field budget benchlua.Budget
---@field round integer the last that was begun
---@field spent number seconds of the budget, after the runs that the procedure has seen
---@field done integer those runs
---@field is_over boolean?
---@field package is_parallel boolean
---@field package routine thread
---@field package by_round table<integer, benchlua.Run[]> all the runs that were made
---@field package unasked table<benchlua.Run, true> those that the procedure has not asked for
---@field package due benchlua.Trial[]
---@field package seen integer
local Course = {}
Course.__index = Course

---Jobs have no common clock, and their wait in the queue is free, so their runs are added up.
---@param run benchlua.Run
function Course:charge(run)
  self.done = self.done + 1
  if self.is_parallel then
    self.spent = self.spent + (run.wall or 0) + (run.set_up or 0)
  else
    self.budget:record(run)
    self.spent = run.elapsed or self.spent
  end
end

---@param round integer
---@return benchlua.Run[] # those that the folder has of it
function Course:stored(round) return self.by_round[round] or {} end

---@private
function Course:find(due)
  local function answers(run) return run.stage == due.stage and trial.key(run) == trial.key(due) end
  local run = tables.find(self:stored(due.round), answers)
  if run then self.unasked[run] = nil end
  return run
end

---The procedure calls this, and is suspended until all the trials have their runs.
---@param trials benchlua.Trial[] that may run at the same time
---@return benchlua.Run[]
function Course:make(trials)
  local function lacks(due) return not self:find(due) end
  while tables.find(trials, lacks) do
    coroutine.yield(tables.filter(trials, lacks))
  end
  return tables.map(trials, function(due)
    local run = self:find(due)
    self:charge(run)
    return run
  end)
end

---@param runs benchlua.Run[] that are new
function Course:advance(runs)
  for _, run in ipairs(tables.filter(runs, status.is_done)) do
    self.by_round[run.round] = tables.append(self:stored(run.round), { run })
    self.unasked[run] = true
  end
  if self.is_over then return end
  local ok, due = coroutine.resume(self.routine, self)
  if not ok then error(due, 0) end
  self.due, self.is_over = due or {}, due == nil
end

---Whether the folder has runs that the procedure would not have asked for.
---@return boolean
function Course:has_strayed() return next(self.unasked) ~= nil end

---This is the `next` of a benchlua.Strategy.
function Course:next(runs, room)
  self:advance(tables.after(runs, self.seen))
  self.seen = #runs
  return tables.first(self.due, room or 1)
end

---@param procedure fun(course: benchlua.Course) it begins with the first `advance`
---@param budget benchlua.Budget
---@param is_parallel boolean the runs are those of jobs
---@return benchlua.Course
function course.new(procedure, budget, is_parallel)
  local self = { routine = coroutine.create(procedure), budget = budget, is_parallel = is_parallel }
  self.round, self.spent, self.done, self.seen = 0, 0, 0, 0
  self.by_round, self.unasked, self.due = {}, {}, {}
  return setmetatable(self, Course)
end

return course
