-- Whether other load slowed one point differently in two experiments, as far as its runs show.

local format = require "benchlua.base.format"
local neighbors = require "benchlua.diagnose.neighbors"
local scopes = require "benchlua.model.scopes"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"
local timesheet = require "benchlua.diagnose.timesheet"

local disturbance = {}

---A program that uses fewer CPUs than this hardly feels other load.
local FEW_CPUS = 0.25

---A smaller difference in the share of CPU time that others took is the error of reading.
local SLIGHT = 0.02

---A thread that loses its CPU may hold up others, which costs as much again.
local KNOCK_ON = 2

---@class benchlua.Disturbance
---@field text string what differed, as a clause
---@field reach number the share by which that may have moved the median; huge if it is not known

---@alias benchlua.ComparedPoint {measurement: benchlua.Measurement, machine: benchlua.Machine}

---Runs that are too short for a timesheet still tell how long their threads queued.
---@return benchlua.Totals?
local function totals_of(side)
  local runs = side.measurement.runs
  local scope = tables.merge(table.remove(scopes.of(runs)), { runs = runs, machine = side.machine })
  local sheet, little = timesheet.of(scope)
  return sheet or little
end

local function computes(side, totals)
  local wanted = totals and totals.used + totals.threads.queued or side.measurement.point.cpus_used
  return (wanted or 1) >= FEW_CPUS
end

---The share of the CPU time that it wanted, and that other tasks or the hypervisor took.
local function taken(totals)
  local lost = math.min(totals.threads.queued, totals.others) + totals.steal
  return lost / math.max(1, totals.used + lost)
end

local function readings(side)
  return tables.map(side.measurement.runs, function(run)
    local others, least = neighbors.strangers(run, side.machine)
    return others and { others = others, least = least }
  end)
end

---Load that is steady through both experiments slows both alike.
---@return benchlua.Disturbance?
local function uneven_load(old, new)
  local before, after = readings(old), readings(new)
  local all = tables.chain(before, after)
  local usual = stats.median_of(all, "others")
  local function odd_share(list)
    local odd = tables.filter(list, function(it) return math.abs(it.others - usual) > it.least end)
    return #odd / math.max(1, #list)
  end
  local odd = math.max(odd_share(before), odd_share(after))
  if odd == 0 then return nil end
  local sorted = stats.sorted(tables.map(all, function(it) return math.max(0, it.others) end))
  return {
    text = ("other tasks used between %.1f and %.1f CPUs"):format(sorted[1], sorted[#sorted]),
    reach = odd > neighbors.RARE and math.huge or 0,
  }
end

---@param old benchlua.ComparedPoint
---@param new benchlua.ComparedPoint
---@return benchlua.Disturbance?
function disturbance.between(old, new)
  local old_totals, new_totals = totals_of(old), totals_of(new)
  if not (computes(old, old_totals) or computes(new, new_totals)) then return nil end
  local uneven = uneven_load(old, new)
  if uneven and uneven.reach > 0 or not (old_totals and new_totals) then return uneven end
  local before, after = taken(old_totals), taken(new_totals)
  if math.abs(after - before) < SLIGHT then return uneven end
  local clause = "others took %s of its CPU time in the old runs and %s in the new"
  return {
    text = clause:format(format.percent(before), format.percent(after)),
    reach = KNOCK_ON * math.abs(math.log((1 - before) / (1 - after))),
  }
end

return disturbance
