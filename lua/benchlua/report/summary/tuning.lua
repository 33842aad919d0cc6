-- The answer of a tuning under one combination of the conditions: its figures and its sentences.

local choices = require "benchlua.report.summary.choice"
local constraints = require "benchlua.model.constraints"
local early_end = require "benchlua.report.summary.early_end"
local exclusions = require "benchlua.report.summary.exclusions"
local format = require "benchlua.base.format"
local grid = require "benchlua.model.grid"
local json = require "benchlua.base.json"
local objective = require "benchlua.model.objective"
local problems = require "benchlua.report.summary.problems"
local side_effects = require "benchlua.report.summary.side_effects"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local tuning = require "benchlua.measure.tuning"
local words = require "benchlua.report.words"

local summary = {}

---A sentence spells out a setting of up to so many characters.
local LONGEST_SETTING = 70

local function brief(label) return #label <= LONGEST_SETTING and label or nil end

local function setting(plan, params) return brief(tuning.label(plan, params)) end

---"1.62× (1.55 to 1.70) faster than your baseline, in 10 fresh pairs"
local function comparison(goal, found)
  local is_worse = found.lead < 0
  local function shown(value)
    if not found.gain then return words.value(goal, is_worse and -value or value) end
    return words.ratio(is_worse and 1 / value or value)
  end
  local ends = tables.map(found.gain_ci or found.difference_ci, shown)
  local change = words.change(goal, is_worse)
  if change ~= "faster" and change ~= "slower" or not found.gain then
    change = ("%s %s"):format(
      (goal.direction == "maximize") ~= is_worse and "higher" or "lower",
      goal.name
    )
  end
  return ("%s%s (%s to %s) %s than your baseline, in %d fresh pairs"):format(
    shown(found.gain or found.difference),
    found.gain and "×" or "",
    ends[is_worse and 2 or 1],
    ends[is_worse and 1 or 2],
    change,
    found.pairs
  )
end

