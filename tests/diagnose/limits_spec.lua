local analysis = require "benchlua.report.summary"
local constraints = require "benchlua.model.constraints"
local latency = require "tests.support.latency"
local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"
local exits, has, lacks = sandbox.exits, sandbox.has, sandbox.lacks

local function under(limit, axes, plan)
  return analysis.summarize(
    latency.results(tables.merge({ at_most = { p99_ms = limit } }, plan), axes)
  )
end

describe("a limit on a metric", function()
  it("keeps a point that breaks it out of `scaling`, `answers` and `choice`", function()
    local summary = under(5)
    assert.same({ 16, 16 }, { summary.scaling[1].best, summary.scaling[1].recommended })
    assert.same(
      { 3, 3, 3 },
      { summary.answers[1].point, summary.choice[1].point, summary.choice[1].fastest.point }
    )
    local within = tables.map(summary.points, function(at) return at.within_limits end)
    assert.same({ true, true, true, false, false }, within)
    assert.equal(
      "Use 16 clients: it gives rps 8000, and p99_ms is 4.00 ms, within its limit of 5.00 ms. "
        .. "Beyond the limit, 256 clients would give rps 15059 (1.88× better), with p99_ms 34.0 ms.",
      summary.answers[1].headline
    )
  end)

  it("holds over several axes, and on each line", function()
    local axes =
      { { name = "threads", values = { 1, 4 } }, { name = "clients", values = { 16, 64, 256 } } }
    local summary = under(5, axes, { scale = "threads", choose = { "clients" } })
    assert.same({ threads = 4, clients = 64 }, summary.choice[1].params)
    assert.same({ threads = 1, clients = 16 }, summary.choice[1].baseline)
    local recommended = tables.map(summary.scaling, function(line) return line.recommended or 0 end)
    assert.same({ 4, 4, 0 }, recommended)
  end)

  it("says so when every point keeps it, and when none does", function()
    has(under(50).answers[1].headline, "Use 256 clients: ")
    has(under(50).answers[1].headline, "Every point keeps the limit, p99_ms at most 50.0 ms.")
    local summary = under(1)
    assert.matches(
      "^No answer: no point keeps the limit.* nearest is 1 client, with p99_ms 2.1",
      summary.answers[1].headline
    )
    assert.same(
      {},
      { summary.answers[1].point, summary.choice[1].params, summary.scaling[1].recommended }
    )
  end)

  it("recommends no point at which the metric is absent", function()
    local results = latency.results { at_most = { p99_ms = 50 } }
    for _, run in ipairs(results.runs) do
      run.metrics.p99_ms = run.params.clients < 256 and run.metrics.p99_ms or nil
    end
    local headline = analysis.summarize(results).answers[1].headline
    assert.matches("^Use 64 clients: .* no value for p99_ms with 256 clients", headline)
    results.experiment.plan.at_most = { other = 1 }
    has(analysis.summarize(results).answers[1].headline, "No answer: no run gave a value for other")
  end)

  it("can be a floor, and may rule out the smallest count", function()
    local plan =
      { objective = { name = "p99_ms", direction = "minimize" }, at_least = { rps = 5000 } }
    local summary = analysis.summarize(latency.results(plan))
    assert.equal(16, summary.choice[1].count)
    has(summary.answers[1].headline, "rps is 8000, not below its limit of 5000")
  end)

  it("is not kept by a median whose runs lie on both sides of it", function()
    for limit, clients in pairs { [4.001] = 4, [9.999] = 16, [10.001] = 16 } do
      assert.equal(clients, under(limit).choice[1].count)
    end
    assert.same({}, under(5).answers[1].caveats)
  end)

  it("takes a unit where the metric has one, and guesses none", function()
    assert.same(
      { wall = 0.25, p99_ms = 300, p50_us = 1500, max_rss = 2 ^ 31, errors = 0, gain = -1.5 },
      constraints.field {
        wall = "250ms",
        p99_ms = "0.3s",
        p50_us = "1.5 ms",
        max_rss = "2GiB",
        errors = 0,
        gain = "-1.5",
      }
    )
    for given, problem in pairs {
      [{ p99 = "5ms" }] = "p99: its unit is not known",
      [{ requests_per_s = "5s" }] = "its unit is not known",
      [{ p99_ms = "5GiB" }] = 'such as "5ms"',
      [{ p99_ms = 0 / 0 }] = "expected a number",
      [{ errors = true }] = "expected a number",
    } do
      has(select(2, pcall(constraints.field, given)), problem)
    end
  end)
end)

describe("a limit on the command line", function()
  local RUN = [[benchlua run -r 1 --collect none --out out -L threads 1,2,4 'echo rate={threads}00 p99={threads}' ]]
    .. [[--metric 'rate=rate=(%d+)' --metric 'p99_ms=p99=(%d+)' --maximize rate ]]

  it("decides a run, is shown with each point, and can be changed by `report`", function()
    local box = sandbox.new()
    local out = exits(0, box:sh(RUN .. "--at-most p99_ms=2.5ms")).out
    has(out, "Use 2 threads")
    has(out, "4.00 ms, over")
    lacks(out, "2.00 ms, over")
    assert.matches("within_limits.*true.*true.*false", box:read "out/summary.csv")
    has(exits(0, box:sh "benchlua report out").out, "Use 2 threads")
    has(exits(0, box:sh "benchlua report out --at-most p99_ms=1").out, "Use 1 thread")
    has(exits(0, box:sh "benchlua report out --at-least rate=300").out, "no point keeps the limits")
    has(exits(2, box:sh "benchlua report out --at-most p98_ms=1").err, "did you mean 'p99_ms'")
  end)

  it("is checked before anything runs", function()
    local box = sandbox.new()
    has(exits(2, box:sh(RUN .. "--at-most p9_ms=2")).err, "there is no metric 'p9_ms'")
    has(exits(2, box:sh(RUN .. "--at-most 5ms")).err, "is not of the form NAME=VALUE")
    has(exits(2, box:sh(RUN .. "--at-most rate=1 --at-most rate=2")).err, "given twice")
    has(
      exits(2, box:sh(RUN .. "--at-most rate=1 --at-least rate=2")).err,
      "nothing could keep both"
    )
    assert.is_false(box:exists "out")
    has(exits(0, box:sh(RUN .. "--at-most wall=1s --dry-run")).out, "wall at most 1.00 s")
  end)
end)
