-- The rounds of an experiment, from `setup` to `cleanup`.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local hooks = require "benchlua.run.hooks"
local interrupts = require "benchlua.base.interrupts"
local metrics = require "benchlua.run.metrics"
local owned = require "benchlua.base.owned"
local privacy = require "benchlua.run.privacy"
local progress = require "benchlua.run.progress"
local runner = require "benchlua.run.runner"
local screen = require "benchlua.base.screen"
local status = require "benchlua.model.status"
local tables = require "benchlua.base.tables"

local sweep = {}

local MOST_ATTEMPTS = 10

---@class benchlua.SweepOrder
---@field plan benchlua.Plan
---@field schedule benchlua.Schedule
---@field journal benchlua.Journal
---@field warmup_points benchlua.Params[]
---@field beforehand fun(run_untimed: fun(params: benchlua.Params): benchlua.Run)? after the warm-up
---@field afterwards fun(deadline: number)? before `cleanup`, with the clock at the budget's end
---@field on_untimed_failure fun(failure: string)? of a warm-up or of `cleanup`, in one line

local STOPS =
  { ["cut-off"] = "was cut off", timeout = "timed out", interrupted = "was interrupted" }

---@return string? # "run 4 timed out", if benchlua stopped it; a pause stops nothing
local function stop_of(run, name)
  local how = run.wall and not run.paused and STOPS[run.status]
  return how and name .. " " .. how or nil
end

---How an earlier start left off. A run's folder with no record is that of a killed benchlua.
local function stop_before(journal)
  local last = journal.runs[#journal.runs]
  if journal.unrecorded then return ("run %d was broken off"):format(journal.unrecorded) end
  return last and stop_of(last, "run " .. last.run)
end

local Sweep = {}
Sweep.__index = Sweep

function Sweep:note_untimed(failure)
  privacy.notice(self.plan, failure)
  if self.on_untimed_failure then self.on_untimed_failure(failure:match "[^\n]*") end
end

---The clock's reading when so many seconds of the budget are spent.
---@param seconds number?
function Sweep:clock_at(seconds) return seconds and self.began + seconds end

---Makes a run, and notes in it whether the one before was stopped, which may have left a mess.
---@param name string of the run in messages
---@return benchlua.Run
function Sweep:execute(executor, trial, name)
  local run = executor:run(trial)
  run.follows_stop, self.last_stop = self.last_stop, stop_of(run, name)
  return run
end

---A run that is not stored.
---@param name string of its folder, and of the run in messages
---@param settings table for its trial
---@return benchlua.Run
function Sweep:run_untimed(executor, name, params, settings)
  local dir = ("%s/%s"):format(self.journal.dir, name:gsub("%-", ""))
  local trial = tables.merge(runner.trial(dir, params), settings)
  if files.is_folder(dir) then files.remove_tree(dir) end -- left by a crash
  fault.check(self.journal:make_folder(dir))
  local run = self:execute(executor, trial, "a " .. name)
  self.progress:tell_failure(run, name, trial.stderr)
  if status.has_failed(run) then
    local after = run.follows_stop and " right after " .. run.follows_stop or ""
    self:note_untimed(("a %s failed%s: %s"):format(name, after, run.error))
  end
  if self.plan.restart_axes then executor:close() end -- what outlives a run has its files there
  files.remove_tree(dir)
  return run
end

function Sweep:warm_up(executor)
  local last_start, deadline = self.schedule.budget:warmup_limits()
  for round = 1, self.plan.restart_axes and 0 or self.plan.warmup do -- else it follows each start
    for _, params in ipairs(self.warmup_points) do
      if interrupts.signal() then return end
      screen.status(("%s: warm-up %d of %d"):format(self.plan.name, round, self.plan.warmup))
      local settings = { is_warmup = true, round = round, deadline = self:clock_at(deadline) }
      self:run_untimed(executor, "warm-up", params, settings)
      if last_start and core.now() >= self:clock_at(last_start) then
        return screen.warn "the warm-up was cut short, to leave half of the budget for timed runs"
      end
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
function Sweep:attempt(executor, turn)
  self.progress:begin(turn.params)
  local began, number, name = core.now(), self.journal:claim()
  local trial = runner.trial(self.journal.root .. "/" .. name, turn.params)
  trial.round, trial.cutoff, trial.deadline = turn.round, turn.cutoff, self:clock_at(turn.deadline)
  local run = self:execute(executor, trial, "run " .. number)
  if run.paused then self.began = self.began + core.now() - began end -- not the budget's
  run.run, run.round, run.dir = number, turn.round, name
  run.elapsed = not self.plan.runs and math.floor((core.now() - self.began) * 1000) / 1000 or nil
  -- If the disk was the cause, the run must be done again and not be held against the program.
  if had_trouble(run, self.plan) then self.journal:check_disk() end
  self.journal:append(run)
  return run, trial.stderr
end

---Repeats a run until it goes through with no pause.
function Sweep:run(executor, turn)
  for attempt = 1, MOST_ATTEMPTS do
    local run, stderr = self:attempt(executor, turn)
    if not run.paused or interrupts.signal() then return run, stderr end
    if attempt == MOST_ATTEMPTS then fault.raise("%s in %d runs in a row", run.paused, attempt) end
    screen.say(("note: %s during run %d, so it is done again"):format(run.paused, run.run))
  end
end

function Sweep:measure(executor, turn)
  while turn and not interrupts.signal() do
    local run, stderr = self:run(executor, turn)
    if not status.is_done(run) then return end
    metrics.check_sure { run }
    self.schedule:record(run)
    self.progress:finish(run, stderr)
    turn = self.schedule:next()
    if status.has_failed(run) and self.plan.on_failure == "stop" then return end
  end
end

---Calls `body` between `setup` and `cleanup`.
---@param plan benchlua.Plan
---@param dir string for the hooks' logs
---@param body function
---@return string? failure of `cleanup`
function sweep.between_hooks(plan, dir, body)
  local function shorten_logs() pcall(hooks.shorten_logs, plan, dir, "setup", "cleanup") end
  local _ <close> = setmetatable({}, { __close = shorten_logs }) -- it must hide no other error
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
  local time, done = order.schedule.budget, #tables.filter(order.journal.runs, status.is_done)
  self.progress = progress.new(plan, function() return order.schedule:outlook() end, done)
  local first = order.schedule:next()
  if not first or interrupts.signal() then return end

  self.began = (plan.firm_budget and plan.began or core.now()) - time.spent
  self.last_stop = stop_before(order.journal)
  local failure = sweep.between_hooks(plan, dir, function()
    if plan.builds then plan.builds:check_stored() end
    local executor <close> = runner.new(plan)
    self:warm_up(executor)
    if order.beforehand and not interrupts.signal() then
      local settings = { deadline = self:clock_at(select(2, time:warmup_limits())) }
      order.beforehand(
        function(params) return self:run_untimed(executor, "recheck", params, settings) end
      )
    end
    -- The default budget is for the runs alone.
    if not (plan.firm_budget or time.is_capped) then self.began = core.now() - time.spent end
    self:measure(executor, first)
    executor:close()
    if order.afterwards and not interrupts.signal() then
      order.afterwards(self:clock_at(time.seconds))
    end
  end)
  if failure then self:note_untimed(failure) end
end

return sweep
