-- Reads the metrics of stored runs again, and keeps new runs in the units of the stored ones.

local fault = require "benchlua.base.fault"
local folder = require "benchlua.store.folder"
local interrupts = require "benchlua.base.interrupts"
local journal = require "benchlua.store.journal"
local json = require "benchlua.base.json"
local metric = require "benchlua.model.metric"
local metrics = require "benchlua.run.metrics"
local pick = require "benchlua.run.metrics.pick"
local tables = require "benchlua.base.tables"

local stored = {}

---Storing a value as JSON may change it by this share.
local ROUNDING = 1e-12

local function paths_of(root, run)
  local dir = root .. "/" .. run.dir
  return { stdout = dir .. "/stdout", stderr = dir .. "/stderr" }, dir
end

---@param run benchlua.Run
---@param name string
---@return string
function stored.unit_in(run, name) return (run.units or {})[name] or "" end

---A value of zero is skipped, because it is often printed with no unit.
local function first_with(runs, name)
  return tables.find(runs, function(run) return (run.metrics[name] or 0) ~= 0 end)
end

---@param runs benchlua.Run[]
---@param name string
---@return string? # that of the metric's values, if it has any
function stored.unit(runs, name)
  local run = first_with(runs, name)
  return run and stored.unit_in(run, name)
end

---A folder of 0.1.0 stored each pattern's first match with no unit. This finds the unit in the
---run's output.
---@param root string
---@param run benchlua.Run
---@param name string
---@param pattern string
---@return boolean # whether this pattern gave the run's value
function stored.recover_unit(root, run, name, pattern)
  local value = run.metrics[name]
  if not run.dir or not value or stored.unit_in(run, name) ~= "" then return false end
  local ok, found = pcall(pick.from, { pattern = pattern, pick = "first" }, (paths_of(root, run)))
  if not (ok and found) or math.abs(found.value - value) > ROUNDING * math.abs(value) then
    return false
  end
  if found.unit ~= "" then run.units = tables.merge(run.units or {}, { [name] = found.unit }) end
  return true
end

local function forget(run, name)
  local about = ("metric '%s'"):format(name)
  local function is_about_others(warning) return not warning:find(about, 1, true) end
  run.warnings = json.list(tables.filter(run.warnings, is_about_others))
  run.metrics[name] = nil
  for _, field in ipairs { "units", "ambiguous" } do
    local kept = run[field] or {}
    kept[name] = nil
    run[field] = next(kept) and kept or nil
  end
end

---Reads metrics again from a run's stored output, and replaces their values.
---@param run benchlua.Run
---@param root string the folder that its `dir` is in
---@param wanted benchlua.Metrics
function stored.read_again(run, root, wanted)
  for _, name in ipairs(tables.keys(wanted)) do
    forget(run, name)
    if run.output_dropped then
      local cause = "no metric '%s': the middle of the output was not kept: see `keep_output`"
      table.insert(run.warnings, cause:format(name))
    end
  end
  if not run.dir or run.output_dropped then return end
  local paths, dir = paths_of(root, run)
  metrics.extract(wanted, run, dir, paths)
end

---Reads a run's ambiguous metrics again, and calls the metric functions that failed for lack of
---them.
---@param run benchlua.Run
---@param root string
---@param all benchlua.Metrics
---@param outdated table<string, boolean> the metrics to read again in any case
function stored.pick_again(run, root, all, outdated)
  local due = {}
  for name, each in pairs(all) do
    local lacked = run.ambiguous and not run.metrics[name]
    due[name] = (lacked or outdated[name]) and each or nil
  end
  if run.status == "ok" and next(due) then stored.read_again(run, root, due) end
end

---Jobs that run at the same time agree on one unit through the ledger, so that their metric
---functions get comparable values.
local function agreement(ledger, name)
  local key = "unit:" .. name
  return function(unit)
    return ledger:update(function()
      if not ledger.entries[key] then ledger:put(key, "in:" .. unit) end
      return ledger.entries[key]:sub(#"in:" + 1)
    end)
  end
end

---Makes new runs use the picks and the units of a folder's stored runs.
---@param plan benchlua.Plan
---@param results benchlua.Results
function stored.follow(plan, results)
  local patterns = results.experiment.plan.patterns
  for name, each in pairs(metric.patterns(plan.metrics)) do
    each.pick = ((patterns or {})[name] or each).pick
    local run = first_with(results.runs, name)
    if run and not patterns then stored.recover_unit(results.dir, run, name, each.pattern) end
    each.unit, each.agree = stored.unit(results.runs, name), agreement(plan.ledger, name)
  end
end

---Gives patterns the picks of `--pick`.
---@param patterns table<string, benchlua.PatternMetric>
---@param words string[]
---@param unpicked string? the pick that was used where a pattern has none
---@return table<string, boolean> # for each pattern that changes, whether its values may change too
function stored.change_picks(patterns, words, unpicked)
  local outdated = {}
  for name, chosen in pairs(metric.picks(patterns, words)) do
    local old = patterns[name].pick or unpicked
    -- Matches that agreed give one value by every pick but the sum.
    if patterns[name].pick ~= chosen then
      outdated[name] = old and old ~= chosen or chosen == "sum"
    end
    patterns[name].pick = chosen
  end
  return outdated
end

---Like `follow`. With `--pick`, it also reads the folder's runs again and stores their new values.
---@param plan benchlua.Plan
---@param results benchlua.Results of a folder that is locked
---@param words string[]? those of `--pick`
function stored.resume(plan, results, words)
  stored.follow(plan, results)
  local patterns, is_old = metric.patterns(plan.metrics), not results.experiment.plan.patterns
  local outdated = stored.change_picks(patterns, words or {}, is_old and "first" or nil)
  if not next(outdated) then return end
  for _, run in ipairs(results.runs) do
    local had = tables.merge(run.metrics)
    for name, each in pairs(is_old and patterns or {}) do
      stored.recover_unit(results.dir, run, name, each.pattern)
    end
    stored.pick_again(run, results.dir, plan.metrics, outdated)
    if interrupts.signal() then fault.raise "interrupted: the folder is as it was" end
    for name in pairs(had) do
      if not run.metrics[name] then
        local cause = "run %d would lose its '%s' (%s), so the folder is as it was"
        fault.about("--pick", cause, run.run, name, run.warnings[#run.warnings])
      end
    end
  end
  -- The runs go first. After a crash between the two files, the same --pick repairs the folder.
  journal.rewrite(results.dir, results.runs)
  results.torn_at, results.experiment.plan.patterns = nil, metric.stored(plan.metrics)
  folder.write_json(results.dir, "experiment.json", results.experiment, true)
end

---Converts a run that a job has measured to the units and picks of this folder.
---@param all benchlua.Metrics
---@param run benchlua.Run
---@param root string
function stored.admit(all, run, root)
  for name, each in pairs(metric.patterns(all)) do
    local found = run.metrics[name]
      and { value = run.metrics[name], unit = stored.unit_in(run, name) }
    if found then metrics.attempt(run, name, metrics.record, each, found) end
  end
  stored.pick_again(run, root, all, {})
end

return stored
