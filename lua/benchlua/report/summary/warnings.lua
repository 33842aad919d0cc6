-- Reasons to doubt the results, each with what to do about it.

local counts = require "benchlua.model.counts"
local drift = require "benchlua.measure.drift"
local fault = require "benchlua.base.fault"
local format = require "benchlua.base.format"
local json = require "benchlua.base.json"
local naming = require "benchlua.model.naming"
local neighbors = require "benchlua.diagnose.neighbors"
local patterns = require "benchlua.measure.patterns"
local stats = require "benchlua.base.stats"
local status = require "benchlua.model.status"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local words = require "benchlua.report.words"

local warnings = {}

local MOST_RUN_WARNINGS = 20

---"threads 4", or "threads 4 (and 2 other points)".
local function where(case, items)
  local name = naming.point(items[1].measurement.params, case.plan.axes)
  return items[2] and ("%s (and %s)"):format(name, text.count(#items - 1, "other point")) or name
end

local function failed(case)
  local runs = tables.filter(case.runs, status.has_broken)
  local first = runs[1]
  return first
    and ("%d of %s failed, and no statistic includes them. The first was %s: %s.%s"):format(
      #runs,
      text.count(#case.runs, "run"),
      case.plan.axes[1] and naming.point(first.params, case.plan.axes) or "run " .. first.run,
      (first.error or first.status):gsub("%.$", ""),
      first.dir and first.status ~= "not-started" and (" See %s/stderr."):format(first.dir) or ""
    )
end

local function no_objective(case)
  local missing = 0
  for _, measurement in ipairs(case.measurements) do
    missing = missing + #measurement.ok_runs - #measurement.runs
  end
  return missing > 0
    and ("%s gave no value for %s. Check that metric against the output in runs/."):format(
      text.count(missing, "successful run"),
      case.goal.name
    )
end

local function slow_start(case)
  local spreads = tables.filter(case.spreads, patterns.slow_start)
  return spreads[1]
    and ("The first run of %s was %s %s than the median, as when caches are cold. %s"):format(
      where(case, spreads),
      format.percent(spreads[1].losses[1]),
      words.change(case.goal, true),
      ("Set warmup = %d (with `benchlua run`, -w %d)."):format(case.warmup + 1, case.warmup + 1)
    )
end

local function drift_since(case)
  local change, extension = drift.of(case.results)
  return change
    and extension
    and ("The machine has drifted: after run %d, when `resume` added to this folder, %s. %s"):format(
      extension.after,
      ("the same points were %s %s"):format(
        format.percent(math.abs(change)),
        words.change(case.goal, change > 0)
      ),
      "Old and new runs cannot be compared fairly, so measure all points in a new folder."
    )
end

local function trend(case)
  local change = patterns.trend(case.spreads)
  return change
    and ("The results drift: the last third of the runs was %s %s than the first. %s"):format(
      format.percent(math.abs(change)),
      words.change(case.goal, change > 0),
      change > 0
          and "Look for heat, or for files or other state that pile up; reset them in prepare."
        or "Something was still warming up: set `warmup` to a few rounds."
    )
end

local function outliers(case)
  local spreads = tables.filter(
    case.spreads,
    function(spread) return patterns.outliers(spread)[1] and not patterns.clusters(spread) end
  )
  if not spreads[1] then return nil end
  local measurement, index = spreads[1].measurement, patterns.outliers(spreads[1])[1]
  return ("There are outliers in the runs of %s: run %d gave %s, and the median is %s. %s"):format(
    where(case, spreads),
    measurement.runs[index].run,
    words.value(case.goal, measurement.point.values[index]),
    words.value(case.goal, measurement.median),
    "They hardly move the median. To find their cause, look in that run's folder."
  )
end

local function clusters(case)
  local spreads = tables.filter(case.spreads, patterns.clusters)
  if not spreads[1] then return nil end
  local low, high = patterns.clusters(spreads[1])
  local function describe(values)
    return ("%d near %s"):format(#values, words.value(case.goal, stats.quantile(values, 0.5)))
  end
  return ("The runs of %s fall in two clusters, %s and %s, which a median hides. %s"):format(
    where(case, spreads),
    describe(low),
    describe(high),
    "Look for what differs between runs, such as placement (set cpus) or a cache's state."
  )
end

local function hosts(case)
  local found = patterns.hosts(case.spreads)
  return found
    and ("Runs on %s were %s %s than on %s, which widens the intervals. %s"):format(
      found.worst,
      format.percent(found.gap),
      words.change(case.goal, true),
      found.best,
      "Ask for nodes of one kind."
    )
end

local function other_tasks(case)
  local used = neighbors.frequent(case.runs, case.machine)
  return used
    and ("Other tasks used about %.1f CPUs during %d of %s. %s"):format(
      stats.median(used),
      #used,
      text.count(#case.runs, "run"),
      "Stop them, or set cpus to CPUs that they leave alone."
    )
end

local function steal(case)
  local stolen = neighbors.stolen(case.runs)
  return stolen
    and ("The hypervisor took %s of the CPUs' time for other guests (steal time). %s"):format(
      format.percent(stolen),
      "Measure on dedicated CPUs, or when the host is quieter."
    )
end

local function governor(case)
  local name = case.machine.governor
  return name
    and name ~= "performance"
    and ("The '%s' governor changes the CPUs' frequency with the load. %s"):format(
      name,
      "For steadier results: cpupower frequency-set --governor performance"
    )
end

---One word among the counts, as in 1,2,4,auto, makes an axis a list of choices.
local function word_among_counts(case)
  local is_count_name = tables.set(counts.NAMES)
  for _, axis in ipairs(case.plan.axes) do
    local others = tables.filter(axis.values, function(value) return not math.type(value) end)
    if is_count_name[axis.name] and others[1] and #axis.values - #others > 1 then
      return ("There is no scaling along %s, because %s is not a plain number. %s"):format(
        axis.name,
        fault.show(others[1]),
        "Write the count that it stands for, or leave that value out."
      )
    end
  end
end

local function unused_axis(case)
  local name = (case.plan.unused or {})[1]
  return name and ("Nothing uses {%s}, so all its values ran the same command."):format(name)
end

local function misplaced(case)
  local wrong = tables.map(case.measurements, function(measurement)
    local problem = patterns.misplacement(measurement, case.machine)
    return problem and { measurement = measurement, problem = problem }
  end)
  local sentence = "The runs of %s did not use the CPUs that were asked for: %s"
  return wrong[1] and sentence:format(where(case, wrong), wrong[1].problem)
end

local function unconfirmed(case)
  local unseen = tables.map(case.measurements, function(measurement)
    local problem, is_unseen = patterns.misplacement(measurement, case.machine)
    return is_unseen and not problem and { measurement = measurement } or nil
  end)
  if not unseen[1] then return nil end
  local advice = unseen[1].measurement.ok_runs[1].remote
      and 'Add bench.on_each_node "threads" to the collectors.'
    or not tables.set(case.plan.collectors)["threads"] and "Add the threads collector."
    or "The threads collector did not see the work, as when a run is very short."
  return ("Nothing confirms the placement of %s. %s"):format(where(case, unseen), advice)
end

---Each check returns its text, if it has something to say.
local CHECKS = {
  { "unused-axis", unused_axis },
  { "failed", failed },
  { "no-objective", no_objective },
  { "no-scaling", word_among_counts },
  { "first-run", slow_start },
  { "drift", function(case) return drift_since(case) or trend(case) end },
  { "outliers", outliers },
  { "clusters", clusters },
  { "hosts", hosts },
  { "other-tasks", other_tasks },
  { "steal", steal },
  { "governor", governor },
  { "placement", misplaced },
  { "placement", unconfirmed },
}

---A tuning tells of its failures itself, and its pairs are proof against the others.
local NOT_OF_A_TUNING = tables.set_of "failed no-objective no-scaling first-run drift outliers"

---What the runs themselves complained of: each text once, with the number of runs.
local function from_runs(runs)
  local messages, tally, last_run = {}, {}, {}
  local function count(message, run)
    if not tally[message] then messages[#messages + 1] = message end
    if last_run[message] ~= run then tally[message] = (tally[message] or 0) + 1 end
    last_run[message] = run
  end
  for _, run in ipairs(runs) do
    for _, message in ipairs(run.warnings) do
      count(message, run)
    end
    for _, name in ipairs(tables.keys(run.collectors)) do
      local problem = run.collectors[name].error
      if problem then count(("collector %s: %s"):format(name, problem), run) end
    end
  end
  local texts = {}
  for index = 1, math.min(#messages, MOST_RUN_WARNINGS) do
    texts[index] = ("%s (%s)"):format(messages[index], text.count(tally[messages[index]], "run"))
  end
  if #messages > #texts then
    texts[#texts + 1] = ("runs.jsonl holds %s."):format(
      text.count(#messages - #texts, "more warning")
    )
  end
  return texts
end

---@param results benchlua.Results
---@param measurements benchlua.Measurement[]
---@return benchlua.Warning[]
function warnings.of(results, measurements)
  local plan = results.experiment.plan
  local case = {
    results = results,
    plan = plan,
    goal = plan.objective,
    warmup = math.tointeger(plan.warmup) or 0,
    machine = results.experiment.machine,
    runs = tables.filter(results.runs, status.is_whole),
    measurements = measurements,
    spreads = patterns.spreads(measurements, plan.objective),
  }
  local found = json.list {}
  local function add(kind, texts)
    for _, message in ipairs(texts) do
      found[#found + 1] = { kind = kind, text = message }
    end
  end
  for _, check in ipairs(CHECKS) do
    if not (plan.tune and NOT_OF_A_TUNING[check[1]]) then
      add(check[1], { check[2](case) or nil })
    end
  end
  add("folder", results.notes)
  add("run", from_runs(results.runs))
  return found
end

return warnings
