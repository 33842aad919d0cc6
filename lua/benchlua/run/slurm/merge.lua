-- Gathers the runs that tasks have written to their own files into the ordinary runs.jsonl.

local core = require "benchlua.core"
local files = require "benchlua.base.files"
local folder = require "benchlua.store.folder"
local reader = require "benchlua.store.reader"
local status = require "benchlua.model.status"
local stored_metrics = require "benchlua.run.metrics.stored"
local tables = require "benchlua.base.tables"
local trial = require "benchlua.model.trial"
local trouble = require "benchlua.run.trouble"

local merge = {}

---@class benchlua.Merge
---@field package results benchlua.Results
---@field package metrics benchlua.Metrics
---@field package journal benchlua.Journal
---@field package trouble benchlua.Trouble
---@field package numbers table<integer, true> of the runs that the folder has
---@field package is_done table<string, true> by their trials' keys
---@field package sizes table<string, integer> of the tasks' files when last read
local Merge = {}
Merge.__index = Merge

---@package
function Merge:count(run)
  self.numbers[run.run] = true
  if status.is_done(run) then self.is_done[trial.key(run)] = true end
end

---The folder describes the machine of the first task, and not the one that submitted the jobs.
---@private
function Merge:adopt_machine(task_dir)
  local experiment = self.results.experiment
  experiment.machine = reader.json(task_dir .. "/machine.json") or experiment.machine
  folder.write_json(self.results.dir, "experiment.json", experiment, true)
end

---@private
function Merge:take(run, task_dir)
  if self.numbers[run.run] or self.is_done[trial.key(run)] then return end
  if not next(self.numbers) then self:adopt_machine(task_dir) end
  stored_metrics.admit(self.metrics, run, self.results.dir)
  self.journal:append(run)
  self:count(run)
  self.trouble:tell_failure(run, "run " .. run.run, self.results.dir .. "/" .. run.dir)
end

---NFS caches sizes and missing names for up to a minute. Opening a folder or a file renews them.
local function present_size(dir)
  if not tables.has(files.list(dir), "runs.jsonl") then return nil end
  local file <close> = core.open(dir .. "/runs.jsonl", "r")
  return file and file:seek "end"
end

---Adds the tasks' new runs. A line that is still being written is left for the next call.
---@param rounds integer[] those to look at
function Merge:gather(rounds)
  local tasks = self.results.dir .. "/tasks/"
  local has_begun = tables.set(files.list(tasks))
  for _, name in ipairs(tables.map(rounds, tostring)) do
    local dir = tasks .. name
    local size = has_begun[name] and present_size(dir)
    if size and size ~= self.sizes[name] then
      self.sizes[name] = size
      reader.each_run(dir .. "/runs.jsonl", function(run) self:take(run, dir) end)
    end
  end
end

---@param key string of a trial
---@return boolean
function Merge:lacks(key) return not self.is_done[key] end

---@param plan benchlua.Plan
---@param results benchlua.Results
---@param journal benchlua.Journal
---@return benchlua.Merge
function merge.new(plan, results, journal)
  local self = { results = results, journal = journal, metrics = plan.metrics }
  self.trouble, self.numbers, self.is_done, self.sizes = trouble.new(plan), {}, {}, {}
  setmetatable(self, Merge)
  for _, run in ipairs(results.runs) do
    self:count(run)
  end
  return self
end

return merge
