local analysis = require "benchlua.report.summary"
local folder = require "tests.support.folder"
local noise = require "tests.support.noise"
local page = require "benchlua.report.page"
local random = require "benchlua.base.random"
local recording = require "tests.support.recording"
local sandbox = require "tests.support.sandbox"
local simulate = require "tests.support.simulate"
local tables = require "benchlua.base.tables"
local terminal = require "benchlua.report.terminal"

local has, lacks, stack = sandbox.has, sandbox.lacks, recording.stack

local function axis(name, ...) return { name = name, values = { ... } } end

-- The points take `walls` in their order, and each round is `spread` slower than the last.
local function results_of(axes, plan, walls, rounds, spread)
  local index = 0
  return folder.results {
    axes = axes,
    plan = plan,
    rounds = rounds,
    cpus = 4,
    measure = function(_, round)
      index = index % #walls + 1
      return { wall = walls[index] * (1 + (spread or 0) * (round - 1)) }
    end,
  }
end

local QUESTIONS = {
  counts = { { simulate.threads(1, 2) }, {} },
  ["ranks and threads"] = {
    { axis("ranks", 1, 2), axis("threads", 1) },
    { scale = "ranks", counts = { "ranks", "threads" } },
  },
  placements = {
    { simulate.threads(2), axis("place", "compact", "spread") },
    { choose = { "place" } },
  },
  choices = { { axis("block", 16, 64) }, { choose = { "block" } } },
  commands = { { axis("command", "a", "b") }, {} },
}

describe("a headline", function()
  for name, question in pairs(QUESTIONS) do
    local function answer(...)
      return analysis.summarize(results_of(question[1], question[2], ...)).answers[1]
    end

    it("names no winner among " .. name .. " from single runs that noise could swap", function()
      for _, walls in ipairs { { 1, 1.08 }, { 1.08, 1 } } do
        local found = answer(walls, 1)
        assert.matches("^There are too few runs to tell ", found.headline)
        assert.is_true(found.undecided)
      end
    end)

    it("owns up to single runs of " .. name .. ", however far apart they are", function()
      local found = answer({ 1, 3 }, 1)
      has(found.headline, ", if a single run can be trusted: ")
      lacks(found.headline, "are slower")
    end)

    it("names no winner among " .. name .. " whose intervals are wide, and says so once", function()
      local found = answer({ 1, 1.06 }, 10, 0.1)
      assert.matches("^It is too close to tell ", found.headline)
      lacks(table.concat(found.caveats), "Too close")
    end)

    it("is plain about " .. name .. " that repeated runs tell apart", function()
      local found = answer({ 1, 1.5 }, 3, 0.01)
      assert.is_truthy(found.headline:find "^Use " or found.headline:find "^The best is ")
      lacks(found.headline, "single run")
      assert.is_nil(found.undecided)
    end)
  end

  it("is seldom plain about equal commands, with any number of runs", function()
    local generator = random.new(1)
    for _, rounds in ipairs { 1, 2, 3, 5, 10 } do
      local plain = 0
      for _ = 1, 100 do
        local headline = analysis.summarize(folder.results {
          axes = QUESTIONS.commands[1],
          rounds = rounds,
          measure = function() return { wall = noise.normal(generator, 0.1) } end,
        }).answers[1].headline
        plain = plain + (headline:find "^The best is '.':" and 1 or 0)
      end
      assert(plain <= 10, ("%d of 100 with %d runs"):format(plain, rounds))
    end
  end)

  it("still names a count that clearly gains, but not what more would do in the noise", function()
    local results = results_of({ simulate.threads(1, 2, 4) }, {}, { 2, 1, 1 }, 10, 0.015)
    assert.equal(
      "Use 2 threads: 2.00× faster than 1, and more showed no clear gain.",
      analysis.summarize(results).answers[1].headline
    )
  end)

  it("is as unsure on the screen and the page, and in the question that follows", function()
    local results = results_of(QUESTIONS.counts[1], {}, { 1, 1.08 }, 1)
    local summary = analysis.summarize(results)
    results.dir = sandbox.new():path "out"
    for _, shown in ipairs { terminal.render(summary, results), page.render(summary, results) } do
      has(shown, "There are too few runs to tell 1 thread from 2 threads.")
      lacks(shown, "Use 1 thread")
      lacks(shown, "are slower")
    end
  end)
end)

describe("a point that was never tried", function()
  local function rows(axes, plan)
    local results =
      folder.results { axes = axes, plan = plan, measure = function() return { wall = 1 } end }
    results.runs = tables.filter(
      results.runs,
      function(run) return run.params[axes[1].name] == 2 end
    )
    results.state.ended, results.dir = "budget", sandbox.new():path "out"
    local summary = analysis.summarize(results)
    local html = page.render(summary, results)
    return terminal.render(summary, results), html:match ".*<th[^>]*>Runs</th>.-</tr>(.-)</tr>"
  end

  it("does not head the table on the screen or the page", function()
    local many = axis("block", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12)
    for _, case in ipairs {
      { { simulate.threads(1, 2, 4) }, {} },
      { { simulate.threads(1, 2, 4), many }, { choose = { "block" } } },
      { { axis("a", 1, 2, 4), many }, { choose = { "a", "block" } } },
    } do
      local screen, first_row = rows(case[1], case[2])
      assert.matches("\n\n[^\n]* wall [^\n]*\n *2 [^\n]*1%.00 s", screen)
      lacks(first_row, "not tried")
    end
  end)
end)

