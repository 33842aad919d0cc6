-- Phrases that the answers, the warnings and the comparison share. They may hold users' text.

local counts = require "benchlua.model.counts"
local format = require "benchlua.base.format"
local grid = require "benchlua.model.grid"
local naming = require "benchlua.model.naming"
local objective = require "benchlua.model.objective"
local point = require "benchlua.model.point"
local progress = require "benchlua.model.progress"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local units = require "benchlua.base.units"

local words = {}

local SPEEDS =
  { wall = "minimize", [progress.PROJECTED] = "minimize", [progress.RATE] = "maximize" }

local SHOW = { seconds = format.time, bytes = format.bytes }

local OBJECTIVES = { wall = "wall time", [progress.RATE] = "rate" }

---Fewer core-hours are told in core-seconds.
local FEW_HOURS = 0.01

---The least that is worth resuming for.
local MORE_RUNS, MORE_PAIRS, MORE_MINUTES = 10, 30, 10

local VERDICTS = {
  worse = { "slower", bytes = "larger", style = "red" },
  better = { "faster", bytes = "smaller", style = "green" },
  same = { "no clear change" },
  few = { "too few runs", style = "yellow" },
  broken = { "now fails", style = "red" },
  flawed = { "has bad runs", style = "red" },
  suspect = { "too good", style = "yellow" },
  mended = { "now works", style = "green" },
  cut = { "only a bound", style = "yellow" },
  missing = { "no result", style = "yellow" },
  dead = { "still fails", style = "yellow" },
}

---A value of the objective, with its unit.
---@param goal benchlua.Objective
---@param value number
---@return string
function words.value(goal, value)
  if goal.name == progress.RATE then return format.number(value) .. "/s" end
  if goal.name == progress.PROJECTED then return format.time(value, (units.of_job(value))) end
  local show = SHOW[objective.FIELDS[goal.name]] or format.number
  return show(value, goal.time_unit)
end

---The time of a point's whole job: "9.9 h ± 0.3", or "unsteady".
---@param result benchlua.Point
---@param column benchlua.Point[]? all of which get the unit of the shortest
---@return string?
function words.whole_job(result, column)
  local seconds, interval = result.projected, result.projected_ci
  if not (seconds and interval) then return result.unsteady and "unsteady" or nil end
  local shortest = tables.least(column or {}, function(it) return it.projected or math.huge end)
  local unit, factor = units.of_job((shortest or result).projected)
  local shown, doubt =
    format.number(seconds * factor), math.max(seconds - interval[1], interval[2] - seconds)
  local decimals = #(shown:match "%.(%d+)$" or "")
  local rounded = math.ceil(doubt * factor * 10 ^ decimals) / 10 ^ decimals
  return ("%s %s"):format(shown, unit)
    .. (doubt > 0 and (" ± %." .. decimals .. "f"):format(rounded) or "")
end

---The objective within a sentence.
---@param goal {name: string}
---@return string
function words.objective(goal) return OBJECTIVES[goal.name] or goal.name end

---"2.24 core-hours", or "0.138 core-seconds".
---@param hours number
---@return string
function words.core_time(hours)
  local unit, factor = words.core_unit(hours)
  return format.number(hours * factor) .. " " .. unit
end

---@param hours number the least that is to be shown
---@return string unit
---@return number factor
function words.core_unit(hours)
  if hours < FEW_HOURS then return "core-seconds", 3600 end
  return "core-hours", 1
end

---The flag with which `benchlua resume` adds runs to an experiment that has ended.
---@param plan benchlua.StoredPlan
---@param ended string?
---@return string
function words.more_runs(plan, ended)
  local runs = plan.runs or ended == "max_runs" and plan.max_runs
  if runs then
    return "--runs " .. math.max(plan.revisions and MORE_PAIRS or MORE_RUNS, 2 * runs)
  end
  if ended == "precision" and not (plan.tune or plan.revisions) then
    return ("--precision %g%%"):format(50 * plan.precision)
  end
  return ("--budget %.0fm"):format(math.max(MORE_MINUTES, 2 * plan.budget / 60))
end

---A speedup, with the two decimals that the headline gives it.
---@param value number
---@return string
function words.ratio(value)
  return value >= 0.1 and value < 1000 and ("%.2f"):format(value) or format.number(value)
end

---The ratio of two builds or commands, in which a part of a percent counts.
---@param value number
---@return string
function words.fine_ratio(value)
  return value >= 0.1 and value < 10 and ("%.3f"):format(value) or format.number(value)
end

---With as many digits as it takes to stay short of 100%.
---@param share number
---@return string
function words.confidence(share)
  local doubt = tonumber(("%.2g"):format(100 * (1 - share)))
  return ("%.8g%%"):format(100 - doubt)
end

---@param goal benchlua.Objective
---@param verdict benchlua.Verdict
---@return string # "no clear change"
---@return string? style
function words.verdict(goal, verdict)
  local known = VERDICTS[verdict]
  return known[objective.FIELDS[goal.name]] or known[1], known.style
end

