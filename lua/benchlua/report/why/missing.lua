-- What an explanation lacks, and how to get it.

local causes = require "benchlua.diagnose.causes"
local clauses = require "benchlua.report.why.clauses"
local extra = require "benchlua.diagnose.extra"
local format = require "benchlua.base.format"
local runtimes = require "benchlua.model.runtimes"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local missing = {}

local NO_STACKS = "No stacks were sampled. `benchlua explain DIR` does that, and names the code."

local UNNAMED_JIT = "The code that was compiled at run time has no names. benchlua reads them from "
  .. "/tmp/perf-PID.map, if the compiler can write that file."

local NO_SYMBOLS = "%s has no symbols, so its functions are shown by their offsets. Install its debug "
  .. "symbols or build it with -g, and `benchlua explain DIR` will name them."

local NO_LINES = "%s has no line numbers: build it with -g to get the line."

local function of_extra_runs(diagnosis)
  local runs, problem = diagnosis.runs, diagnosis.problem or (diagnosis.baseline or {}).problem
  local disturbed = tables.find(runs, extra.is_disturbed)
  if disturbed then
    local is_mended = runs[#runs].status == "ok" and not extra.is_disturbed(runs[#runs])
    return ("Sampling disturbed the run in explain/%s, so it is no evidence. %s"):format(
      disturbed.dir,
      is_mended and "A plain run followed, so the files that stay are whole."
        or "The files that it wrote may not be whole."
    )
  end
  if problem then return text.sentence(problem) end
  local failed = tables.find(runs, function(run) return run.status ~= "ok" end)
  return failed
    and ("An extra run failed (%s); see explain/%s."):format(
      failed.error or failed.status,
      failed.dir
    )
end

local function without_stacks(diagnosis)
  local was_tried = diagnosis.runs[1] and (diagnosis.baseline or diagnosis).sampled[1]
  -- Stacks show where MPI starts and ends, but no other bounds of a timer.
  local is_in_vain = (diagnosis.finding.obstacle or {}).is_untimed
    and not (diagnosis.sheet or {}).mpirun
  return not (was_tried or is_in_vain or diagnosis.measurement.ok_runs[1].launcher) and NO_STACKS
    or nil
end

local function unlike(diagnosis)
  local account, cause = diagnosis.account, diagnosis.finding.cause
  local unsteadiness = account.controls and account.controls.unsteadiness
  if unsteadiness and (cause == "unknown" or cause == "inflation") then
    return ("The work took %.2f× the CPU time, but equal runs differed by %s, %s."):format(
      account.slowdown,
      format.percent(unsteadiness),
      "so this machine is too unsteady to tell why"
    )
  end
  if not extra.is_alike(diagnosis.sampled[1], diagnosis.measurement) then
    return ("The sampled run took %s and a timed one %s, so the stacks may not show the same thing."):format(
      format.time(diagnosis.sampled[1].wall),
      format.time(stats.median_of(diagnosis.measurement.ok_runs, "wall") or 0)
    )
  end
end

---The interpreter, if the place only stands for the code that it runs.
local function hiding(place)
  return tables.find(runtimes, function(it) return it.profiler and it.name == place.library end)
end

local function with_stacks(diagnosis, first)
  local account, cause = diagnosis.account, diagnosis.finding.cause
  if first and first.name == "[jit]" then return UNNAMED_JIT end
  if cause == "inflation" then
    return account.sheet.nodes
        and "The reason is not known, because control runs cannot put a load on the nodes."
      or "The reason is not known yet. `benchlua explain DIR` looks for it, if there is a CPU to spare."
  end
  -- No code is to blame for CPUs that are withheld, so its lines would not help.
  if not first or causes[cause].withholds then return nil end
  if first.file or hiding(first) or (first.library or "["):find "^%[" then return nil end
  if not clauses.is_nameless(first) then return NO_LINES:format(first.library) end
  return not first.caller and NO_SYMBOLS:format(first.library) or nil
end

local function hidden(first)
  local runtime = first and hiding(first)
  return runtime
    and ("benchlua cannot see into %s, so it does not know which of your functions this is. Try %s."):format(
      runtime.name,
      runtime.profiler
    )
end

local function held_back(diagnosis)
  local share = diagnosis.baseline and diagnosis.account.held_back
  return share
    and ("Other load or a quota took %s of the time of %s, so speedups over it may not hold on a free machine."):format(
      format.percent(share),
      diagnosis.baseline.measurement.name
    )
end

---@param diagnosis benchlua.Diagnosis
---@param where benchlua.Place[]
---@return string?
---@return true? # if that may make the answer wrong, or tells of harm
function missing.of(diagnosis, where)
  local sheet, load, mishap =
    diagnosis.finding.sheet, held_back(diagnosis), of_extra_runs(diagnosis)
  local has_stacks = sheet and sheet.profiles
  local doubt = mishap or has_stacks and unlike(diagnosis) or nil
  local lack = doubt or (has_stacks and with_stacks or without_stacks)(diagnosis, where[1])
  local said = tables.chain({ load }, { hidden(where[1]) }, { lack })
  return said[1] and table.concat(said, " "), (load or doubt) and true or nil
end

return missing
