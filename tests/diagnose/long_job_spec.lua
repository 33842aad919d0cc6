local analysis = require "benchlua.report.summary"
local page = require "benchlua.report.page"
local recordings = require "tests.corpus.recordings"
local sandbox = require "tests.support.sandbox"
local terminal = require "benchlua.report.terminal"
local has, lacks = sandbox.has, sandbox.lacks

describe("a long job with a serial set-up and a serial checkpoint", function()
  local results
  before_each(function() results = recordings.open "long-perf/solver-checkpoint" end)

  local function why() return analysis.summarize(results).choice[1].why end

  it("is blamed for the checkpoint, and costs what the whole job does", function()
    local summary = analysis.summarize(results)
    local screen, two = terminal.render(summary, results), summary.points[2]
    has(screen, "write_checkpoint (solver.c:")
    lacks(screen, "read_mesh")
    assert.matches("steps/s +whole job +core%-hours", screen)
    assert.equal(two.metrics["progress.projected"], two.projected)
    assert.is_true(two.projected_ci[1] < two.projected and two.projected < two.projected_ci[2])
    assert.near(2 * two.projected / 3600, two.core_hours, 1e-9)
    has(page.render(summary, results), "window/stacks.folded")
  end)

  it("is blamed for the same if its windows differ in length", function()
    for _, run in ipairs(results.runs) do
      local window, factor = run.window, run.params.threads == 1 and 2 or 1
      window.wall, window.user, window.sys =
        factor * window.wall, factor * window.user, factor * window.sys
    end
    assert.equal("serial", why().cause)
  end)

  it("gives all whole jobs in one unit", function()
    for _, run in ipairs(results.runs) do
      local seconds = 180 / run.params.threads
      run.metrics["progress.projected"], run.progress.projected_ci =
        seconds, { seconds - 5, seconds + 5 }
    end
    local summary = analysis.summarize(results)
    has(terminal.render(summary, results), "180 s ± 5")
    has(page.render(summary, results), "180 s ± 5")
  end)

  it("keeps an interval that reaches further on one side", function()
    for _, run in ipairs(results.runs) do
      run.metrics["progress.projected"], run.progress.projected_ci = 100, { 95, 160 }
    end
    assert.same({ 95, 160 }, analysis.summarize(results).points[2].projected_ci)
  end)

  it("gets no account from whole runs, which are mostly set-up", function()
    for _, run in ipairs(results.runs) do
      run.window = nil
    end
    assert.equal("unknown", why().cause)
    assert.equal("unknown", analysis.summarize(results).points[2].bottleneck.kind)
  end)

  it("has no projection and no cost where its rate is unsteady", function()
    for _, run in ipairs(results.runs) do
      run.progress.unsteady, run.metrics["progress.projected"] = true, nil
    end
    local summary = analysis.summarize(results)
    assert.is_nil(summary.points[2].projected or summary.points[2].core_hours)
    has(summary.answers[1].headline, "Its rate is unsteady, so it has no projection.")
  end)
end)
