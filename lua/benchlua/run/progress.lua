-- What the user sees while runs go on: how far they are, and each kind of trouble once.

local constraints = require "benchlua.model.constraints"
local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local format = require "benchlua.base.format"
local objective = require "benchlua.model.objective"
local placement_check = require "benchlua.model.placement_check"
local point = require "benchlua.model.point"
local screen = require "benchlua.base.screen"
local status = require "benchlua.model.status"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local progress = {}

local REDRAW, LOG_LINE = 0.1, 30

local MINUTE, HALF_A_DAY = 60, 12 * 3600

local noted = {}

---Whether a message is new. One that differs from an earlier one only in its numbers is not.
local function is_news(name, message)
  local gist = name .. "\0" .. message:gsub("%f[%w]%d%w*", "")
  local known = noted[gist]
  noted[gist] = true
  return not known
end

---Says a run's warnings, and what its collectors had to say.
---@param run benchlua.Run
function progress.tell_warnings(run)
  for _, name in ipairs(tables.keys(run.collectors)) do
    local record = run.collectors[name]
    if record.error and is_news(name, record.error) then
      screen.warn(("collector '%s': %s"):format(name, record.error))
    end
    for _, note in ipairs(record.notes or {}) do
      local line = text.line(("note: %s: %s"):format(name, note))
      if is_news(name, note) then screen.say(screen.wrap(line, "  ")) end
    end
  end
  for _, warning in ipairs(run.warnings) do
    screen.warn(warning)
  end
  local misplaced = run.status == "ok" and placement_check.check(run, { cpus = core.cpus() })
  if misplaced and is_news("placement", "") then screen.warn(misplaced) end
end

---@class benchlua.Progress
---@field private name string
---@field private axes benchlua.Axis[]
---@field private outlook fun(): benchlua.Outlook
---@field private done integer
---@field private done_here integer by this process, since `began`
---@field private began number
---@field private drawn number
---@field private from_collectors string[] the collectors' metrics that the answer needs
---@field private failures table<string, true>
local Progress = {}
Progress.__index = Progress

---"40 s left", or "12 min 5 s left, until 14:32".
local function time_left(seconds)
  local left = format.span(seconds) .. " left"
  if seconds < MINUTE then return left end
  local ends = os.time() + math.ceil(math.min(seconds, 1e9))
  return left .. os.date(seconds < HALF_A_DAY and ", until %H:%M" or ", until %F %H:%M", ends)
end

---Says how far the runs are. Nothing is drawn while one goes on, as that would disturb it.
---@param params benchlua.Params of the run that is about to start
function Progress:begin(params)
  local now, live = core.now(), screen.is_live
  if self.done_here == 0 then self.began = now end
  if screen.quiet or now - self.drawn < (live and REDRAW or LOG_LINE) then return end
  self.drawn = now
  local ahead = self.outlook()
  local line = ("%s: run %d"):format(self.name, self.done + 1)
  if ahead.is_exact or self.done > 0 then -- a guess needs to know how long a run takes
    local total = self.done + math.max(ahead.runs, 1)
    line = ("%s of %s%d"):format(line, ahead.is_exact and "" or "about ", total)
  end
  if self.done_here > 0 then
    local seconds = ahead.seconds or ahead.runs * (now - self.began) / self.done_here
    line = ("%s, %s"):format(line, time_left(math.max(seconds, 1)))
  elseif not live then
    self.drawn = now - LOG_LINE + 1 -- say the time left as soon as it is known
  end
  local label = point.label(params, self.axes)
  line = text.line(label == "" and line or ("%s (%s)"):format(line, label))
  return (live and screen.status or screen.progress)(line)
end

---Shows why a run failed, the first time that its point fails that way.
---@param run benchlua.Run
---@param title string
---@param stderr string the file's path
function Progress:tell_failure(run, title, stderr)
  if not status.has_failed(run) then return end
  local kind = point.key(run.params) .. run.status .. tostring(run.exit_code or run.signal)
  if self.failures[kind] then return end
  self.failures[kind] = true
  local label = text.line(point.label(run.params, self.axes))
  screen.say(("%s%s: %s"):format(title, label == "" and "" or " (" .. label .. ")", run.error))
  for _, line in ipairs(files.tail(stderr, 5)) do
    screen.say("  | " .. line)
  end
end

---A collector's metrics are known only once it has run, so a typo cannot be refused beforehand.
---@private
function Progress:tell_missing_metrics(run)
  for _, name in ipairs(run.status == "ok" and self.from_collectors or {}) do
    local hint = not run.metrics[name] and fault.suggest(name, tables.keys(run.metrics))
    if hint and is_news(name, "") then
      screen.warn(("run %d gave no metric '%s'%s"):format(run.run, name, hint))
    end
  end
end

---@param run benchlua.Run
---@param stderr string
function Progress:finish(run, stderr)
  self.done, self.done_here = self.done + 1, self.done_here + 1
  self:tell_failure(run, "run " .. run.run, stderr)
  progress.tell_warnings(run)
  self:tell_missing_metrics(run)
end

---@param plan benchlua.Plan
---@param outlook fun(): benchlua.Outlook
---@param done integer? runs that an earlier start has done
---@return benchlua.Progress
function progress.new(plan, outlook, done)
  local self = { name = plan.name, axes = plan.axes, outlook = outlook, failures = {} }
  self.done, self.done_here, self.drawn = done or 0, 0, -math.huge
  self.from_collectors = tables.map(
    tables.append({ plan.objective }, constraints.of(plan)),
    function(it) return not (objective.FIELDS[it.name] or plan.metrics[it.name]) and it.name or nil end
  )
  return setmetatable(self, Progress)
end

return progress
