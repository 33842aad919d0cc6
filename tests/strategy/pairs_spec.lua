local history = require "tests.support.history"
local pairing = require "benchlua.strategy.pairs"
local random = require "benchlua.base.random"
local sandbox = require "tests.support.sandbox"
local sequential = require "benchlua.measure.sequential"
local simulate = require "tests.support.simulate"
local tables = require "benchlua.base.tables"

local function step_at(first, factor)
  return function(revision) return revision >= first and 0.4 * factor or 0.4 end
end

local function ids(revisions)
  return tables.keys(tables.set(tables.map(revisions, function(it) return it.id end)))
end

describe("the sequential test", function()
  it("raises few false alarms though it is asked after every pair, beside bursts", function()
    local goal, alarms, naive, TRIES = { name = "wall", direction = "minimize" }, 0, 0, 150
    for seed = 1, TRIES do
      local machine, order = history.machine(seed, 0.02, 0.4), random.new(seed)
      local olds, news, lead, alarm, naive_alarm = {}, {}, 0, false, false
      for round = 1, 40 do
        for _, side in ipairs(order:shuffle { olds, news }) do
          side[round] = tables.merge(machine(0.4), { round = round })
        end
        alarm = alarm or sequential.of(goal, olds, news, 0.1):is_above(0)
        lead = lead + (news[round].wall > olds[round].wall and 1 or -1)
        naive_alarm = naive_alarm or lead > 1.28 * math.sqrt(round)
      end
      alarms, naive = alarms + (alarm and 1 or 0), naive + (naive_alarm and 1 or 0)
    end
    assert.is_true(alarms <= 0.1 * TRIES, alarms)
    assert.is_true(naive > 0.2 * TRIES, naive) -- a sign test of the same level does not hold
  end)

  it("calls half the time twice as fast", function()
    local change = history.change { work = step_at(1, 0.5), noise = 1e-4 }
    sandbox.has(change.headline, "2.00× faster")
  end)

  it("goes by the pairs whose two runs met the same load", function()
    local function change(is_measured)
      local function measure(params, round, number)
        local others = round % 3 > 0 and number % 2 * 0.3 or 0
        local wall = (params.revision == "0" and 0.4 or 0.424) / (1 - others)
        return { wall = wall, metrics = { ["cpu.others"] = is_measured and others or nil } }
      end
      return history.change { limit = 0.03, measure = measure, budget = 40 }
    end
    local point = change(true).points[1]
    assert.near(1.06, point.ratio, 0.001)
    assert.is_true(point.ci[1] > 1.03)
    assert.is_true(point.pairs < change(false).points[1].pairs)
  end)

  it("gives a difference where values are not positive, and minds the direction", function()
    local plan = { objective = { name = "score", direction = "maximize" } }
    local function with(old, new)
      local function measure(params)
        return { wall = 0.4, metrics = { score = params.revision == "0" and old or new } }
      end
      return history.change { plan = plan, limit = 0.03, measure = measure }
    end
    local fallen, negative = with(100, 90), with(-10, -8)
    assert.same({ 1, "worse" }, { fallen.status, fallen.points[1].verdict })
    assert.near(0.9, fallen.points[1].ratio, 1e-9)
    assert.same({ 0, "better" }, { negative.status, negative.points[1].verdict })
    assert.near(2, negative.points[1].difference, 1e-9)
  end)
end)

