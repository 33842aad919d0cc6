-- The rounds of an experiment, from `setup` to `cleanup`. Runs that are stored already are skipped.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local hooks = require "benchlua.run.hooks"
local interrupts = require "benchlua.base.interrupts"
local owned = require "benchlua.base.owned"
local point = require "benchlua.model.point"
local progress = require "benchlua.run.progress"
local runner = require "benchlua.run.runner"
local screen = require "benchlua.base.screen"

local sweep = {}

local MOST_ATTEMPTS = 10

---@class benchlua.SweepOrder
---@field plan benchlua.Plan
---@field schedule benchlua.Schedule
---@field journal benchlua.Journal
---@field warmup_points benchlua.Params[]
---@field afterwards fun(elapsed: number)? called after the last run, before `cleanup`
---@field on_untimed_failure fun(failure: string)? of a warm-up or of `cleanup`, in one line

local Sweep = {}
Sweep.__index = Sweep

---A run's place in the plan: each place is measured once.
---@param run {round: integer, params: benchlua.Params}
---@return string
function sweep.place(run) return run.round .. " " .. point.key(run.params) end

---The next run to do, or nil. Stored runs are replayed into the schedule on the way.
function Sweep:next()
  while true do
    if self.position == #self.points then
      local points, round = self.schedule:next_round()
      if not points then return nil end
      self.points, self.round, self.position = points, round, 0
    end
    self.position = self.position + 1
    local params = self.points[self.position]
    if not next(self.done) then return params end
    local place = sweep.place { round = self.round, params = params }
    if not self.done[place] then return params end
    self.schedule:record(self.done[place])
    self.done[place] = nil
    self.progress:skip()
  end
end

function Sweep:note_untimed(failure)
  if self.on_untimed_failure then self.on_untimed_failure(failure:match "[^\n]*") end
end

function Sweep:warm_up(machinery)
  for round = 1, self.plan.warmup do
    for _, params in ipairs(self.warmup_points) do
      if interrupts.signal() then return end
      screen.status(("%s: warm-up %d of %d"):format(self.plan.name, round, self.plan.warmup))
      local trial = runner.trial(self.journal.dir .. "/warmup", params)
      trial.rehearsal, trial.round = true, round
      if files.is_folder(trial.dir) then files.remove_tree(trial.dir) end -- left by a crash
      fault.check(self.journal:make_folder(trial.dir))
      local run = machinery:run(trial)
      self.progress:tell_failure(run, "warm-up", trial.stderr)
      if run.status ~= "ok" and run.status ~= "interrupted" then
        self:note_untimed("a warm-up failed: " .. run.error)
      end
      files.remove_tree(trial.dir)
    end
  end
end

local function had_trouble(run, plan)
  for _, record in pairs(run.collectors) do
    if record.error then return true end
  end
  for name in pairs(plan.metrics) do
    if not run.metrics[name] then return true end
  end
  return run.status ~= "ok"
end

---@return benchlua.Run
---@return string stderr the file's path
function Sweep:attempt(machinery, params)
  self.progress:begin(params)
  local began, number, name = core.now(), self.journal:claim()
  local trial = runner.trial(self.journal.root .. "/" .. name, params)
  trial.round = self.round
  local run = machinery:run(trial)
  if run.paused then self.began = self.began + core.now() - began end -- not the budget's
  run.run, run.round, run.dir = number, self.round, name
  run.elapsed = not self.plan.runs and math.floor((core.now() - self.began) * 1000) / 1000 or nil
  -- If the disk was the cause, the run must be done again and not be held against the program.
  if had_trouble(run, self.plan) then self.journal:check_disk() end
  self.journal:append(run)
  return run, trial.stderr
end

---Repeats a run until it goes through with no pause.
function Sweep:run(machinery, params)
  for attempt = 1, MOST_ATTEMPTS do
    local run, stderr = self:attempt(machinery, params)
    if not run.paused or interrupts.signal() then return run, stderr end
    if attempt == MOST_ATTEMPTS then fault.raise("%s in %d runs in a row", run.paused, attempt) end
    screen.say(("note: %s during run %d, so it is done again"):format(run.paused, run.run))
  end
end

function Sweep:measure(machinery, params)
  self.began = core.now() - self.elapsed
  while params and not interrupts.signal() do
    local run, stderr = self:run(machinery, params)
    if run.status == "interrupted" then return end
    self.schedule:record(run)
    self.progress:finish(run, stderr)
    if run.status ~= "ok" and self.plan.on_failure == "stop" then
      self:next() -- it may have been the last
      return
    end
    params = self:next()
  end
end

---Calls `body` between `setup` and `cleanup`.
---@param plan benchlua.Plan
---@param dir string for the hooks' logs
---@param body function
---@return string? failure of `cleanup`
function sweep.between_hooks(plan, dir, body)
  local _ <close> = owned.scope()
  return hooks.after(plan, "cleanup", dir, nil, screen.warn, function()
    if plan.setup then screen.status(plan.name .. ": setup") end
    local failure = hooks.run(plan, "setup", dir)
    if failure and not interrupts.signal() then fault.fail { message = failure } end
    body()
  end)
end

---@param order benchlua.SweepOrder
function sweep.run(order)
  local plan, dir = order.plan, order.journal.dir
  local self = setmetatable(order, Sweep) --[[@as table]]
  self.points, self.position, self.done, self.elapsed = {}, 0, {}, 0
  for _, run in ipairs(order.journal.runs) do
    if run.status ~= "interrupted" then self.done[sweep.place(run)] = run end
    self.elapsed = math.max(self.elapsed, run.elapsed or 0)
  end
  self.progress = progress.new(plan, function() return order.schedule:outlook() end)
  local first = self:next()
  if not first or interrupts.signal() then return end

  local failure = sweep.between_hooks(plan, dir, function()
    local machinery <close> = runner.new(plan)
    self:warm_up(machinery)
    self:measure(machinery, first)
    machinery:close()
    if order.afterwards and not interrupts.signal() then
      order.afterwards(core.now() - self.began)
    end
  end)
  if failure then self:note_untimed(failure) end
end

return sweep
