local analysis = require "benchlua.report.summary"
local compare = require "benchlua.app.compare"
local complaints = require "benchlua.model.complaints"
local folder = require "tests.support.folder"
local gates = require "benchlua.measure.gate"
local on_screen = require "benchlua.report.terminal.comparison"
local page = require "benchlua.report.page"
local point = require "benchlua.model.point"
local random = require "benchlua.base.random"
local sandbox = require "tests.support.sandbox"
local simulate = require "tests.support.simulate"
local tables = require "benchlua.base.tables"
local terminal = require "benchlua.report.terminal"

local has, lacks = sandbox.has, sandbox.lacks

local MUCH = 500000

local function axis(name, ...) return { name = name, values = { ... } } end

-- `runs` maps each value of the axis to its runs' fields, or to a function of the round.
local function results_of(name, runs, plan)
  local values = tables.keys(runs)
  table.sort(values)
  return folder.results {
    axes = { { name = name, values = values } },
    plan = plan,
    cpus = 16,
    rounds = 9,
    measure = function(params, round)
      local fields = runs[params[name]]
      return type(fields) == "function" and fields(round) or fields
    end,
  }
end

-- The winner's value on the axis, the headline, and the summary.
local function winner(name, runs, plan)
  local summary = analysis.summarize(results_of(name, runs, plan))
  return (summary.choice[1].params or {})[name], summary.answers[1].headline, summary
end

local function every_third(usual, other)
  return function(round) return tables.merge(usual, round % 3 == 0 and other or {}) end
end

describe("a complaint", function()
  it("is a crash where a shell reports one", function()
    for line, crash in pairs {
      ["Segmentation fault"] = "Segmentation fault",
      ["Bus error (core dumped)"] = "Bus error",
      ["run.sh: line 3:  7207 Aborted                 ./solver"] = "Aborted",
    } do
      assert.equal(crash, complaints.find { "starting", line, "done" })
      assert.is_true(complaints.is_crash(crash))
    end
  end)

  it("is no crash where a program only uses the words", function()
    for _, line in ipairs { "Aborted transactions: 0", "tested: Segmentation fault", "0 errors" } do
      assert.is_nil(complaints.find { line })
    end
    assert.equal("not found", complaints.find { "sh: 1: solver: not found" })
    assert.is_false(complaints.is_crash "not found")
  end)
end)

describe("a count that is too good to be true", function()
  local WHOLE = { wall = 1, printed = MUCH }

  for sign, fields in pairs {
    ["printed nothing"] = { wall = 0.5, printed = 0 },
    ["printed 100 B"] = { wall = 0.1, printed = 100 },
    ["with 'error' in its standard error"] = { wall = 0.1, printed = MUCH, complaint = "error" },
    ["took 4.00 ms"] = { wall = 0.004 },
  } do
    it("is not recommended, and the answer says that a run " .. sign, function()
      local count, headline, summary = winner("threads", { WHOLE, fields })
      assert.equal(1, count)
      has(headline, "The result with 2 threads is too good to be true: run 2 ")
      has(headline, sign)
      assert.is_true(summary.points[2].suspect)
      assert.is_nil(summary.points[2].speedup or summary.points[2].efficiency)
    end)
  end

  it("is so by a rate too", function()
    local plan = { objective = { name = "ops", direction = "maximize" } }
    local function rate(ops) return { wall = 10, metrics = { ops = ops } } end
    assert.equal(2, (winner("threads", { rate(100), rate(190), [4] = rate(90000) }, plan)))
  end)

  it("is not the baseline, nor vouched for by another like it", function()
    local nothing = { wall = 0.004, printed = 0 }
    local count, _, summary =
      winner("threads", { nothing, WHOLE, [4] = { wall = 0.5, printed = MUCH } })
    assert.same({ 4, 2 }, { count, summary.choice[1].speedup })
    assert.equal(1, (winner("threads", { WHOLE, nothing, [4] = nothing, [8] = nothing })))
  end)

  it("loses if only some of its runs are", function()
    local at_times = every_third({ wall = 0.5, printed = MUCH }, { wall = 0.004, printed = 0 })
    assert.equal(1, (winner("threads", { WHOLE, at_times })))
  end)

  it("does not make the schedule drop or cut off the others", function()
    for _, counts in ipairs { simulate.threads(1, 2, 4, 8, 16), simulate.search(1, 16) } do
      local results = simulate.results {
        axes = { counts },
        cpus = 16,
        plan = { cut_off = true, budget = 1e6 },
        measure = function(p)
          return p.threads > 8 and { wall = 0.004, printed = 0 }
            or { wall = 8 / p.threads, printed = MUCH }
        end,
      }
      local chosen = simulate.winner(results)
      assert.same({ 8, 10 }, { chosen.params.threads, math.min(chosen.n, 10) })
    end
  end)
end)