describe("two revisions", function()
  it("run in pairs, in either order, until a regression is clear", function()
    local change, results = history.change { work = step_at(1, 1.1), limit = 0.03 }
    local point, firsts = change.points[1], {}
    assert.same({ 1, "worse", "slower" }, { change.status, point.verdict, change.kind })
    assert.is_true(point.ci[1] > 1.03 and point.ci[1] < 1.1 and 1.1 < point.ci[2])
    assert.is_true(point.pairs < 15)
    for index = 1, #results.runs, 2 do
      local first, second = results.runs[index], results.runs[index + 1]
      assert.equal(first.round, second.round)
      assert.not_equal(first.params.revision, second.params.revision)
      firsts[first.params.revision] = true
    end
    assert.same({ "0", "1" }, tables.keys(firsts))
  end)

  it("pass a gate if they are the same, or worse by less than its limit", function()
    for _, factor in ipairs { 0.8, 1, 1.02 } do
      assert.equal(0, history.change({ work = step_at(1, factor), limit = 0.05 }).status)
    end
  end)

  it("cannot be told apart if the budget ends first", function()
    local change, results =
      history.change { work = step_at(1, 1), limit = 0.01, noise = 0.1, budget = 20 }
    assert.same({ 2, "budget" }, { change.status, results.state.ended })
    assert.equal("Cannot tell whether it is over 1% slower.", change.headline)
    assert.is_true(results.runs[#results.runs].elapsed <= 20)
  end)

  it("are expected to take as long as before when they get a new budget", function()
    local results = history.simulated { work = step_at(1, 1.03), limit = 0.03, budget = 20 }
    local runs = results.runs
    local experiment = tables.merge(results.experiment, { extensions = { { after = #runs } } })
    local strategy = pairing.new(experiment, runs)
    strategy:next(runs)
    assert.near(20 / 0.406, strategy:outlook().runs, 2)
  end)

  it("get enough pairs for a verdict from the default budget, however long they run", function()
    local function work(revision) return 600 + 100 * revision end
    local change = history.change { work = work, plan = { firm_budget = false } }
    assert.same({ 0, "worse" }, { change.status, change.points[1].verdict })
  end)

  it("are told to be slower, to scale worse, or both", function()
    local function kind(at_one, at_eight)
      local function work(revision, params)
        return 0.4 * (revision == 0 and 1 or params.threads == 1 and at_one or at_eight)
      end
      return history.change({ work = work, limit = 0.03, threads = simulate.threads(1, 8) }).kind
    end
    assert.same({ "slower", "scaling", "both" }, { kind(1.1, 1.1), kind(1, 1.3), kind(1.1, 1.5) })
    assert.is_nil(kind(1, 1))
  end)

  it("fail if the new one does not build, and cannot be judged if the old one does not", function()
    for broken, status in pairs { [0] = 2, [1] = 1 } do
      local function work(revision) return revision ~= broken and 0.4 or nil end
      local change, results = history.change { work = work, limit = 0.03 }
      assert.same({ status, 2 }, { change.status, #results.runs })
      sandbox.has(change.headline, broken .. " does not build")
    end
  end)
end)

describe("a bisection", function()
  it("names the commit, and ends with fresh pairs of it and its parent", function()
    for _, first in ipairs { 1, 13, 32 } do
      local change, results = history.change { commits = 32, work = step_at(first, 1.1) }
      assert.same({ tostring(first), tostring(first - 1) }, { change.commit, change.old.id })
      assert.near(1.1, change.points[1].ratio, 0.03)
      assert.equal("confirm", results.runs[#results.runs].stage)
      assert.is_true(#change.tried <= 8)
    end
  end)

  it("goes on from any of its runs as if it had not stopped", function()
    local function measure(params) return { wall = step_at(5, 1.2)(tonumber(params.revision)) } end
    local whole = history.simulated { commits = 8, measure = measure }
    for _, most in ipairs { 1, 15, 18, #whole.runs - 1 } do
      local stored = tables.first(whole.runs, most)
      assert.same(
        whole.runs,
        history.simulated({ commits = 8, measure = measure, stored = stored }).runs
      )
    end
  end)

  it("recovers from a commit whose first runs misled it", function()
    local lies = 0
    local function work(revision)
      lies = lies + (revision == 16 and 1 or 0)
      return step_at(revision == 16 and lies <= 4 and 0 or 25, 1.1)(revision)
    end
    assert.equal("25", history.change({ commits = 32, work = work }).commit)
    assert.is_true(lies >= 4)
  end)

  it("finds the first of two regressions, though the second is larger", function()
    local function work(revision) return step_at(6, 1.1)(revision) * (revision >= 20 and 1.5 or 1) end
    assert.equal("6", history.change({ commits = 32, work = work }).commit)
  end)

  it("skips commits that do not build, and names none if they hide the step", function()
    local function without(from, to)
      local function work(revision)
        return (revision < from or revision > to) and step_at(20, 1.1)(revision) or nil
      end
      return history.change { commits = 32, work = work }
    end
    assert.equal("20", without(14, 17).commit)
    local hidden = without(19, 20)
    assert.same({ 2, { "19", "20", "21" } }, { hidden.status, ids(hidden.suspects) })
    assert.is_nil(hidden.commit)
  end)

  it("tells a commit on a merged branch from the merge itself", function()
    local parents = { [5] = { 1 }, [9] = { 4, 8 } }
    for first, is_slow in pairs {
      ["3"] = tables.set { 3, 4, 9, 10, 11 },
      ["7"] = tables.set { 7, 8, 9, 10, 11 },
      ["9"] = tables.set { 9, 10, 11 },
    } do
      local function work(revision) return is_slow[revision] and 0.44 or 0.4 end
      assert.equal(first, history.change({ commits = 11, parents = parents, work = work }).commit)
    end
  end)

  it("names no commit if the ends are the same, or the loss came in small steps", function()
    local same = history.change { commits = 32, work = step_at(1, 1), limit = 0.03 }
    assert.same({ 0 }, { same.status, same.commit, same.suspects })
    local function work(revision) return 0.4 * 1.004 ^ revision end
    local creeping = history.change { commits = 32, work = work, limit = 0.05, budget = 20 }
    assert.same({ 2 }, { creeping.status, creeping.commit })
  end)

  it("gives a range that holds the commit if its budget ends first", function()
    local change = history.change { commits = 32, work = step_at(11, 1.1), budget = 10, steps = 1 }
    assert.same({ 2 }, { change.status, change.commit })
    assert.is_true(tables.set(ids(change.suspects))["11"])
    sandbox.has(table.concat(change.details, " "), "The budget ended first")
  end)
end)
