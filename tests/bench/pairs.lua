-- How often `ab` and `bisect` are right on simulated runs of 0.4 s beside bursts of other load,
-- with a budget of 60 s and `--fail-above 3%`. SEEDS=200 is the number of tries in each row.

package.path = "./?.lua;" .. package.path
local figures = require "tests.support.figures"
local history = require "tests.support.history"
local random = require "benchlua.base.random"
local sequential = require "benchlua.measure.sequential"
local tables = require "benchlua.base.tables"

local SEEDS = tonumber(os.getenv "SEEDS") or 200

local function percent(count, happens)
  local seen = 0
  for seed = 1, count do
    seen = seen + (happens(seed) and 1 or 0)
  end
  return 100 * seen / count
end

local function misses_at_some_look(seed)
  local machine, order = history.machine(seed, 0.02, 0.4), random.new(seed)
  local goal, olds, news = { name = "wall", direction = "minimize" }, {}, {}
  for round = 1, 70 do
    for _, side in ipairs(order:shuffle { olds, news }) do
      side[round] = tables.merge(machine(side == news and 0.424 or 0.4), { round = round })
    end
    local test = sequential.of(goal, olds, news, 0.025)
    if test:is_above(math.log(1.06)) or test:is_below(math.log(1.06)) then return true end
  end
end

local function simulated(noise, busy)
  local function change(seed, first, options)
    local function work(revision) return revision >= first and 0.424 or 0.4 end
    local setting = { seed = seed, noise = noise, busy = busy, limit = 0.03, work = work }
    return history.change(tables.merge(setting, options or {}))
  end
  local function fails(first, options)
    return percent(SEEDS, function(seed) return change(seed, first, options).status == 1 end)
  end
  local title = "Simulated: %g%% noise, bursts for %g%% of the time; in percent of the tries"
  figures.title(title:format(100 * noise, 100 * busy))
  figures.row("a regression of 6% fails", fails(1), { at_least = 90 })
  figures.row("an unchanged program fails", fails(2), { at_most = 2.5 })
  local four = { threads = { name = "threads", values = { 1, 2, 4, 8 } } }
  figures.row("the same at four points", fails(2, four), { at_most = 5 })
  for _, steps in ipairs { 7, 1 } do
    local wrong = 0
    local found = percent(SEEDS // 4, function(seed)
      local first = seed * 7 % 32 + 1
      local commit = change(seed, first, { commits = 32, steps = steps }).commit
      wrong = wrong + (commit and commit ~= tostring(first) and 1 or 0)
      return commit == tostring(first)
    end)
    local label = steps == 1 and "the same with only 60 s in all"
      or "bisect finds the commit among 32"
    figures.row(label, found, steps > 1 and { at_least = 90 } or nil)
    figures.row("  and names a wrong one", 100 * wrong / (SEEDS // 4), { at_most = 0 })
  end
end

figures.title "Simulated: a look after each of 70 pairs; in percent of the tries"
figures.row(
  "the 95% interval ever misses the truth",
  percent(SEEDS, misses_at_some_look),
  { at_most = 5 }
)
simulated(0.01, 0.3)
simulated(0.02, 0.4)
simulated(0.03, 0.5)

figures.finish()