describe("an honest result wins", function()
  it("though it is superlinear", function()
    assert.equal(2, (winner("threads", { { wall = 1, printed = 0 }, { wall = 0.1, printed = 0 } })))
    local same = { { wall = 1, printed = MUCH }, { wall = 0.01, printed = MUCH - 3 } }
    assert.equal(2, (winner("threads", same)))
  end)

  it(
    "though more threads are far slower, and print more",
    function()
      assert.equal(
        1,
        (winner("threads", { { wall = 1, printed = 40 }, [8] = { wall = 90, printed = 320 } }))
      )
    end
  )

  it("though it is another tool, a thousand times faster and silent", function()
    local best, headline =
      winner("command", { old = { wall = 4, printed = MUCH }, new = { wall = 0.004, printed = 0 } })
    assert.equal("new", best)
    lacks(headline, "too good")
  end)

  it("though a hiccup made a brief run far longer, if both printed their results", function()
    local function best(slow_wall, quick_cost)
      local function run(wall, cost) return { wall = wall, printed = 9, metrics = { t = cost } } end
      local plan = { objective = { name = "t", direction = "minimize" } }
      return (winner("threads", { run(slow_wall, 10), run(0.001, quick_cost) }, plan))
    end
    assert.same({ 2, 1, 1 }, { best(0.05, 5), best(5, 5), best(0.05, 0.01) })
  end)

  it("though every point complains alike", function()
    local function run(wall) return { wall = wall, printed = MUCH, complaint = "cannot" } end
    assert.equal(2, (winner("threads", { run(1), run(0.1) })))
  end)
end)

describe("a choice that skips the work", function()
  it("loses to a slow one, in the schedule too", function()
    for _, fields in ipairs { { printed = 0 }, { complaint = "usage" }, { complaint = "Aborted" } } do
      local chosen = simulate.winner(simulate.results {
        axes = { axis("mode", "a", "b", "c") },
        plan = { choose = { "mode" } },
        measure = function(p)
          local whole = { wall = p.mode == "a" and 1 or 2, printed = MUCH }
          return p.mode == "b" and tables.merge({ wall = 0.004 }, fields) or whole
        end,
      })
      assert.same({ "a", true }, { chosen.params.mode, chosen.n >= 10 })
    end
  end)

  it("loses as another command, if it complains", function()
    local runs = { good = { wall = 1 }, typo = { wall = 0.002, complaint = "not found" } }
    assert.equal("good", (winner("command", runs)))
  end)
end)

local FLAWS = {
  ["killed by SIGSEGV"] = { status = "signaled", error = "killed by SIGSEGV" },
  ["timed out"] = { status = "timeout", error = "timed out after 1 s" },
  ["`conclude` failed"] = { conclude_failed = true },
  ["Segmentation fault"] = { complaint = "Segmentation fault" },
  ["no value"] = { metrics = {} },
}

local TIMER = { objective = { name = "t", direction = "minimize" }, choose = { "mode" } }

local function timed(seconds) return { wall = seconds, exit_code = 0, metrics = { t = seconds } } end

describe("a point with a broken run", function()
  for cause, flaw in pairs(FLAWS) do
    it("loses to a slower one that has none: " .. cause, function()
      local runs = { racy = every_third(timed(1), flaw), safe = timed(3), slow = timed(4) }
      local mode, headline = winner("mode", runs, TIMER)
      assert.equal("safe", mode)
      has(headline, cause)
      has(headline, "That rules out mode racy.")
    end)

    it("leaves the schedule's runs to that one: " .. cause, function()
      local racy = every_third(timed(1), flaw)
      local chosen = simulate.winner(simulate.results {
        axes = { axis("mode", "racy", "safe") },
        plan = TIMER,
        measure = function(p, round) return p.mode == "racy" and racy(round) or timed(3) end,
      })
      assert.same({ "safe", 10 }, { chosen.params.mode, chosen.n })
    end)
  end

  it("is not the baseline beside one that has none", function()
    local summary = analysis.summarize(folder.results {
      axes = { simulate.threads(1, 2), axis("mode", "racy", "safe") },
      plan = { choose = { "mode" } },
      measure = function(p, round)
        local is_racy = p.mode == "racy"
        return { wall = (is_racy and 1 or 4) / p.threads, conclude_failed = is_racy and round == 2 }
      end,
    })
    assert.same({ threads = 1, mode = "safe" }, summary.choice[1].baseline)
    has(summary.answers[1].headline, "Use 2 threads (mode safe): 2.00× faster")
  end)

  it("is no answer if `conclude` rejects every run of every point", function()
    local function rejected(wall) return { wall = wall, conclude_failed = true } end
    local count, headline = winner("threads", { rejected(2), rejected(1) })
    assert.is_nil(count)
    has(headline, "No answer")
  end)
end)