---An efficiency, or a part of an account: "42%".
---@param share number
---@return string
function words.share(share) return ("%.0f%%"):format(100 * share) end

---"a; b; and 3 more".
---@param items string[]
---@param most integer
---@return string
function words.series(items, most)
  local named = table.concat(items, "; ", 1, math.min(#items, most))
  return #items > most and ("%s; and %d more"):format(named, #items - most) or named
end

---What went wrong under one condition, beginning with why it has no winner.
---@param answer benchlua.Answer
---@return string[]
function words.problems(answer)
  local why_none = not answer.point and (answer.verdict or answer.headline) or nil
  return tables.chain({ why_none }, answer.problems or {})
end

---Each sentence once, with the cases that it is about unless it is about all.
---@generic Case
---@param cases Case[] each with a `label`
---@param noun string for one of them
---@param sentences_of fun(case: Case): string[]
---@return string[]
function words.differences(cases, noun, sentences_of)
  local said = {}
  for _, case in ipairs(cases) do
    for _, sentence in ipairs(sentences_of(case)) do
      said[#said + 1] = { sentence = sentence, case = case }
    end
  end
  return tables.map(tables.groups(said, function(it) return it.sentence end), function(alike)
    if #alike == #cases then return alike[1].sentence end
    local others = alike[2] and " and " .. text.count(#alike - 1, "other " .. noun) or ""
    return ("With %s%s: %s"):format(alike[1].case.label, others, alike[1].sentence)
  end)
end

---What stands in place of the median of a point that was cut off: "> 1.20 s".
---@param goal benchlua.Objective
---@param result benchlua.Point
---@param show (fun(seconds: number): string)?
---@return string?
function words.bound(goal, result, show)
  if not result.bound then return nil end
  if goal.name ~= "wall" then return "cut off" end
  return "> " .. (show and show(result.bound) or words.value(goal, result.bound))
end

---A point's choices where there is little room: "16 × 2, spread".
---@param params benchlua.Params
---@param plan benchlua.StoredPlan
---@return string
function words.brief(params, plan)
  local function values(names)
    return tables.map(names, function(name) return point.text(params[name]) end)
  end
  local parts = { plan.scale and table.concat(values(grid.count_axes(plan)), " × ") }
  return table.concat(tables.append(parts, values(plan.choose or {})), ", ")
end

---A point's name after another's, where a plain count needs no noun: "4 threads are faster than 2".
---@param measurement benchlua.Measurement
---@param plan benchlua.StoredPlan
---@return string
function words.again(measurement, plan)
  if measurement.count == 1 and grid.count_axes(plan)[2] then return "1 worker" end
  return grid.is_joint(plan) and measurement.name or point.text(measurement.count)
end

---"redis-server (pid 42)", "lmp (pid 42) and 3 more".
---@param processes benchlua.Attached[]
---@return string
function words.processes(processes)
  local first = ("%s (pid %d)"):format(processes[1].name, processes[1].pid)
  return processes[2] and ("%s and %d more"):format(first, #processes - 1) or first
end

---"lock", or with a server "server: lock".
---@param found benchlua.Bottleneck?
---@return string?
function words.kind(found)
  local is_sided = found and found.side and found.kind ~= "competition"
  return found and (is_sided and found.side .. ": " or "") .. found.kind
end

---The same for what holds back the count after a winner, or else the winner.
---@param winner benchlua.Winner
---@param summary benchlua.Summary
---@return string?
function words.bottleneck(winner, summary)
  local why, own = winner.why, (summary.points[winner.point] or {}).bottleneck
  return words.kind(why and why.cause ~= "none" and { kind = why.cause, side = why.side } or own)
end

---"slower" or "faster" for wall time and progress, and else "worse" or "better".
---@param goal benchlua.Objective
---@param worse boolean
---@return string
function words.change(goal, worse)
  if SPEEDS[goal.name] == goal.direction then return worse and "slower" or "faster" end
  return worse and "worse" or "better"
end

---A cost that is too small to see in these counts may rule the larger ones. So the words hold for
---the measured counts alone, and name neither a ceiling nor a peak beyond them.
---@param law benchlua.Usl
---@param axis string
---@param cpus integer allowed
---@return string
function words.law(law, axis, cpus)
  local smallest, largest = table.unpack(law.counts)
  local coherence = law.kappa > 0
    and (" and a coherence cost of %s%% for each pair"):format(format.number(100 * law.kappa))
  local peak = law.peak and math.floor(law.peak + 0.5)
  local is_measured = peak and smallest < peak and peak < largest
  local crowded = tables.set(counts.NAMES)[axis] and largest > cpus
  local sentence =
    "From %s to %s, the Universal Scalability Law fits with a share of %s that does not scale%s%s.%s"
  return sentence:format(
    naming.count(axis, smallest),
    point.text(largest),
    format.percent(law.sigma),
    coherence or "",
    is_measured and ", and has a peak near " .. naming.count(axis, assert(peak)) or "",
    crowded and " With more threads than CPUs, that reflects the machine too." or ""
  )
end

return words
