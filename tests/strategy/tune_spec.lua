local analysis = require "benchlua.report.summary"
local noise = require "tests.support.noise"
local point = require "benchlua.model.point"
local random = require "benchlua.base.random"
local sandbox = require "tests.support.sandbox"
local screens = require "tests.support.screens"
local simulate = require "tests.support.simulate"
local tables = require "benchlua.base.tables"
local terminal = require "benchlua.report.terminal"
local text = require "benchlua.base.text"
local has, lacks = sandbox.has, sandbox.lacks

local KNOBS = { a = { 1, 2 }, b = { "x", "y" }, idle = { false, true } }

local function usual(params) return (params.a == 2 and 0.5 or 1) * (params.b == "y" and 0.8 or 1) end

-- `formula` gives a run's seconds, or its fields. The noise follows from the point and the round.
local function tuned(formula, options)
  options = tables.merge({ knobs = KNOBS, noise = 0 }, options or {})
  function options.measure(params, round)
    local run = formula(params, round)
    run = type(run) == "table" and run or { wall = run }
    local generator = random.new(tonumber(text.hash(point.key(params)), 16), round)
    run.wall = run.wall and run.wall * noise.normal(generator, options.noise)
    return run
  end
  local results = simulate.tuning(options)
  local summary = analysis.summarize(results)
  return summary.choice[1], results, summary
end

local function staged(results, stage)
  return tables.filter(results.runs, function(run) return run.stage == stage end)
end

local function shown(results, summary) return (terminal.render(summary, results)) end

local function trials_of(runs)
  return tables.map(runs, function(run) return run.round .. run.stage .. point.key(run.params) end)
end

local function many_knobs(count)
  local knobs = {}
  for index = 1, count do
    knobs[("knob%02d"):format(index)] = { 1, 2, 3, 4 }
  end
  return knobs
end

