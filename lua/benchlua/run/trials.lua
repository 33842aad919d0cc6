-- Hands out the folder of each run of a sweep.
--
-- Making one takes a fifth as long as /bin/true. So while a point that is brief, bare and
-- single-threaded runs, a spare CPU makes the next run's. Nothing else overlaps a run.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local output = require "benchlua.run.output"
local point = require "benchlua.base.point"

local trials = {}

local BRIEF = 0.005

---@class benchlua.Trials
---@field package journal benchlua.Journal
---@field package may_overlap boolean
---@field package is_brief table<string, boolean> by point, as of its last run
---@field package spare benchlua.Trial?
---@field package work_ahead function
local Trials = {}
Trials.__index = Trials

local function trial_in(dir)
  return { dir = dir, stdout = dir .. "/stdout", stderr = dir .. "/stderr" }
end

---@package
function Trials:claim()
  local number, name = self.journal:claim()
  local trial = trial_in(self.journal.root .. "/" .. name)
  trial.number, trial.name = number, name
  return trial
end

---@param params benchlua.Params
---@return benchlua.Trial
function Trials:next(params)
  local trial = self.spare or self:claim()
  self.spare, trial.params = nil, params
  trial.meanwhile = self.may_overlap and self.is_brief[point.key(params)] and self.work_ahead or nil
  return trial
end

---A warm-up's folder is a scratch one, which the caller removes.
---@param params benchlua.Params
---@return benchlua.Trial
function Trials:rehearsal(params)
  local trial = trial_in(self.journal.dir .. "/warmup")
  if files.is_folder(trial.dir) then files.remove_tree(trial.dir) end -- left by a crash
  fault.check(self.journal:make_folder(trial.dir))
  trial.params, trial.rehearsal = params, true
  return trial
end

---@param run benchlua.Run
function Trials:learn(run)
  if not self.may_overlap then return end
  local bare = run.status == "ok" and not run.load and not run.cpus
  self.is_brief[point.key(run.params)] = bare
    and run.wall < BRIEF
    and run.user + run.sys < 1.5 * run.wall
end

function Trials:__close()
  if not self.spare then return end
  local _ <close> = self.spare.streams
  pcall(files.remove_tree, self.spare.dir)
end

---@param plan benchlua.Plan
---@param journal benchlua.Journal
---@return benchlua.Trials
function trials.new(plan, journal)
  local self = setmetatable({ journal = journal, is_brief = {} }, Trials)
  self.may_overlap = #core.cpus() > 1 and not (plan.collectors[1] or plan.prepare or plan.conclude)
  local function make_spare()
    self.spare = self:claim()
    self.spare.streams = output.open(self.spare, plan.show_output)
  end
  -- A disk fault will show again, at a time when it cannot cost the present run.
  self.work_ahead = function() pcall(make_spare) end
  return self
end

return trials