describe("an account", function()
  local WORK, SETUP = stack "solve:10 main:3", stack "read_input:20 main:2"
  local INIT = stack "?@libmpi.so.40 PMPI_Init@libmpi.so.40 main:1"
  local BARRIER = stack "?@libmpi.so.40 PMPI_Barrier@libmpi.so.40 main:4"
  local LOCKED =
    recording.blocked("pthread_mutex_lock@libc.so.6 add:30 main:3", "futex", { mutex = true })

  -- Both counts spend 0.6 s before the timer starts. Two workers then need 0.3 s in place of 0.4.
  local function explain(before, waiting, options)
    local function run(count) return { metrics = { t = count == 1 and 0.4 or 0.3 } } end
    local plan = { objective = { name = "t", direction = "minimize" } }
    local function doing(thread, phase, count)
      local second = phase * (count == 1 and 1 or 0.9)
      if second < 0.6 then return before(thread) end
      return thread == 2 and second > 0.7 and waiting or WORK
    end
    local all = { count = 2, wall = 0.9, plan = plan, run = run, doing = doing }
    return recording.explain(tables.merge(all, options or {}))
  end
  local function starting() return INIT end

  it("leaves out MPI's start where the program's own timer does", function()
    local why = explain(starting, BARRIER, { mpi = true })
    assert.equal("imbalance", why.cause)
    assert.near(1 / 3, why.account.imbalance, 0.02)
    lacks(why.advice, "timer")
  end)

  it("does so for a rate too", function()
    local why = explain(starting, BARRIER, {
      mpi = true,
      plan = { objective = { name = "steps", direction = "maximize" } },
      run = function(count) return { metrics = { steps = count == 1 and 3 or 4 } } end,
    })
    assert.equal("imbalance", why.cause)
  end)

  it(
    "blames it under wall time, or a timer that covers it, and advises a timer only once",
    function()
      local why = explain(starting, BARRIER, { mpi = true, plan = {} })
      has(why.text, "starting and ending MPI")
      has(why.advice, "its own timer")
      local function whole(count) return { metrics = { t = count == 1 and 1 or 0.9 } } end
      why = explain(starting, BARRIER, { mpi = true, run = whole })
      has(why.text, "starting and ending MPI")
      lacks(why.advice, "timer")
    end
  )

  it("does not blame a serial phase before the timer, though both scale alike", function()
    local why, summary = recording.explain {
      count = 2,
      wall = 1,
      plan = { objective = { name = "t", direction = "minimize" } },
      run = function() return { metrics = { t = 0.3 } } end,
      doing = function(thread, phase)
        if phase < 0.7 then return thread == 1 and SETUP end
        return thread == 1 and WORK or LOCKED
      end,
    }
    assert.same(
      { "unknown", "unknown", {} },
      { why.cause, summary.points[2].bottleneck.kind, why.where }
    )
    has(why.text, "the objective times only a part of the run")
  end)

  it("waits for stacks before it blames anything in a short MPI run with a rate", function()
    local why = analysis.summarize(folder.results {
      axes = { simulate.threads(1, 2) },
      plan = { objective = { name = "steps", direction = "maximize" } },
      measure = function(p)
        local metrics = { ["threads.samples"] = 9, steps = p.threads == 1 and 3 or 4 }
        local threads = { details = { programs = { "mpirun", "solver" } } }
        local wall = p.threads == 1 and 1 or 0.8
        return {
          wall = wall,
          user = 0.7,
          sys = 0,
          metrics = metrics,
          collectors = { threads = threads },
        }
      end,
    }).scaling[1].why
    assert.equal("unknown", why.cause)
    has(why.missing, "benchlua explain")
  end)

  local function locked_beside(queued)
    return recording.explain {
      count = 2,
      wall = 0.9,
      doing = function(thread) return thread == 1 and WORK or LOCKED end,
      run = function(count)
        return {
          metrics = { ["threads.queued"] = queued[count], ["cpu.others"] = 4 * queued[count] },
        }
      end,
    }
  end

  it("promises a gain only where other load took nothing", function()
    has(locked_beside({ 0, 0 }).advice, "could reach")
    for _, queued in ipairs { { 0.4, 0.3 }, { 0.4, 0 }, { 0, 0.3 } } do
      lacks(locked_beside(queued).advice, "could reach")
    end
  end)

  it("does not call a loaded baseline's waiting useful work", function()
    local why, summary = locked_beside { 0.4, 0.3 }
    assert.near(0.6, summary.points[1].account.work, 1e-6)
    assert.near(0.4, summary.points[1].account.neighbor, 1e-6)
    assert.near(0.6 / 0.9 / 2, why.account.work, 1e-6)
    assert.equal("lock", why.cause)
    has(why.missing, "took 40% of the time of 1 thread")
  end)
end)
