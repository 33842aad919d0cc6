-- Makes the runs of trials on this machine, one at a time, and stores them.

local core = require "benchlua.core"
local extra = require "benchlua.run.extra"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local interrupts = require "benchlua.base.interrupts"
local metrics = require "benchlua.run.metrics"
local prerequisites = require "benchlua.run.prerequisites"
local runner = require "benchlua.run.runner"
local screen = require "benchlua.base.screen"
local status = require "benchlua.model.status"
local trouble = require "benchlua.run.trouble"

local executor = {}

---Where trials become runs: here, or in the jobs of a cluster.
---@class benchlua.Executor
---@field room number how many trials it takes at once
---@field run fun(self, trials: benchlua.Trial[]): benchlua.Run[], boolean false if it cannot go on

---A paused run is made again, up to this many times in a row.
local MOST_PAUSES = 10

local STOPS =
  { ["cut-off"] = "was cut off", timeout = "timed out", interrupted = "was interrupted" }

---@return string? # such as "run 4 timed out", if benchlua stopped the run
local function stop_of(run, name)
  local how = run.wall and not (run.paused or run.unchecked) and STOPS[run.status]
    or run.progress and run.progress.stopped and "was stopped"
  return how and name .. " " .. how or nil
end

---How the last stored run was stopped, if it was. A killed benchlua leaves a folder with no record.
local function stop_before(journal)
  local last = journal.runs[#journal.runs]
  if journal.unrecorded then return ("run %d was broken off"):format(journal.unrecorded) end
  return last and stop_of(last, "run " .. last.run)
end

---@class benchlua.LocalExecutor : benchlua.Executor
---@field began number the clock's reading from which the budget is counted
---@field package plan benchlua.Plan
---@field package journal benchlua.Journal
---@field package runner benchlua.Runner
---@field package trouble benchlua.Trouble
---@field package last_stop string? how the previous run was stopped, which may affect the next
---@field package pauses integer in a row
local Local = { room = 1 }
Local.__index = Local

---@private
function Local:run_reference(params, deadline)
  local _ <close> = screen.meanwhile(self.plan.name .. ": an untimed run to compare with")
  local run
  repeat
    run = self:run_unstored { purpose = "reference", params = params, deadline = deadline }
    self:count_pause(run)
  until not run.paused or interrupts.signal()
  return run
end

---@private
---@param name string of the run in messages
function Local:execute(trial, dir, name)
  local origin, began, attempt = self.began, core.now(), runner.attempt(trial, dir)
  -- Pauses never count against the budget. Builds count only in an allocation, or if the user gave
  -- the budget and they are not the builds of revisions, without which nothing can be measured.
  local charges_builds = self.plan.firm_budget and not self.plan.revisions or self.plan.allocation
  local function own()
    local spared = not charges_builds and core.now() - began or 0
    attempt.ends_at = trial.deadline and origin + spared + trial.deadline
    local run = trial.explains and extra.run(self.plan, attempt) or self.runner:run(attempt)
    run.follows_stop, self.last_stop = self.last_stop, stop_of(run, name)
    return run
  end
  local function reference(params) return self:run_reference(params, trial.deadline) end
  local run = prerequisites.run(self.plan, attempt, { own = own, reference = reference })
  ---@cast run +table
  local uncharged = run.paused and core.now() - began or not charges_builds and run.set_up or 0
  self.began = origin + uncharged
  run.round, run.stage = trial.round, trial.stage
  run.purpose, run.explains = trial.purpose, trial.explains
  if trial.purpose or not self.plan.runs then
    run.elapsed = math.floor((core.now() - self.began) * 1000) / 1000
  end
  return run
end

---@private
function Local:run_unstored(trial)
  local dir = ("%s/%s"):format(self.journal.dir, trial.purpose:gsub("%-", ""))
  if files.is_folder(dir) then files.remove_tree(dir) end -- left by a crash
  fault.check(self.journal:make_folder(dir))
  local run = self:execute(trial, dir, "a " .. trial.purpose)
  self.trouble:tell_failure(run, trial.purpose, dir)
  if self.plan.restart_axes then self.runner:close() end -- a server has its log in that folder
  files.remove_tree(dir)
  return run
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

---@private
function Local:run_stored(trial)
  local journal, number, name = self.journal, self.journal:claim()
  local dir = journal.root .. "/" .. name
  local run = self:execute(trial, dir, "run " .. number)
  run.run, run.dir = number, name
  -- A full disk raises here, so that the run is not stored as the program's failure.
  if had_trouble(run, self.plan) then journal:check_disk() end
  journal:append(run)
  if run.unchecked and not status.is_done(run) then fault.about("check", "%s", run.unchecked) end
  if not trial.purpose and status.is_done(run) then
    metrics.check_sure { run }
    self.trouble:tell(run, dir)
  end
  return journal.runs[#journal.runs] -- as `resume` will read it
end

---@private
function Local:count_pause(run)
  self.pauses = run.paused and not status.is_done(run) and self.pauses + 1 or 0
  if self.pauses == 0 or interrupts.signal() then return end
  if self.pauses == MOST_PAUSES then
    fault.raise("%s in %d runs in a row", run.paused, self.pauses)
  end
  local name = run.run and "run " .. run.run or "a " .. run.purpose
  screen.say(("note: %s during %s, so it is done again"):format(run.paused, name))
end

function Local:run(trials)
  local trial = trials[1]
  local is_stored = trial.purpose ~= "warm-up" and trial.purpose ~= "recheck"
  local run = is_stored and self:run_stored(trial) or self:run_unstored(trial)
  self:count_pause(run)
  if trial.purpose then return { run }, true end
  local stops = self.plan.on_failure == "stop" and status.has_broken(run)
  return { run }, not (stops or run.progress and run.progress.unmatched)
end

---Stops what outlives a run, such as a server or a load.
function Local:close() self.runner:close() end
Local.__close = Local.close

---@param plan benchlua.Plan
---@param journal benchlua.Journal
---@param began number? the clock's reading from which the budget is counted; by default, now
---@return benchlua.LocalExecutor
function executor.new(plan, journal, began)
  local self = { plan = plan, journal = journal, began = began or core.now(), pauses = 0 }
  self.runner, self.trouble = runner.new(plan), trouble.new(plan)
  self.last_stop = stop_before(journal)
  return setmetatable(self, Local)
end

return executor
