-- Gathers the runs that tasks have written to their own files into the ordinary runs.jsonl.

local core = require "benchlua.core"
local files = require "benchlua.base.files"
local fixed = require "benchlua.strategy.fixed"
local folder = require "benchlua.store.folder"
local grid = require "benchlua.model.grid"
local progress = require "benchlua.run.progress"
local reader = require "benchlua.store.reader"
local stored_metrics = require "benchlua.run.metrics.stored"
local tables = require "benchlua.base.tables"

local merge = {}

---@class benchlua.Merge
---@field done integer runs measured
---@field total integer
---@field private results benchlua.Results
---@field private metrics benchlua.Metrics
---@field private journal benchlua.Journal
---@field private progress benchlua.Progress
---@field private points integer in a round
---@field private numbers table<integer, true>
---@field private run_keys table<string, true>
---@field private counts table<integer, integer> by round
---@field private sizes table<string, integer> of the tasks' files when last read
local Merge = {}
Merge.__index = Merge

---@private
function Merge:count(run)
  self.numbers[run.run] = true
  if run.status == "interrupted" then return end
  self.run_keys[fixed.key(run)] = true
  self.counts[run.round], self.done = (self.counts[run.round] or 0) + 1, self.done + 1
end

---@private
function Merge:lacks(round) return (self.counts[round] or 0) < self.points end

---The runs are to be judged against a compute node, not the one that submitted them.
---@private
function Merge:adopt_machine(task_dir)
  local experiment = self.results.experiment
  experiment.machine = reader.json(task_dir .. "/machine.json") or experiment.machine
  folder.write_json(self.results.dir, "experiment.json", experiment, true)
end

---@private
function Merge:take(run, task_dir)
  if self.numbers[run.run] or self.run_keys[fixed.key(run)] then return end
  if not next(self.numbers) then self:adopt_machine(task_dir) end
  stored_metrics.admit(self.metrics, run, self.results.dir)
  self.journal:append(run)
  self:count(run)
  local stderr = ("%s/%s/stderr"):format(self.results.dir, run.dir)
  self.progress:tell_failure(run, "run " .. run.run, stderr)
end

---NFS caches sizes and missing names for up to a minute. Opening a folder or a file renews them.
local function present_size(dir)
  if not tables.set(files.list(dir))["runs.jsonl"] then return nil end
  local file <close> = core.open(dir .. "/runs.jsonl", "r")
  return file and file:seek "end"
end

---Takes in what is new. A line that a task is just writing waits for the next time.
function Merge:gather()
  local tasks = self.results.dir .. "/tasks"
  for _, name in ipairs(files.list(tasks)) do
    local dir, round = tasks .. "/" .. name, math.tointeger(name)
    local size = round and self:lacks(round) and present_size(dir)
    if size and size ~= self.sizes[name] then
      self.sizes[name] = size
      reader.each_run(dir .. "/runs.jsonl", function(run) self:take(run, dir) end)
    end
  end
end

---@return integer[] # the rounds that lack a run
function Merge:missing()
  local rounds = {}
  for round = 1, self.results.experiment.plan.runs do
    rounds[#rounds + 1] = self:lacks(round) and round or nil
  end
  return rounds
end

---@param plan benchlua.Plan
---@param results benchlua.Results
---@param journal benchlua.Journal
---@return benchlua.Merge
function merge.new(plan, results, journal)
  local points = #grid.points(results.experiment.plan)
  local self =
    { results = results, journal = journal, points = points, total = points * plan.runs, done = 0 }
  self.metrics = plan.metrics
  self.numbers, self.run_keys, self.counts, self.sizes = {}, {}, {}, {}
  self.progress = progress.new(
    plan,
    function() return { runs = self.total - self.done, is_exact = true } end
  )
  setmetatable(self, Merge)
  for _, run in ipairs(results.runs) do
    self:count(run)
  end
  return self
end

return merge
