-- The field `progress` of an experiment, and what a run records of a long job's progress.

local fault = require "benchlua.base.fault"
local tables = require "benchlua.base.tables"
local values = require "benchlua.base.values"

local progress = {}

---@class benchlua.ProgressField
---@field pattern string
---@field file string? with {axis} in it
---@field total number?
---@field skip number? seconds, as is `measure`
---@field measure number?

---What a run keeps beside its metrics. Times are seconds since its start.
---@class benchlua.ProgressRecord
---@field from number? the measured window, if there is a rate
---@field to number?
---@field period number?
---@field unsteady boolean?
---@field projected_ci benchlua.Interval?
---@field stopped boolean? by benchlua, and not by itself
---@field unmatched boolean? the pattern is wrong, as far as any run has shown
---@field uncounted string? why there was no count when its time ran out, if no run has had one

---The later part of a run that its account covers. Its files are in the run's folder `window`.
---@class benchlua.WindowRecord
---@field from number seconds since the run's start
---@field wall number
---@field user number
---@field sys number
---@field minor_faults integer
---@field major_faults integer
---@field metrics table<string, number>
---@field collectors table<string, benchlua.CollectorRecord>

progress.RATE, progress.STARTUP = "progress.rate", "progress.startup"
progress.PROJECTED = "progress.projected"

local function total(value)
  local units = tonumber(value)
  if not (units and units > 0 and units < math.huge) then
    values.refuse("the units of the whole job, such as 4000000", value)
  end
  return units
end

---@type table<string, benchlua.Checker>
progress.KEYS = {
  pattern = values.pattern,
  file = values.text,
  total = total,
  skip = values.duration,
  measure = values.interval,
}

---@param given any
---@return benchlua.ProgressField
function progress.field(given)
  local checked =
    values.fields(type(given) == "table" and given or { pattern = given }, progress.KEYS)
  if not checked.pattern then fault.raise "it needs a `pattern`" end
  return checked
end

---@param wanted benchlua.ProgressField?
---@return string[] # the names of the metrics that it gives
function progress.metrics(wanted)
  return wanted and { progress.RATE, progress.STARTUP, wanted.total and progress.PROJECTED } or {}
end

local NOUNS = tables.set_of [[block cycle epoch event file frame generation item iteration record
  row sample step sweep task timestep]]

---@param wanted benchlua.ProgressField
---@return string # "steps", if the pattern names what it counts
function progress.noun(wanted)
  for word in wanted.pattern:gsub("%%.", " "):lower():gmatch "%a+" do
    local noun = word:gsub("s$", "")
    if NOUNS[noun] then return noun .. "s" end
  end
  return "units"
end

---A run as evidence of where the time goes: its later window, if it has one.
---@type fun(run: benchlua.Run): any the same kind of run
progress.evidence = tables.memo(function(run)
  if not run.window then return run end
  local part = tables.merge(run, run.window, { dir = run.dir and run.dir .. "/window" })
  part.waits, part.preemptions = nil, nil -- these are known only for the whole run
  part.metrics = tables.merge(run.metrics, run.window.metrics)
  return part
end)

return progress