describe("any mixture of broken runs", function()
  local TROUBLES = tables.map(tables.keys(FLAWS), function(cause) return FLAWS[cause] end)
  tables.append(TROUBLES, { { wall = 0.001, printed = 0 }, { metrics = { t = 1, p99 = 9 } } })
  local SHAPES = {
    { { simulate.threads(0, 1, 2, 4, 8) }, {} },
    { { simulate.search(1, 8) }, { min_efficiency = 0.5 } },
    { { simulate.threads(1, 2), axis("mode", "a", "b") }, { choose = { "mode" } } },
    { { simulate.threads(1, 2, 4) }, { at_most = { p99 = 5 } } },
    { { axis("command", "a", "b", "c") }, {} },
  }

  it("is shown, and never has a broken winner beside a sound point", function()
    local generator, dir = random.new(1), sandbox.new():path "out"
    for trial = 1, 150 do
      local shape, fates = SHAPES[trial % #SHAPES + 1], {}
      local plan = { objective = TIMER.objective, max_runs = generator:integer(8) }
      local results = simulate.results {
        axes = shape[1],
        plan = tables.merge(plan, shape[2]),
        cpus = 8,
        measure = function(p)
          local key, seconds = point.key(p), (1 + generator:uniform()) / math.max(1, p.threads or 1)
          fates[key] = fates[key]
            or { TROUBLES[generator:integer(#TROUBLES)], (generator:integer(3) - 1) / 2 }
          local run = { wall = seconds, printed = MUCH, metrics = { t = seconds, p99 = 1 } }
          return tables.merge(run, generator:uniform() < fates[key][2] and fates[key][1] or {})
        end,
      }
      results.dir = dir
      local summary = analysis.summarize(results)
      lacks(terminal.render(summary, results), ": .")
      has(page.render(summary, results), "<h2>")
      local function is_sound(at)
        return at.n > 0
          and at.failed == 0
          and not (at.spoiled or at.suspect)
          and at.within_limits ~= false
          and at.params.threads ~= 0
      end
      if tables.find(summary.points, is_sound) then
        assert(is_sound(summary.points[summary.answers[1].point]), summary.answers[1].headline)
      end
    end
  end)
end)

describe("a limit", function()
  local PLAN = { choose = { "mode" }, at_most = { p99 = 5 } }
  local function run(wall, p99) return { wall = wall, metrics = { p99 = p99 } } end

  it("must be kept in every run", function()
    for said, other in pairs {
      ["p99 9.00 at worst, and past the limit in 3 of 9 runs"] = run(1, 9),
      ["no value for p99 in 3 of 9 runs"] = run(1, nil),
    } do
      local runs = { racy = every_third(run(1, 2), other), safe = run(3, 4) }
      local mode, headline = winner("mode", runs, PLAN)
      assert.equal("safe", mode)
      has(headline, said)
    end
  end)

  it("is not kept by a few scattered runs just inside it, until there are more", function()
    local function measure(p, round)
      return p.mode == "near" and run(1, round % 2 == 0 and 4.9 or 4.5) or run(3, 1)
    end
    local options = { axes = { axis("mode", "far", "near") }, plan = PLAN, measure = measure }
    local few = folder.results(tables.merge(options, { rounds = 3 }))
    local summary = analysis.summarize(few)
    assert.equal("far", summary.choice[1].params.mode)
    has(terminal.render(summary, few), "4.50, near")
    assert.equal("near", simulate.winner(simulate.results(options)).params.mode)
  end)
end)

describe("the gate", function()
  local function gate(old, new)
    local found = compare.results(old, new)
    local judged = gates.of(found, 0.05)
    local screen = on_screen.render(found, { old = "a", new = "b", gate = judged })
    return judged.outcome, (screen:gsub("%s+", " "))
  end
  local function build(runs, plan) return results_of("mode", { a = runs }, plan or TIMER) end

  for cause, flaw in pairs(FLAWS) do
    it("fails a faster build with a broken run: " .. cause, function()
      local outcome, screen = gate(build(timed(2)), build(every_third(timed(1), flaw)))
      assert.equal("failed", outcome)
      has(screen, "mode a failed in 3 of 9 runs (" .. cause)
      assert.equal("passed", (gate(build(every_third(timed(1), flaw)), build(timed(1)))))
    end)
  end

  it("fails on a new exit status that was ignored, and on a limit that is now broken", function()
    local ignored = build(every_third(timed(1), { exit_code = 139 }))
    assert.equal("failed", (gate(build(timed(1)), ignored)))
    assert.equal("passed", (gate(ignored, ignored)))
    local plan = tables.merge(TIMER, { at_most = { t = 2 } })
    assert.equal(
      "failed",
      (gate(build(timed(1), plan), build(every_third(timed(1), timed(3)), plan)))
    )
  end)

  it("fails on a crash in the warm-up, or at a point that is new", function()
    local new = build(timed(1))
    new.state.untimed_failures = { "a warm-up failed: killed by SIGSEGV" }
    assert.equal("failed", (gate(build(timed(1)), new)))
    local more = { a = timed(1), b = every_third(timed(1), FLAWS["timed out"]) }
    assert.equal("failed", (gate(build(timed(1)), results_of("mode", more, TIMER))))
  end)

  it("does not pass a build that ends at once and prints nothing", function()
    local function printing(wall, bytes) return build({ wall = wall, printed = bytes }, {}) end
    local outcome, screen = gate(printing(1, MUCH), printing(0.004, 0))
    assert.equal("undecided", outcome)
    has(screen, "Cannot judge: mode a is too good to be true.")
    assert.equal("passed", (gate(printing(1, MUCH), printing(0.004, MUCH))))
  end)

  describe("beside other load", function()
    -- Two threads on two CPUs, of which other tasks take `others(round)`.
    local function loaded(seconds, others, machine)
      return folder.results {
        machine = machine,
        measure = function(_, round)
          local taken = others(round)
          local wall = seconds * 2 / (2 - taken) * (1 + round / 1000)
          local metrics = { ["threads.samples"] = 20, ["threads.team"] = 2 }
          metrics["threads.running"], metrics["threads.queued"] = 2 - taken, taken
          metrics["cpu.others"] = taken
          return { wall = wall, user = wall * (2 - taken), sys = 0, metrics = metrics }
        end,
      }
    end
    local function steady(cpus)
      return function() return cpus end
    end
    local function bursts(of_ten)
      return function(round) return round <= of_ten and 0.8 or 0 end
    end

    for name, case in pairs {
      ["an unchanged build that met it"] = { 1, steady(0), steady(0.8) },
      ["a slower build after one that met it"] = { 1.065, bursts(6), steady(0) },
      ["bursts in both"] = { 1, bursts(4), bursts(7) },
      ["a little, which may explain the loss"] = { 1, steady(0), steady(0.15) },
    } do
      it("cannot tell: " .. name, function()
        local outcome, screen = gate(loaded(1, case[2]), loaded(case[1], case[3]))
        assert.equal("undecided", outcome)
        has(screen, "The load on the machine differed")
      end)
    end

    it("cannot tell if a few bursts in both blur a loss above the limit", function()
      local old, new = loaded(1, bursts(2)), loaded(1.065, bursts(2))
      new.runs[9].wall, new.runs[10].wall, new.runs[9].user, new.runs[10].user = 1, 1, 2, 2
      assert.equal("same", compare.results(old, new).changes[1].verdict)
      assert.equal("undecided", (gate(old, new)))
    end)

    it("still judges if the load is steady, rare, or too little to explain the loss", function()
      assert.equal("passed", (gate(loaded(1, steady(0.8)), loaded(1, steady(0.8)))))
      assert.equal("failed", (gate(loaded(1, steady(0.8)), loaded(1.065, steady(0.8)))))
      assert.equal("failed", (gate(loaded(1, steady(0)), loaded(1.5, bursts(1)))))
      assert.equal("failed", (gate(loaded(1, steady(0)), loaded(1.5, steady(0.15)))))
    end)

    it("cannot tell on another processor, but can under another host name", function()
      local old = loaded(1, steady(0))
      assert.equal("undecided", (gate(old, loaded(2, steady(0), { cpu_model = "Other" }))))
      assert.equal("passed", (gate(old, loaded(1, steady(0), { host = "other" }))))
    end)
  end)
end)
