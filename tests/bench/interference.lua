-- What each kind of load, at 100% on one CPU, does to a program on another. A memory load has to
-- slow STREAM's triad as a second triad does, and to leave arithmetic alone.

package.path = "./?.lua;" .. package.path
local bench = require "benchlua"
local figures = require "tests.support.figures"
local sandbox = require "tests.support.sandbox"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local ROUNDS, SECONDS = 7, 0.3
local VICTIM = sandbox.workload "victim"

local box, cpus = sandbox.new(), bench.cpus()
assert(#cpus >= 2, "this benchmark needs 2 CPUs")
local own, other = { cpus[1] }, { cpus[2] }

local function rate(work)
  local output = box:write("rate", "") -- spawn appends
  local outcome = bench.spawn({ VICTIM, work, SECONDS, cpus = own, stdout = output }):wait()
  assert(outcome.status == "ok", outcome.error)
  return tonumber(box:read("rate"):match "[%d.]+")
end

local function start(neighbor, work)
  if neighbor ~= "twin" then return bench.burn { percent = 100, kind = neighbor, cpus = other } end
  local twin = bench.spawn { VICTIM, work, 60, cpus = other, stdout = box:write("twin", "") }
  sandbox.wait_for("the second program", function() return box:read("twin"):find "ready" end)
  return twin
end

-- Returns the median, over the rounds, of its speed beside one neighbor over that beside another.
local function measure(work)
  local rounds = {}
  for round = 1, ROUNDS do
    rounds[round] = { nothing = rate(work) }
    for _, neighbor in ipairs { "twin", "memory", "cpu" } do
      local _ <close> = start(neighbor, work)
      rounds[round][neighbor] = rate(work)
    end
  end
  return function(one, another)
    return stats.median(tables.map(rounds, function(rates) return rates[one] / rates[another] end))
  end
end

figures.title "CPU time for the same work, over that with no neighbor"
local triad = measure "triad"
figures.row("triad beside a second triad", triad("nothing", "twin"))
figures.row("triad beside a memory load", triad("nothing", "memory"))
figures.row("  over that beside a second triad", triad("twin", "memory"), { at_least = 0.85 })
figures.row("  and the inverse", triad("memory", "twin"), { at_least = 0.85 })
figures.row("triad beside a CPU load", triad("nothing", "cpu"))
local arithmetic = measure "arithmetic"
figures.row("arithmetic beside more arithmetic", arithmetic("nothing", "twin"))
figures.row("arithmetic beside a CPU load", arithmetic("nothing", "cpu"))
figures.row("arithmetic beside a memory load", arithmetic("nothing", "memory"))
figures.row("  over that beside a CPU load", arithmetic("cpu", "memory"), { at_most = 1.05 })
figures.finish()
