-- Tells the user what goes wrong while runs go on, and each kind of trouble only once.

local constraints = require "benchlua.model.constraints"
local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local objective = require "benchlua.model.objective"
local placement_check = require "benchlua.model.placement_check"
local point = require "benchlua.model.point"
local screen = require "benchlua.base.screen"
local status = require "benchlua.model.status"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local trouble = {}

---These run by default, and their notes would say in every experiment what this machine lacks.
---The page has them beside the charts.
local TELLS_OF_THE_MACHINE = tables.set_of "cpu disk pressure"

local noted = {}

---Whether a message is new. Messages that differ only in their numbers count as the same.
local function is_news(name, message)
  local gist = name .. "\0" .. message:gsub("%f[%w]%d%w*", "")
  local known = noted[gist]
  noted[gist] = true
  return not known
end

---Prints a run's warnings, and the errors and notes of its collectors.
---@param run benchlua.Run
function trouble.tell_warnings(run)
  for _, name in ipairs(tables.keys(run.collectors)) do
    local record = run.collectors[name]
    if record.error and is_news(name, record.error) then
      screen.warn(("collector '%s': %s"):format(name, record.error))
    end
    local is_clutter = TELLS_OF_THE_MACHINE[name:match "[^/]*$"] and not screen.verbose
    for _, note in ipairs(not is_clutter and record.notes or {}) do
      if is_news(name, note) then screen.note(("%s: %s"):format(name, note)) end
    end
  end
  for _, warning in ipairs(run.warnings) do
    screen.warn(warning)
  end
  local misplaced = run.status == "ok" and placement_check.check(run, { cpus = core.cpus() })
  if misplaced and is_news("placement", "") then screen.warn(misplaced) end
end

---@class benchlua.Trouble
---@field package axes benchlua.Axis[]
---@field package from_collectors string[] the collectors' metrics that the answer needs
---@field package failures table<string, true>
local Trouble = {}
Trouble.__index = Trouble

---Shows why a run failed, the first time that its point fails that way. A tuning has too many
---points for that, so there each kind of failure is shown once.
---@param run benchlua.Run
---@param title string
---@param dir string its folder
function Trouble:tell_failure(run, title, dir)
  if not status.has_failed(run) then return end
  local who = run.stage and run.stage ~= "baseline" and "a trial" or point.key(run.params)
  local kind = who .. run.status .. tostring(run.exit_code or run.signal)
  if run.ruled_out == "build" then kind = run.error or kind end -- other points share the build
  if self.failures[kind] then return end
  self.failures[kind] = true
  local label = text.line(point.label(run.params, self.axes))
  screen.say(("%s%s: %s"):format(title, label == "" and "" or " (" .. label .. ")", run.error))
  for _, line in ipairs(run.ruled_out and {} or files.tail(dir .. "/stderr", 5)) do
    screen.say("  | " .. line)
  end
end

---A collector's metrics are known only once it has run, so a typo cannot be refused beforehand.
---@private
function Trouble:tell_missing_metrics(run)
  for _, name in ipairs(run.status == "ok" and self.from_collectors or {}) do
    local hint = not (run.metrics[name] or run.progress and name:find "^progress%.")
      and fault.suggest(name, tables.keys(run.metrics))
    if hint and is_news(name, "") then
      screen.warn(("run %d gave no metric '%s'%s"):format(run.run, name, hint))
    end
  end
end

---@param run benchlua.Run a timed one
---@param dir string its folder
function Trouble:tell(run, dir)
  self:tell_failure(run, "run " .. run.run, dir)
  trouble.tell_warnings(run)
  self:tell_missing_metrics(run)
end

---@param plan benchlua.Plan
---@return benchlua.Trouble
function trouble.new(plan)
  local self = { axes = plan.axes, failures = {} }
  local needed = tables.append({ plan.objective }, constraints.of(plan))
  self.from_collectors = tables.map(needed, function(it)
    if not (objective.FIELDS[it.name] or plan.metrics[it.name]) then return it.name end
  end)
  return setmetatable(self, Trouble)
end

return trouble
