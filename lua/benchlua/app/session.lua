-- One execution of a script. It plans each `bench.experiment`, and runs it in a new or a stored
-- folder.

local core = require "benchlua.core"
local experiment = require "benchlua.app.experiment"
local fault = require "benchlua.base.fault"
local interrupts = require "benchlua.base.interrupts"
local origin = require "benchlua.store.origin"
local planning = require "benchlua.plan"
local privacy = require "benchlua.run.privacy"
local reader = require "benchlua.store.reader"
local screen = require "benchlua.base.screen"
local status = require "benchlua.model.status"
local stored_metrics = require "benchlua.run.metrics.stored"
local stored_plan = require "benchlua.plan.stored"
local tables = require "benchlua.base.tables"

---@class benchlua.RunningScript : benchlua.Script
---@field name string as the user typed it
---@field folder string
---@field source string
---@field is_generated boolean? benchlua wrote it, so its line numbers would only confuse

---A command such as `resume` or `explain` runs the script again for one of its stored folders. With
---no `action`, the script's experiments are resumed.
---@class benchlua.Visit : benchlua.Resumption
---@field experiment benchlua.Experiment
---@field source string? of the script, in place of what its file holds now
---@field action (fun(plan: benchlua.Plan, visit: benchlua.Visit): integer)? gives the exit status

---Only the public interface holds the session. Other modules get just the parts that they need.
---@class benchlua.Session
---@field script benchlua.RunningScript
---@field overrides benchlua.Overrides
---@field platform benchlua.Platform
---@field outlet benchlua.Outlet
---@field visit benchlua.Visit?
---@field is_dry_run boolean?
---@field experiments integer how many the script has begun
---@field has_counted_cpus boolean? the script has called bench.cpus
---@field has_failed boolean?
---@field is_undecided boolean? a comparison of revisions could not tell
local Session = {}
Session.__index = Session

---@return benchlua.Resumption? # if the script's experiment of that number has a folder already
local function resumption_of(visit, index)
  if not visit or index == visit.experiment.script.index then return visit end
  local dir = origin.find(visit, index)
  return dir and { dir = dir, allows_rebuilt = visit.allows_rebuilt }
end

---Whether the text has the name as a table's key, or as a placeholder.
local function names_axis(source, name)
  local key = "%f[%w_-]" .. name:gsub("%-", "%%-") .. "[\"']?%]?%s*="
  return source:find(key) or source:find("{" .. name .. "}", 1, true)
end

---A misspelled AXIS=… on the command line is an error, so that it does not cost a whole experiment.
---It is only a warning if the axis may belong to another experiment of the script.
local function check_overridden(plan, axes)
  for _, name in ipairs(tables.keys(axes)) do
    local hint = plan.sweep[name] == nil and fault.suggest(name, tables.keys(plan.sweep))
    if hint and plan.script.index == 1 and not names_axis(plan.script.source, name) then
      fault.raise("%s=…: there is no such axis%s", name, hint)
    elseif hint then
      local warning = "%s has no axis '%s' to override%s"
      table.insert(plan.warnings, warning:format(plan.name, name, hint))
    end
  end
end

---Checks all of the next experiment before anything runs.
---@param given table
---@return benchlua.Plan
function Session:plan(given)
  local platform = self.platform
  local script = tables.merge(self.script, { index = self.experiments + 1 })
  local overrides, old = tables.merge(self.overrides), resumption_of(self.visit, script.index)
  if old then
    local stored = reader.experiment(old.dir)
    -- The script does not know of points that were added later. And on a job's machine, a script
    -- that counts the CPUs would give other points.
    local uses_stored_points = old.additions or stored.extensions or platform.rounds_are_jobs
    overrides.stored = uses_stored_points and stored.plan or nil
    overrides.additions = old.additions
  end
  local plan = planning.make(given, script, platform, overrides)
  check_overridden(plan, overrides.axes)
  if platform.jobs and not self.visit then
    platform.jobs.check(plan, self.is_dry_run, self.has_counted_cpus)
  end
  return plan
end

local function preview(plan)
  screen.print(require("benchlua.plan.preview").render(plan))
  local nothing = { points = {}, scaling = {}, choice = {}, answers = {}, warnings = {}, runs = {} }
  return tables.merge(nothing, { name = plan.name, objective = plan.objective })
end

---Carries out the visit's action, and exits. The script's earlier experiments only return their
---stored results.
local function act(plan, visit, outlet)
  local old = resumption_of(visit, plan.script.index)
  if old ~= visit then return experiment.returned(reader.open(fault.check(old).dir)) end
  origin.adopt_plan(visit.experiment, stored_plan(plan))
  -- The program may have been rebuilt with symbols for `explain`, and a batch job cannot ask the
  -- user.
  experiment.attach(plan, visit.dir, { may_mix = true })
  if next(plan.metrics) then stored_metrics.follow(plan, reader.open(visit.dir)) end
  local code = visit.action(plan, visit)
  if outlet.close then outlet.close() end
  core.exit(interrupts.signal() and 128 + interrupts.signal() or code)
end

---Whether the exit status is 1. In a tuning, failed trials are normal as long as there is an
---answer.
local function is_failure(returned)
  if returned.change then return returned.change.status == 1 end
  local function has_no_answer(answer) return not answer.point end
  if returned.tune and returned.ended then
    return tables.find(returned.answers, has_no_answer) ~= nil
  end
  return not returned.ended
    or not tables.find(returned.runs, status.is_whole)
    or tables.find(returned.runs, status.has_failed) ~= nil
end

---@param plan benchlua.Plan
---@return benchlua.Returned
function Session:run(plan)
  self.experiments = plan.script.index
  privacy.begin(plan)
  for _, warning in ipairs(plan.warnings) do
    screen.warn(warning)
  end
  for _, note in ipairs(tables.chain(plan.left_out or {}, plan.notes or {})) do
    screen.note(note)
  end
  if self.is_dry_run then return preview(plan) end
  local visit = self.visit
  if visit and visit.action then return interrupts.deferred(act, plan, visit, self.outlet) end
  local old = resumption_of(visit, plan.script.index)
  local returned = interrupts.deferred(experiment.run, plan, self.platform, self.outlet, old)
  self.has_failed = self.has_failed or is_failure(returned)
  self.is_undecided = self.is_undecided or returned.change and returned.change.status == 2
  return returned
end

---@param parts table the fields of a session, up to `is_dry_run`
---@return benchlua.Session
function Session.new(parts) return setmetatable(tables.merge(parts, { experiments = 0 }), Session) end

return Session
