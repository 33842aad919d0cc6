-- The metrics of runs that are already stored: read again, or joined by others in the same unit.

local constraints = require "benchlua.model.constraints"
local fault = require "benchlua.base.fault"
local folder = require "benchlua.results.folder"
local interrupts = require "benchlua.base.interrupts"
local journal = require "benchlua.results.journal"
local metric = require "benchlua.model.metric"
local metrics = require "benchlua.run.metrics"
local pick = require "benchlua.run.metrics.pick"
local printed_units = require "benchlua.base.printed_units"
local tables = require "benchlua.base.tables"

local stored = {}

local function paths_of(root, run)
  local dir = root .. "/" .. run.dir
  return { stdout = dir .. "/stdout", stderr = dir .. "/stderr" }, dir
end

local function unit_in(run, name) return (run.units or {})[name] or "" end

---Zero is the same in every unit, and often printed with none.
local function first_with(runs, name)
  return tables.find(runs, function(run) return (run.metrics[name] or 0) ~= 0 end)
end

---@param runs benchlua.Run[]
---@param name string
---@return string? # that of the metric's values, if it has any
function stored.unit(runs, name)
  local run = first_with(runs, name)
  return run and unit_in(run, name)
end

---A folder of 0.1.0 has each pattern's first match, and no unit. The output may still tell it.
local function recover_unit(root, run, name, pattern)
  if not run.dir or unit_in(run, name) ~= "" or (run.metrics[name] or 0) == 0 then return end
  local ok, found = pcall(pick.from, { pattern = pattern, pick = "first" }, (paths_of(root, run)))
  if ok and found and found.unit ~= "" and math.abs(found.value / run.metrics[name] - 1) < 1e-9 then
    run.units = tables.merge(run.units or {}, { [name] = found.unit })
  end
end

local function forget(run, name)
  local about = ("metric '%s'"):format(name)
  run.warnings = tables.filter(run.warnings, function(it) return not it:find(about, 1, true) end)
  run.metrics[name] = nil
  for _, field in ipairs { "units", "ambiguous" } do
    local kept = run[field] or {}
    kept[name] = nil
    run[field] = next(kept) and kept or nil
  end
end

---Reads metrics from the output that a run has left, in the place of those that it has.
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

---Reads a run again with these new picks, and gives its functions what they lacked.
---@param run benchlua.Run
---@param root string
---@param all benchlua.Metrics
---@param changed table<string, any> by metric
function stored.pick_again(run, root, all, changed)
  local due = {}
  for name, each in pairs(all) do
    if type(each) == "function" then
      due[name] = run.ambiguous and not run.metrics[name] and each or nil
    elseif (run.ambiguous or {})[name] or changed[name] then
      -- Matches that agreed have one value by every pick but the sum.
      local stands = run.output_dropped and changed[name] == "agreed" and each.pick ~= "sum"
      due[name] = not stands and each or nil
    end
  end
  if run.status == "ok" and next(due) then stored.read_again(run, root, due) end
end

---Jobs that run at the same time take one unit, so that their functions compute alike.
local function agreement(ledger, name)
  local key = "unit:" .. name
  return function(unit)
    return ledger:update(function()
      if not ledger.entries[key] then ledger:put(key, "in:" .. unit) end
      return ledger.entries[key]:sub(#"in:" + 1)
    end)
  end
end

---Lets new runs be read as a folder's were: with its picks, and in its units.
---@param plan benchlua.Plan
---@param results benchlua.Results
function stored.follow(plan, results)
  local patterns = results.experiment.plan.patterns
  for name, each in pairs(metric.patterns(plan.metrics)) do
    each.pick = ((patterns or {})[name] or each).pick
    local run = first_with(results.runs, name)
    if run and not patterns then recover_unit(results.dir, run, name, each.pattern) end
    each.unit, each.agree = stored.unit(results.runs, name), agreement(plan.ledger, name)
  end
end

---Gives patterns the picks of `--pick`.
---@param patterns table<string, benchlua.PatternMetric>
---@param words string[]
---@return table<string, "agreed"|"picked"> # for each that changes, how its values came about
function stored.change_picks(patterns, words)
  local changed = {}
  for name, chosen in pairs(metric.picks(patterns, words)) do
    local each = patterns[name]
    changed[name] = each.pick ~= chosen and (each.pick and "picked" or "agreed") or nil
    each.pick = chosen
  end
  return changed
end

---As `follow`. With `--pick`, the folder's runs are read again and stored with the new picks.
---@param plan benchlua.Plan
---@param results benchlua.Results of a folder that is locked
---@param words string[]? those of `--pick`
function stored.resume(plan, results, words)
  stored.follow(plan, results)
  local all = plan.metrics
  local changed = stored.change_picks(metric.patterns(all), words or {})
  if not next(changed) then return end
  for _, run in ipairs(results.runs) do
    stored.pick_again(run, results.dir, all, changed)
  end
  if interrupts.signal() then fault.raise "interrupted: the folder is as it was" end
  journal.rewrite(results.dir, results.runs) -- first, so that a crash leaves the pick to be given
  results.torn_at, results.experiment.plan.patterns = nil, metric.stored(all)
  folder.write_json(results.dir, "experiment.json", results.experiment, true)
end

---Makes a run that another process has measured fit those of this one.
---@param all benchlua.Metrics
---@param run benchlua.Run
---@param root string
function stored.admit(all, run, root)
  for name, each in pairs(metric.patterns(all)) do
    local found = run.metrics[name] and { value = run.metrics[name], unit = unit_in(run, name) }
    if found then metrics.attempt(run, name, metrics.record, each, found) end
  end
  stored.pick_again(run, root, all, {})
end

local function convert_folder(results, name, unit)
  local plan, own = results.experiment.plan, stored.unit(results.runs, name)
  for _, run in ipairs(tables.filter(results.runs, function(run) return run.metrics[name] end)) do
    local from = unit_in(run, name)
    if plan.patterns or from ~= "" then
      run.metrics[name] = printed_units.convert(run.metrics[name], from, unit)
      if not run.metrics[name] and name == plan.objective.name then
        local cause = "'%s' cannot be compared: its unit is '%s' in one run, and '%s' in another"
        fault.raise(cause, name, from, unit)
      end
    end
  end
  for _, limit in ipairs(own and constraints.of(plan) or {}) do
    if limit.name == name and not metric.named_unit(name) then
      plan[limit.direction][name] = printed_units.convert(limit.limit, own or "", unit)
        or limit.limit
    end
  end
end

---Brings the metrics of two folders into the same units, in memory.
---@param old benchlua.Results
---@param new benchlua.Results
function stored.align(old, new)
  local both, patterns = { old, new }, {}
  for _, results in ipairs(both) do
    patterns = tables.merge(patterns, results.experiment.plan.patterns or {})
    metrics.check_sure(results.runs, results.dir)
  end
  for name, each in pairs(patterns) do
    for _, results in ipairs(both) do
      for _, run in ipairs(results.experiment.plan.patterns and {} or results.runs) do
        recover_unit(results.dir, run, name, each.pattern)
      end
    end
    local function pattern_of(results) return (results.experiment.plan.patterns or {})[name] end
    local leader = pattern_of(old) and old or new
    local other = leader == old and new or old
    local unit = stored.unit(leader.runs, name)
    -- A function's values have no unit to convert.
    if unit and (pattern_of(other) or not other.experiment.plan.patterns) then
      convert_folder(other, name, unit)
    end
  end
end

return stored
