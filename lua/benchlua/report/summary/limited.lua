-- The answer's sentences under `at_most` and `at_least`.

local constraints = require "benchlua.model.constraints"
local forgone = require "benchlua.measure.forgone"
local points = require "benchlua.measure.points"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local words = require "benchlua.report.words"

local limited = {}

local function is_broken(reading) return reading.median and not reading.kept end
local function is_absent(reading) return not reading.median end

local function having(choice, test)
  return tables.filter(
    choice.curve.measured,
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

local function the_limit(choice)
  local all = constraints.of(choice.plan)
  return (all[2] and "the limits, " or "the limit, ") .. constraints.text(all)
end

local function result_of(choice, measurement)
  return ("%s %s"):format(
    words.objective(choice.goal),
    words.value(choice.goal, measurement.median)
  )
end

local function none_keeps(choice, breakers)
  local nearest = forgone.nearest(breakers)
  if not choice.curve.measurements[2] then
    return ("It does not keep %s: it has %s."):format(the_limit(choice), breaches(nearest))
  end
  return ("No answer: no point keeps %s. The nearest is %s, with %s."):format(
    the_limit(choice),
    nearest.name,
    breaches(nearest)
  )
end

local function cost_of_limit(choice, breakers)
  local top = forgone.by_limit(choice, breakers)
  if not top then
    local count = text.count(#breakers, "point breaks", "points break")
    return breakers[1] and ("%s the limit, with no better result."):format(count)
  end
  local ratio = points.speedup(choice.goal, top.per_work, choice.recommended.per_work)
  return ("Beyond the limit, %s would give %s%s, with %s."):format(
    top.name,
    result_of(choice, top),
    ratio and (" (%.2f× %s)"):format(ratio, words.change(choice.goal, false)) or "",
    breaches(top)
  )
end

local function recommendation(choice, chosen, opening)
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
    result_of(choice, chosen),
    table.concat(clauses, "; ")
  )
end

local function unknown(choice, lacking)
  local name = assert(tables.find(lacking[1].point.limits, is_absent)).name
  if #lacking == #choice.curve.measured then
    local sentence = "No answer: no run gave a value for %s, so its limit cannot be checked."
    return sentence:format(name)
  end
  return ("There was no value for %s with %s%s, which is therefore not recommended."):format(
    name,
    lacking[1].name,
    lacking[2] and " and " .. text.count(#lacking - 1, "other point") or ""
  )
end

---@param choice benchlua.Choice
---@param opening string? "Use 4 threads", if a point is recommended
---@return string? # in place of the usual verdict, where a limit has ruled out a point
function limited.verdict(choice, opening)
  local breakers, lacking, chosen =
    having(choice, is_broken), having(choice, is_absent), choice.recommended
  if not (breakers[1] or lacking[1]) then return nil end
  local sentences = {}
  if chosen then
    sentences[1] = recommendation(choice, chosen, opening)
    sentences[2] = cost_of_limit(choice, breakers)
  elseif tables.find(choice.curve.measured, function(it) return it.point.within_limits end) then
    sentences[1] = ("No answer: the points that keep %s, failed in most runs."):format(
      the_limit(choice)
    )
  elseif breakers[1] then
    sentences[1] = none_keeps(choice, breakers)
  end
  sentences[#sentences + 1] = lacking[1] and unknown(choice, lacking)
  return table.concat(sentences, " ")
end

---@param choice benchlua.Choice
---@return string? # to follow the usual verdict, where no point was ruled out
function limited.all_keep(choice)
  if not (choice.recommended and choice.recommended.point.limits) then return nil end
  local function is_outside(it) return it.point.within_limits == false end
  local are_all = choice.curve.measured[2]
    and not tables.find(choice.curve.measurements, is_outside)
  return ("%s keeps %s."):format(are_all and "Every point" or "It", the_limit(choice))
end

return limited
