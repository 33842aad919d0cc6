-- What a tuning's gain does not show: that no result was compared, or what else the setting does.

local format = require "benchlua.base.format"
local knobs = require "benchlua.model.knobs"
local stats = require "benchlua.base.stats"
local status = require "benchlua.model.status"
local tables = require "benchlua.base.tables"

local side_effects = {}

---Memory is worth a sentence from this many times the baseline's.
local MUCH_MORE = 1.5

local VARIES = "The output was not checked, as it differs between runs of your baseline. "
  .. "--ignore-lines can leave out the lines that vary."

local SILENT = "The output was not checked, as the command prints nothing. "
  .. "--same-output=FILE compares a file that it writes."

---@param baseline benchlua.Measurement
---@param results benchlua.Results
---@return string?
function side_effects.unchecked(baseline, results)
  local compared, first = results.experiment.plan.same_output, baseline.ok_runs[1]
  if not (compared and first) then return nil end
  local function went_on_unchecked(run) return run.unchecked and status.is_done(run) end
  return tables.find(results.runs, went_on_unchecked) and VARIES
    or not compared.file and first.printed == 0 and SILENT
    or nil
end

local function memory(baseline, winner)
  local before, after =
    stats.median_of(baseline.ok_runs, "max_rss"), stats.median_of(winner.ok_runs, "max_rss")
  if not (before and after) or after < MUCH_MORE * before then return nil end
  return ("It takes more memory: %s at the peak, and not %s."):format(
    format.bytes(after),
    format.bytes(before)
  )
end

---@param baseline benchlua.Measurement
---@param winner benchlua.Measurement
---@return string[]
function side_effects.of(baseline, winner)
  local before, after = baseline.ok_runs[1].env or {}, winner.ok_runs[1].env or {}
  local function has_changed(variable) return after[variable] ~= before[variable] end
  local function caveat(knob)
    return tables.find(tables.keys(knob.sets), has_changed) and knob.caveat
  end
  local caveats = tables.unique(tables.map(knobs.ALL, caveat))
  return tables.append({ memory(baseline, winner) }, caveats)
end

return side_effects
