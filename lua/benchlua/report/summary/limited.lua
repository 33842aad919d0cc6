-- The answer's sentences under `at_most` and `at_least`.

local constraints = require "benchlua.model.constraints"
local objective = require "benchlua.model.objective"
local points = require "benchlua.measure.points"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local words = require "benchlua.report.words"

local limited = {}

local function is_broken(reading) return reading.median and not reading.kept end
local function is_absent(reading) return not reading.median end

local function having(case, test)
  return tables.filter(
    case.curve.measured,
    function(measurement) return tables.find(measurement.point.limits or {}, test) end
  )
end

local function breach(reading, runs)
  local function shown(value) return reading.name .. " " .. constraints.show(reading.name, value) end
  if not constraints.holds(reading, reading.median) then return shown(reading.median) end
  if reading.breaches == 0 then
    return ("%s at worst, too near the limit to tell in %d runs"):format(shown(reading.worst), runs)
  end
  local what = constraints.holds(reading, reading.worst) and "no value for " .. reading.name
    or shown(reading.worst) .. " at worst, and past the limit"
  return ("%s in %d of %d runs"):format(what, reading.breaches, runs)
end

---"p99_ms 9.20 ms".
local function breaches(measurement)
  local clauses = tables.map(
    tables.filter(measurement.point.limits, is_broken),
    function(reading) return breach(reading, #measurement.ok_runs) end
  )
  return table.concat(clauses, " and ")
end

local function the_limit(case)
  local all = constraints.of(case.plan)
  return (all[2] and "the limits, " or "the limit, ") .. constraints.text(all)
end

local function result_of(case, measurement)
  local name = case.goal.name == "wall" and "wall time" or case.goal.name
  return ("%s %s"):format(name, words.value(case.goal, measurement.median))
end

---By how many times its worst reading misses.
local function excess(measurement)
  local worst = 0
  for _, reading in ipairs(tables.filter(measurement.point.limits, is_broken)) do
    local miss = reading.breaches > 0 and math.abs(reading.worst - reading.limit) or 0
    worst = math.max(worst, reading.limit == 0 and miss or miss / math.abs(reading.limit))
  end
  return worst
end

local function none_keeps(case, breakers)
  local nearest = breakers[1]
  for _, other in ipairs(breakers) do
    nearest = excess(other) < excess(nearest) and other or nearest
  end
  if not case.curve.measurements[2] then
    return ("It does not keep %s: it has %s."):format(the_limit(case), breaches(nearest))
  end
  return ("No answer: no point keeps %s. The nearest is %s, with %s."):format(
    the_limit(case),
    nearest.name,
    breaches(nearest)
  )
end

local function is_better(case, measurement)
  return objective.loss(case.goal, measurement.per_work.median, case.recommended.per_work.median)
    < 0
end

---What the limit costs: the best of the points that break it.
local function forgone(case, breakers)
  local better = tables.filter(
    breakers,
    function(measurement) return is_better(case, measurement) end
  )
  local top = better[1]
  for _, other in ipairs(better) do
    top = objective.loss(case.goal, other.per_work.median, top.per_work.median) < 0 and other or top
  end
  if not top then
    local count = text.count(#breakers, "point breaks", "points break")
    return breakers[1] and ("%s the limit, with no better result."):format(count)
  end
  local ratio = points.speedup(case.goal, top.per_work, case.recommended.per_work)
  return ("Beyond the limit, %s would give %s%s, with %s."):format(
    top.name,
    result_of(case, top),
    ratio and (" (%.2f× %s)"):format(ratio, words.change(case.goal, false)) or "",
    breaches(top)
  )
end

local function recommendation(case, chosen, opening)
  local clauses = tables.map(
    chosen.point.limits,
    function(reading)
      return ("%s is %s, %s its limit of %s"):format(
        reading.name,
        constraints.show(reading.name, reading.median),
        reading.direction == "at_most" and "within" or "not below",
        constraints.show(reading.name, reading.limit)
      )
    end
  )
  return ("%s: it gives %s, and %s."):format(
    opening,
    result_of(case, chosen),
    table.concat(clauses, "; ")
  )
end

local function unknown(case, lacking)
  local name = assert(tables.find(lacking[1].point.limits, is_absent)).name
  if #lacking == #case.curve.measured then
    local sentence = "No answer: no run gave a value for %s, so its limit cannot be checked."
    return sentence:format(name)
  end
  return ("There was no value for %s with %s%s, which is therefore not recommended."):format(
    name,
    lacking[1].name,
    lacking[2] and " and " .. text.count(#lacking - 1, "other point") or ""
  )
end

---@param case benchlua.Case
---@param opening string? "Use 4 threads", if a point is recommended
---@return string? # in place of the usual verdict, where a limit has ruled out a point
function limited.verdict(case, opening)
  local breakers, lacking, chosen =
    having(case, is_broken), having(case, is_absent), case.recommended
  if not (breakers[1] or lacking[1]) then return nil end
  local sentences = {}
  if chosen then
    sentences[1] = recommendation(case, chosen, opening)
    sentences[2] = forgone(case, breakers)
  elseif tables.find(case.curve.measured, function(it) return it.point.within_limits end) then
    sentences[1] = ("No answer: the points that keep %s, failed in most runs."):format(
      the_limit(case)
    )
  elseif breakers[1] then
    sentences[1] = none_keeps(case, breakers)
  end
  sentences[#sentences + 1] = lacking[1] and unknown(case, lacking)
  return table.concat(sentences, " ")
end

---@param case benchlua.Case
---@return string? # to follow the usual verdict, where no point was ruled out
function limited.all_keep(case)
  if not (case.recommended and case.recommended.point.limits) then return nil end
  local function is_outside(it) return it.point.within_limits == false end
  local are_all = case.curve.measured[2] and not tables.find(case.curve.measurements, is_outside)
  return ("%s keeps %s."):format(are_all and "Every point" or "It", the_limit(case))
end

---@param case benchlua.Case
---@return string? # a caveat, if more runs may put a point that matters on the limit's other side
function limited.doubt(case)
  local chosen = case.recommended
  for _, measurement in ipairs(case.curve.measured) do
    local readings = measurement.point.limits or {}
    local open = tables.find(readings, function(reading) return reading.in_doubt end)
    local is_out = tables.find(readings, function(it) return not (it.kept or it.in_doubt) end)
    local matters = not chosen
      or measurement == chosen
      or not measurement.point.within_limits
        and not objective.as_good(case.goal, chosen.per_work.median, measurement.per_work.median)
    if open and not is_out and matters then
      return ("Too close to tell: with %s, %s may be on either side of its limit. More runs may settle it."):format(
        measurement.name,
        open.name
      )
    end
  end
end

return limited