local function gain_headline(verdict)
  local plan, params = verdict.plan, verdict.tested.params
  local named = setting(plan, params)
  local advice = named and "Use " .. named
    or "Change " .. text.count(#tuning.changed(plan, params), "knob")
  local compared = comparison(plan.objective, verdict.confirmation)
  if not verdict.breach then return ("%s: %s."):format(advice, compared) end
  local sentences = "%s: that keeps %s, which your baseline does not. It is %s."
  return sentences:format(advice, constraints.text { verdict.breach }, compared)
end

local function failed_baseline(verdict)
  local baseline, goal = verdict.baseline, verdict.plan.objective
  local run = tables.find(baseline.whole_runs, function(it) return not objective.of(goal, it) end)
  local see = run and run.dir and run.wall and (" See %s."):format(run.dir) or ""
  local sentences = "No answer: your baseline %s, so there is nothing to compare with.%s"
  return sentences:format(problems.broken_runs(baseline, goal), see)
end

local function too_short(verdict, results)
  local wall = stats.median_of(verdict.baseline.whole_runs, "wall")
  local least = wall and (" and one takes %s"):format(format.time(wall)) or ""
  local sentences = "No answer: %s is too short. A search and its confirmation need at least 20 "
    .. "runs%s."
  local time = results.state.capped and "the allocation's time"
    or ("the budget of %g s"):format(verdict.plan.budget)
  return sentences:format(time, least)
end

local function headline(verdict, results)
  local baseline, others = verdict.baseline, verdict.searched - 1
  if verdict.recommended and verdict.recommended ~= baseline then return gain_headline(verdict) end
  if baseline.conduct.broken > 0 and not baseline.conduct:is_dependable() then
    return failed_baseline(verdict)
  end
  local lacking = tuning.unmeasured_limit(verdict.plan, baseline)
  if lacking then
    return ("No answer: your baseline gave no value for %s, which has a limit."):format(
      lacking.name
    )
  end
  if not results.state.ended then return "No answer yet. " .. early_end.reason(results) end
  if others < 1 then return too_short(verdict, results) end
  if verdict.is_cut_short then
    return "No answer: the best trial could not be confirmed in time."
  end
  if verdict.breach then
    local sentence = "No answer: your baseline does not keep %s, and no trial was confirmed to."
    return sentence:format(constraints.text { verdict.breach })
  end
  local sentence = "Keep your baseline: no gain was confirmed among %s."
  return sentence:format(text.count(others, "other combination"))
end

local function fresh_median(verdict, measurement, metric)
  local runs = verdict.fresh(measurement)
  return stats.median(tables.map(runs, function(run) return objective.of(metric, run) end))
end

---"wall goes from 1.20 s to 740 ms, and ssim from 17.2 to 17.1."
local function medians(verdict)
  local goal = verdict.plan.objective
  local clauses = tables.map(tables.append({ goal }, constraints.of(verdict.plan)), function(metric)
    local function shown(measurement)
      local median = fresh_median(verdict, measurement, metric)
      if not median then return "no value" end
      return metric == goal and words.value(goal, median) or constraints.show(metric.name, median)
    end
    local clause = metric == goal and "The median %s goes from %s to %s" or "%s from %s to %s"
    return clause:format(words.objective(metric), shown(verdict.baseline), shown(verdict.tested))
  end)
  return table.concat(clauses, ", and ") .. "."
end

local function staying(verdict)
  local plan, params = verdict.plan, verdict.tested.params
  local function stays(axis) return params[axis.name] == plan.baseline[axis.name] end
  local names = tables.map(
    grid.knobs(plan),
    function(axis) return stays(axis) and axis.name or nil end
  )
  local named = brief(text.listed(names, "or")) or ("the other " .. text.count(#names, "knob"))
  return names[1] and ("No change to %s was found to help."):format(named)
end

local function disappointment(verdict)
  local plan, tested, found = verdict.plan, verdict.tested, verdict.confirmation
  if not tested or tuning.objection(plan, tested) then return nil end
  local named = setting(plan, tested.params)
  local best = named and ("The best trial, %s,"):format(named) or "The best trial"
  if not found.lead_ci then
    local sentence = "%s has only %d of the %d fresh pairs that it needs."
    return sentence:format(best, found.pairs, stats.FEWEST)
  end
  local too_small = ("is under the `precision` of %g%%"):format(100 * plan.precision)
  local verdict_on_it = found.lead_ci[1] > 0 and too_small or "proves no gain"
  return ("%s was %s, which %s."):format(best, comparison(plan.objective, found), verdict_on_it)
end

local function moves(verdict) return verdict.tested and verdict.recommended == verdict.tested end

local function findings(verdict, results)
  if moves(verdict) then return { medians(verdict), staying(verdict) } end
  local sentences = { disappointment(verdict) }
  local lacked_time = verdict.search_ended == "budget" or verdict.is_cut_short
  sentences[#sentences + 1] = lacked_time and results.state.ended and early_end.go_on(results)
    or nil
  return sentences
end

local function cautions(verdict, results)
  local baseline, sentences = verdict.baseline, json.list {}
  if baseline.conduct.broken > 0 and baseline.conduct:is_dependable() then
    local failed = problems.broken_runs(baseline, verdict.plan.objective)
    sentences[1] = ("Your baseline %s."):format(failed)
  end
  sentences[#sentences + 1] = side_effects.unchecked(baseline, results)
  return tables.append(
    sentences,
    moves(verdict) and side_effects.of(baseline, verdict.tested) or {}
  )
end

local function knobs_of(verdict)
  local plan, params, lead = verdict.plan, verdict.tested.params, {}
  local knobs = tables.map(tuning.changed(plan, params), function(name)
    local found, objection = tuning.effect(verdict, name)
    found = found or {}
    lead[name] = found.lead or -math.huge
    return {
      name = name,
      value = params[name],
      was = plan.baseline[name],
      effect = found.gain,
      effect_ci = found.gain_ci,
      difference = found.difference,
      needed = objection and true,
    }
  end)
  table.sort(knobs, function(a, b)
    if lead[a.name] ~= lead[b.name] then return lead[a.name] > lead[b.name] end
    return a.name < b.name
  end)
  return knobs
end

local function history_of(verdict, runs)
  local plan, best = verdict.plan, nil
  return json.list(tables.map(runs, function(run)
    local measurement = (run.stage == "baseline" or run.stage == "search")
      and verdict.at(run.params)
    if not measurement or run.status == "interrupted" then return nil end
    local value = objective.of(plan.objective, run)
    local may_win = not tuning.objection(plan, measurement)
    if value and may_win and (not best or objective.loss(plan.objective, value, best) < 0) then
      best = value
    end
    return {
      run = run.run,
      point = measurement.index,
      elapsed = not plan.batch and run.elapsed or nil, -- each job has its own clock
      value = value,
      best = best,
    }
  end))
end

local function figures(found)
  local keys = { "pairs", "gain", "gain_ci", "difference", "difference_ci" }
  local picked = {}
  for _, key in ipairs(keys) do
    picked[key] = found[key]
  end
  return picked
end

local function recommended_entry(verdict, results)
  local plan, chosen, tested = verdict.plan, verdict.recommended, verdict.tested
  local entry = chosen and choices.described(chosen, results) or {}
  ---@cast entry benchlua.Winner
  entry.speedup, entry.speedup_ci, entry.knobs = nil, nil, json.list {}
  if not tested then return entry end
  entry.baseline_median = fresh_median(verdict, verdict.baseline, plan.objective)
  if chosen ~= tested then
    local named = { params = tested.params, point = tested.index }
    return tables.merge(entry, { unconfirmed = tables.merge(named, figures(verdict.confirmation)) })
  end
  local values = tables.map(
    verdict.fresh(tested),
    function(run) return objective.of(plan.objective, run) end
  )
  entry.median, entry.ci = stats.median(values), stats.interval(stats.sorted(values))
  entry.knobs, entry.env = knobs_of(verdict), tested.runs[#tested.runs].env
  entry.speedup, entry.speedup_ci = verdict.confirmation.gain, verdict.confirmation.gain_ci
  return tables.merge(entry, figures(verdict.confirmation))
end

---@param curve benchlua.Curve
---@param results benchlua.Results
---@return benchlua.Answer
---@return benchlua.Winner
function summary.of(curve, results)
  local verdict = tuning.verdict(curve, results)
  local entry = tables.merge(recommended_entry(verdict, results), {
    conditions = curve.params,
    points = json.list(tables.map(curve.measurements, function(it) return it.index end)),
    baseline = verdict.baseline.params,
    searched = verdict.searched,
    search_ended = verdict.search_ended,
    ruled_out = json.list(exclusions.of(verdict)),
    history = history_of(verdict, results.runs),
  })
  local answer = { params = curve.params, point = entry.point, caveats = json.list {} }
  answer.headline, answer.problems = headline(verdict, results), cautions(verdict, results)
  answer.details = json.list(tables.chain(findings(verdict, results), answer.problems))
  return answer, entry
end

local ENDINGS = {
  trials = "as many as `trials` allows",
  budget = "as many as the time allowed",
  ["no-gain"] = "until the gains ceased",
  exhausted = "which is all that can run",
}

---"131 runs on 60 of 1344 combinations, as many as the time allowed."
---@param entries benchlua.Winner[]
---@param results benchlua.Results
---@return string
function summary.ending(entries, results)
  local plan, searched = results.experiment.plan, 0
  local all = #entries * grid.combinations(plan)
  local reason = ENDINGS[entries[1].search_ended] ---@type string?
  for _, entry in ipairs(entries) do
    searched = searched + entry.searched
    if ENDINGS[entry.search_ended] ~= reason or searched == all then reason = nil end
  end
  return ("%s on %d of %s combinations%s%s."):format(
    text.count(#results.runs, "run"),
    searched,
    (all < 1e15 and "%.0f" or "%.2g"):format(all),
    reason and ", " .. reason or "",
    results.state.ended and "" or " so far: the experiment is unfinished"
  )
end

return summary
