-- A run's metrics, from patterns on its output or functions of it.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local metric = require "benchlua.model.metric"
local pick = require "benchlua.run.metrics.pick"
local printed_units = require "benchlua.base.printed_units"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local metrics = {}

---Units within this ratio count as the same, because Linux prints KiB as kB.
local SAME_PREFIX = 1.1

local function shown(unit) return unit == "" and "no unit" or unit end

---Raises an error for output whose meaning only the user can decide.
---@param needs "pick"|"unit"
local function ambiguous(needs, cause, advice)
  error({ needs = needs, cause = cause, advice = advice }, 0)
end

local WAYS_ON = {
  pick = "To go on: benchlua resume %s --pick last",
  unit = "To judge them, add that limit to `benchlua report %s`. For more runs, start again with it.",
}

local function refuse_limit(name, own, other)
  local cause = "it is printed in %s and in %s, and its limit has no unit"
  local advice = 'Give the limit a unit, as in `--at-most %s=5%s`, or in a script "5%s".'
  ambiguous("unit", cause:format(shown(own), shown(other)), advice:format(name, own, own))
end

---Converts a reading to the unit that the metric's name states, such as the ms of `p99_ms`.
local function in_named_unit(name, wanted, found)
  -- The suffix `_rss` names no unit. It stands for bytes only if the metric has a limit.
  local named = (wanted.limit_unit or not name:find "_rss$") and metric.named_unit(name)
  if not named or found.unit == "" then return nil end
  local unit = named .. (found.unit:match "/.*" or "") -- ns/op is a time, and MB/s a size
  local ratio = printed_units.convert(1, found.unit, unit)
  if not ratio then return nil end
  if math.max(ratio, 1 / ratio) < SAME_PREFIX then return found.value, found.unit end
  return printed_units.convert(found.value, found.unit, unit), unit
end

---Stores a reading in the unit of the metric's other values. The first value sets that unit.
---@param run benchlua.Run
---@param name string
---@param wanted benchlua.PatternMetric
---@param found benchlua.Reading
function metrics.record(run, name, wanted, found)
  local value, unit = in_named_unit(name, wanted, found)
  if not value then
    local stated = wanted.limit_unit ~= "" and wanted.limit_unit or nil
    if not (stated or wanted.unit) and found.value ~= 0 then
      wanted.unit = wanted.agree and wanted.agree(found.unit) or found.unit
    end
    unit = stated or wanted.unit or found.unit
    value = printed_units.convert(found.value, found.unit, unit, stated ~= nil)
    if not value then
      local other = stated and "its limit" or "an earlier value"
      fault.raise("it has %s, and %s has %s", shown(found.unit), other, shown(unit))
    end
    if value ~= found.value and not stated then
      if wanted.limit_unit and unit ~= "" then refuse_limit(name, unit, found.unit) end
      local note = "the metric '%s' is printed in several units, and its values are all given %s"
      table.insert(run.warnings, note:format(name, unit == "" and "with none" or "in " .. unit))
    end
  end
  run.metrics[name] = value
  if unit ~= "" then run.units = tables.merge(run.units or {}, { [name] = unit }) end
end

local function from_pattern(run, name, wanted, paths)
  local found, lines = pick.from(wanted, paths, (metric.named_unit(name) or ""):find "b" ~= nil)
  if found and found.value - found.value ~= 0 then fault.raise "it is not finite" end
  if found then return metrics.record(run, name, wanted, found) end
  local advice = "%s\nMake the pattern more exact, or say which match counts: `--pick last`, or in a script\n"
    .. '`{ pattern = %s, pick = "last" }`. The picks are %s.'
  ambiguous(
    "pick",
    "its pattern matches different numbers",
    advice:format(lines, text.lua(wanted.pattern), table.concat(metric.PICKS, ", "))
  )
end

---A run as a script's function gets it. `stdout` and `stderr` are read only if it asks for them.
---@param run table
---@param dir string absolute
---@param paths {stdout: string, stderr: string}
---@return table
function metrics.view(run, dir, paths)
  return setmetatable(tables.merge(run, { dir = dir }), {
    __index = function(_, key) return paths[key] and files.read_stored(paths[key], math.huge) end,
  })
end

local function from_function(run, name, action, paths, dir)
  local ok, value = core.pcall(1, action, metrics.view(run, dir, paths))
  fault.check(ok, value)
  value = tonumber(value) or fault.raise("the function returned %s", fault.show(value))
  if value - value ~= 0 then fault.raise "it is not finite" end
  run.metrics[name] = value
end

---Calls `read`. If that raises, the metric is left out, with a warning.
---@param run benchlua.Run
---@param name string
---@param read fun(run: benchlua.Run, name: string, ...)
function metrics.attempt(run, name, read, ...)
  run.metrics[name] = nil
  local ok, problem = pcall(read, run, name, ...)
  if ok then return end
  if type(problem) == "table" and problem.advice then
    run.ambiguous, problem = tables.merge(run.ambiguous or {}, { [name] = problem }), problem.cause
  end
  table.insert(run.warnings, ("no metric '%s': %s"):format(name, problem))
end

---Adds to `run.metrics`. Functions come last, so that they can use the others.
---@param wanted benchlua.Metrics
---@param run benchlua.Run
---@param dir string
---@param paths {stdout: string, stderr: string}
function metrics.extract(wanted, run, dir, paths)
  for _, kind in ipairs { "table", "function" } do
    for _, name in ipairs(tables.keys(wanted)) do
      if type(wanted[name]) == kind then
        local read = kind == "table" and from_pattern or from_function
        metrics.attempt(run, name, read, wanted[name], paths, dir)
      end
    end
  end
end

local single_units = {}

---Makes separate calls of `run_test` use the same unit for a metric with the same name and pattern.
---@param wanted benchlua.Metrics
function metrics.join_single_runs(wanted)
  for name, each in pairs(metric.patterns(wanted)) do
    local key = name .. "=" .. each.pattern
    function each.agree(unit)
      local known = single_units[key]
      single_units[key] = known and printed_units.convert(1, unit, known) and known or unit
      return single_units[key]
    end
  end
end

---Raises if one of the runs has a metric that is ambiguous.
---@param runs benchlua.Run[]
---@param dir string? the results folder as it is to be shown, if it can be resumed
function metrics.check_sure(runs, dir)
  local run = tables.find(runs, function(each) return each.status == "ok" and each.ambiguous end)
  if not run then return end
  local name = tables.keys(run.ambiguous)[1]
  local found = run.ambiguous[name]
  local message = ("the metric '%s' is ambiguous in run %d: %s.\n%s"):format(
    name,
    run.run,
    found.cause,
    found.advice
  )
  if dir then
    local way_on = WAYS_ON[found.needs]:format(text.shell_word(dir))
    message = message .. "\nThe runs so far are kept. " .. way_on
  end
  fault.raise(text.block(message))
end

return metrics
