local browser = require "tests.support.browser"
local analysis = require "benchlua.report.summary"
local page = require "benchlua.report.page"
local pages = require "tests.support.pages"
local sandbox = require "tests.support.sandbox"
local simulate = require "tests.support.simulate"
local has, lacks = sandbox.has, sandbox.lacks

local function rendered(results)
  results.dir = sandbox.new().dir
  local summary = analysis.summarize(results)
  return page.render(summary, results), summary.choice[1]
end

local function wrong(reason)
  return { wall = 0.1, status = "failed", ruled_out = "check", error = "check failed: " .. reason }
end

local KNOBS =
  { block = { 16, 64, 256 }, opt = { "-O2", "-Ofast", pages.HOSTILE }, idle = { "", "-g" } }

local function solver(params)
  if params.opt == "-Ofast" then return wrong "line 1 is '<b>7' instead of '6'" end
  return { wall = (params.block == 256 and 0.5 or 1) * (params.opt == "-O2" and 1 or 0.8) }
end

browser.describe("the page of a tuning", function()
  it("shows the gain, each knob's part in it, every trial and every pair", function()
    local source, winner = rendered(simulate.tuning { knobs = KNOBS, measure = solver })
    local words = pages.text(source)
    has(words, "Gain 2.50×")
    has(words, "block 256 was 16 2.00× (2.00 – 2.00)")
    has(words, "opt -Ofast is ruled out")
    has(words, "line 1 is &#39;&lt;b&gt;7&#39;")
    lacks(words, "and no statistic includes them")
    lacks(source, "<script>alert")
    assert.equal(#winner.history, pages.count(source, "<title>run "))
    assert.equal(winner.pairs, select(2, source:gsub("pair %d+, baseline: 1.00 s", "")))
    assert.equal(winner.pairs, pages.count(source, ", recommended: 0.400 s</title>"))
  end)

  it("claims no gain where no knob helps, or the baseline fails", function()
    for _, run in ipairs { { wall = 1 }, { wall = 1, status = "failed", error = "exit status 3" } } do
      local words = pages.text(
        (rendered(simulate.tuning { knobs = KNOBS, measure = function() return run end }))
      )
      has(words, run.status and "No answer" or "Keep your baseline")
      lacks(words, "What each change gains")
      lacks(words, "Gain ")
    end
  end)

  it("stays small, and fits a phone, with 200 points of 10 knobs", function()
    local knobs = {}
    for index = 1, 10 do
      knobs["a_rather_long_knob_" .. index] = { 1, 2, 3, 4 }
    end
    local function measure(params) return { wall = 5 - params.a_rather_long_knob_1 } end
    local results = simulate.tuning { knobs = knobs, measure = measure, plan = { trials = 8 } }
    for number = 1, 200 do
      local params = {}
      for index = 1, 10 do
        params["a_rather_long_knob_" .. index] = 1 + (number * 5237 >> 2 * index - 2) % 4
      end
      local run = number % 5 == 0 and wrong("sum " .. number) or { status = "ok", wall = 6 }
      run.run, run.round, run.params, run.stage = 1000 + number, 1, params, "search"
      run.metrics, run.collectors, run.warnings = {}, {}, {}
      table.insert(results.runs, run)
    end
    local source, winner = rendered(results)
    assert.is_true(winner.searched >= 200)
    assert.is_true(#source < 150000, #source)
    local script = "const { scrollWidth, clientWidth, scrollHeight } = document.documentElement;"
      .. "return [scrollWidth - clientWidth, scrollHeight];"
    local answer = browser.open(source, { width = browser.PHONE }):ask(script)
    assert.equal(0, answer[1])
    assert.is_true(answer[2] < 7000, answer[2])
  end)
end)

describe("the page of a sweep", function()
  it("says why a point is ruled out, though it has a time", function()
    local words = pages.text(pages.of(sandbox.new(), {
      axes = { { name = "threads", values = { 1, 2, 4 } } },
      rounds = 2,
      measure = function(params, round)
        return params.threads == 4 and round == 2 and wrong "sum 7" or { wall = 1 / params.threads }
      end,
    }))
    has(words, "Use 2 threads")
    has(words, "1 point was ruled out: threads 4.")
    has(words, "its check: sum 7")
  end)
end)