describe("a tuning", function()
  it("moves the knobs that help, and measures each one's effect", function()
    local choice, results, summary = tuned(usual, { noise = 0.01 })
    assert.same({ a = 2, b = "y", idle = false }, choice.params)
    assert.is_true(choice.gain_ci[1] < 2.5 and 2.5 < choice.gain_ci[2])
    assert.same({ "a", "b" }, tables.map(choice.knobs, function(knob) return knob.name end))
    assert.near(2, choice.knobs[1].effect, 0.05)
    assert.near(1.25, choice.knobs[2].effect, 0.03)
    assert.equal(2 * choice.pairs, #staged(results, "confirm"))
    assert.matches(
      "^Use a 2, b y: 2.%d+× %(.*%) faster than your baseline, in 10 fresh pairs",
      summary.answers[1].headline
    )
    has(shown(results, summary), "No change to idle was found to help.")
  end)

  it("takes its gain from the fresh pairs alone, which are in a random order", function()
    local _, results = tuned(usual)
    local first = {}
    for _, run in ipairs(results.runs) do
      if run.stage ~= "confirm" and run.params.a == 2 then run.wall = run.wall / 10 end
      if run.stage == "confirm" then first[run.round] = first[run.round] or run.params.a end
    end
    assert.near(2.5, analysis.summarize(results).choice[1].gain, 1e-9)
    local leaders = tables.map(tables.keys(first), function(round) return first[round] end)
    assert.same({ true, true }, tables.set(leaders))
  end)

  it("keeps one of two knobs that each make up for the other", function()
    local choice = tuned(function(p) return (p.a == 2 or p.b == "y") and 0.5 or 1 end)
    assert.equal(1, #choice.knobs)
    assert.near(2, choice.gain, 1e-9)
  end)

  it("keeps the baseline where nothing helps, or too little", function()
    for _, formula in ipairs {
      function() return 1 end,
      function(p) return p.a == 2 and 0.985 or 1 end,
    } do
      local choice, results, summary = tuned(formula)
      assert.same(choice.baseline, choice.params)
      assert.is_nil(choice.gain)
      has(summary.answers[1].headline, "Keep your baseline")
      lacks(shown(results, summary), "solver")
    end
  end)

  it("keeps the baseline if the gain is gone in the fresh pairs", function()
    local begins = staged(select(2, tuned(usual)), "confirm")[1].round
    local choice, _, summary = tuned(function(p, round) return round < begins and usual(p) or 1 end)
    assert.same(choice.baseline, choice.params)
    assert.same({ 1, 1 }, choice.unconfirmed.gain_ci)
    has(summary.answers[1].details[1], "proves no gain")
  end)

  it("confirms another winner if the first fails its check or a limit in a fresh run", function()
    local plan = { at_most = { errors = 0 }, metrics = { "errors" } }
    local function sound(p) return { wall = usual(p), metrics = { errors = 0 } } end
    local late = staged(select(2, tuned(sound, { plan = plan })), "confirm")[9].round
    for _, flaw in ipairs {
      { status = "failed", ruled_out = "check", error = "check failed: line 1 differs" },
      { metrics = { errors = 1 } },
    } do
      local choice, results = tuned(
        function(p, round)
          return tables.merge(sound(p), round >= late and p.a == 2 and p.b == "y" and flaw or {})
        end,
        { plan = plan }
      )
      assert.same({ a = 2, b = "x", idle = false }, choice.params)
      assert.near(2, choice.gain, 1e-9)
      assert.equal(10, choice.pairs)
      assert.is_true(#staged(results, "confirm") > 20)
    end
  end)

  it("leaves a baseline that breaks a limit, even for something slower", function()
    local choice, _, summary = tuned(
      function(p) return { wall = 1 / usual(p), metrics = { db = p.b == "y" and 40 or 30 } } end,
      { plan = { at_least = { db = 35 } } }
    )
    assert.same({ a = 1, b = "y", idle = false }, choice.params)
    has(
      summary.answers[1].headline,
      "which your baseline does not. It is 1.25× (1.25 to 1.25) slower"
    )
  end)

  it("names the value that fails, and builds it only once", function()
    local choice, results = tuned(function(p)
      if p.opt == "bad" then
        return { status = "not-started", ruled_out = "build", error = "build failed: no" }
      end
      if p.opt == "fast" then
        return { wall = 0.1, status = "failed", ruled_out = "check", error = "check failed: sum" }
      end
      return 1 / p.n
    end, {
      knobs = { opt = { "plain", "fast", "bad" }, n = { 1, 2 } },
      plan = { build_axes = { "opt" } },
    })
    assert.same({ opt = "plain", n = 2 }, choice.params)
    assert.equal(
      "opt fast is ruled out: 2 trials with it failed the check (sum).",
      choice.ruled_out[1].text
    )
    assert.equal("bad", choice.ruled_out[2].value)
    assert.equal(1, #tables.filter(results.runs, function(run) return run.params.opt == "bad" end))
  end)

  it("blames no value for a failure that takes two of them", function()
    local choice = tuned(function(p)
      local fails = p.knob01 > 2 and p.knob02 > 1
      return {
        wall = 1,
        status = fails and "failed" or "ok",
        error = fails and "exit status 1" or nil,
      }
    end, { knobs = many_knobs(6), plan = { trials = 4 } })
    assert.same({ "failed" }, { choice.ruled_out[1].by, choice.ruled_out[1].knob })
  end)

  it("doubles its pairs once if outliers hide the gain", function()
    local begins = staged(select(2, tuned(usual)), "confirm")[1].round
    local choice = tuned(
      function(p, round)
        return usual(p) * (p.a == 2 and (round == begins or round == begins + 1) and 5 or 1)
      end
    )
    assert.equal(20, choice.pairs)
    assert.near(2.5, choice.gain_ci[1], 1e-9)
  end)

  it("maximizes a metric, also one that is not positive", function()
    local plan = { objective = { name = "score", direction = "maximize" } }
    local function scored(shift)
      return tuned(
        function(p) return { wall = 1, metrics = { score = 10 * p.a + shift } } end,
        { plan = plan }
      )
    end
    assert.near(2, scored(0).gain, 1e-9)
    local choice, _, summary = scored(-15)
    assert.same({ nil, 10 }, { choice.gain, choice.difference })
    has(summary.answers[1].headline, "Use a 2: 10.0 (10.0 to 10.0) higher score")
  end)

  it("has a winner for each condition, within one budget", function()
    local _, results, summary = tuned(
      function(p) return (p.size == 1 and p.a == 2 or p.size == 2 and p.b == "y") and 0.5 or 1 end,
      { sweep = { size = { 1, 2 } }, plan = { budget = 70, firm_budget = true } }
    )
    assert.same({ "a", "b" }, tables.map(summary.choice, function(it) return it.knobs[1].name end))
    assert.is_true(simulate.seconds(results) <= 70)
  end)

  it("runs nothing that `where` drops", function()
    local function keeps(p) return (p.a == 2) == (p.b == "y") end
    local choice, results = tuned(usual, { keeps = keeps })
    assert.near(2.5, choice.gain, 1e-9)
    assert.equal(
      #results.runs,
      #tables.filter(results.runs, function(run) return keeps(run.params) end)
    )
  end)

  it("ends at once if the baseline fails, or the budget is too short", function()
    local choice, results, summary = tuned(
      function() return { wall = 1, status = "failed", error = "exit status 3" } end
    )
    assert.same({ 1, nil }, { #results.runs, choice.point })
    has(summary.answers[1].headline, "your baseline failed in 1 of 1 run (exit status 3)")
    choice, results, summary = tuned(usual, { plan = { budget = 10, firm_budget = true } })
    assert.same({ 2, nil }, { #results.runs, choice.point })
    has(summary.answers[1].headline, "the budget of 10 s is too short")
    choice, results, summary = tuned(usual, { plan = { at_most = { p99 = 1 } } })
    assert.same({ 1, nil }, { #results.runs, choice.point })
    has(summary.answers[1].headline, "your baseline gave no value for p99")
  end)

  it("keeps time for the confirmation, however short the budget and slow a trial", function()
    for _, budget in ipairs { 22, 30, 45 } do
      local choice, results = tuned(
        function(p, round) return p.a == 1 and 1 or round == 4 and 1000 or 0.5 end,
        {
          knobs = { a = { 1, 2, 3 } },
          seed = budget,
          plan = { budget = budget, firm_budget = true },
        }
      )
      assert.is_true(simulate.seconds(results) <= budget)
      assert.near(2, choice.gain, 1e-9)
    end
  end)

  it("has no answer if the machine slows down too much for a confirmation", function()
    local choice, _, summary = tuned(
      function(p, round) return usual(p) * (round > 8 and 100 or 1) end,
      { plan = { budget = 60, firm_budget = true } }
    )
    assert.is_nil(choice.point)
    has(summary.answers[1].headline, "could not be confirmed in time")
  end)

  it("kills a slow trial only if it is asked to", function()
    local function cut(plan)
      local _, results = tuned(
        function(p) return p.a == 2 and 900 or 1 end,
        { knobs = { a = { 1, 2 } }, plan = plan }
      )
      assert.is_true(simulate.seconds(results) < 1000) -- nor does it run again
      return staged(results, "search")[1].bound
    end
    assert.is_nil(cut {})
    assert.equal(2.25, cut { cut_off = true })
  end)

  it("ends its search by `trials`, or else by a lack of gain", function()
    local choice = tuned(
      function() return 1 end,
      { knobs = many_knobs(20), plan = { trials = 7, budget = 1 } }
    )
    assert.same({ 7, "trials" }, { choice.searched, choice.search_ended })
    choice = tuned(function() return 1 end, { knobs = { n = require("benchlua").range(1, 40) } })
    assert.same({ 25, "no-gain" }, { choice.searched, choice.search_ended })
  end)

  it("races the best trials and tests each knob also where `trials` alone limits it", function()
    local function lucky(p, round) return usual(p) * (p.idle and round <= 9 and 0.9 or 1) end
    local choice, results = tuned(lucky, { plan = { trials = 8 } })
    assert.same({ a = 2, b = "y", idle = false }, choice.params)
    assert.is_true(#staged(results, "final") > 0 and #staged(results, "prune") > 0)
  end)

  it("fits its answer on one screen", function()
    local _, results, summary = tuned(function(p)
      local wall = 1
      for name, value in pairs(p) do
        wall = wall * (value > 1 and 0.9 or 1)
        if value == 4 and name < "knob03" then
          return { wall = 1, status = "failed", error = ("long "):rep(60) }
        end
      end
      return wall
    end, { knobs = many_knobs(24), plan = { trials = 8 } })
    local screen = terminal.render(summary, results, screens.STYLE)
    screens.check(screen)
    assert.is_true(#summary.choice[1].knobs > 12)
    assert.matches("\n  solver\n$", screen)
  end)

  it("makes the same trials wherever it is interrupted", function()
    for seed = 1, 4 do
      local options = {
        knobs = seed > 2 and tables.merge(KNOBS, many_knobs(1)) or KNOBS, -- enough for the model
        seed = seed,
        noise = 0.05,
        overhead = 0.01,
        sweep = seed == 4 and { n = { 1, 2 } } or nil,
      }
      options.plan = { budget = 25 * seed, firm_budget = true, batch = seed == 3 and 3 or nil }
      local whole, generator, done = select(2, tuned(usual, options)).runs, random.new(seed), 0
      local function again(_, _, number) return whole[number] end
      while done < #whole do
        local stored = tables.first(whole, done)
        done = done + (seed == 2 and 1 or generator:integer(6 * seed))
        local resumed = { stored = stored, most = done, measure = again }
        assert.same(
          trials_of(tables.first(whole, done)),
          trials_of(simulate.tuning(tables.merge(options, resumed)).runs)
        )
      end
    end
  end)

  it("searches on and confirms anew when it is given more", function()
    local _, first = tuned(usual, { plan = { trials = 3 } })
    local extended =
      { stored = first.runs, extensions = { { after = #first.runs } }, plan = { trials = 8 } }
    local choice, results = tuned(usual, extended)
    assert.same({ 2.5, 10 }, { tonumber(("%.6f"):format(choice.gain)), choice.pairs })
    local searched = tables.map(
      staged(results, "search"),
      function(run) return point.key(run.params) end
    )
    assert.equal(#searched, #tables.keys(tables.set(searched)))
  end)

  it("goes on from the runs of an allocation that had less time", function()
    local _, first = tuned(usual, { seconds_left = 21, most = 12 })
    local choice = tuned(usual, { stored = first.runs })
    assert.near(2.5, choice.gain, 1e-9)
  end)
end)
