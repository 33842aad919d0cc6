local analysis = require "benchlua.report.summary"
local folder = require "tests.support.folder"
local sandbox = require "tests.support.sandbox"
local simulate = require "tests.support.simulate"
local tables = require "benchlua.base.tables"
local exits, has, lacks = sandbox.exits, sandbox.has, sandbox.lacks

local FAILURE = { status = "failed", exit_code = 3, error = "exit status 3", wall = 0.01 }

-- Perfect scaling over 8 rounds, but for the runs that `trouble` gives other fields.
local function results_of(trouble, ...)
  return folder.results {
    axes = { ... and simulate.threads(...) or simulate.threads(1, 2, 4) },
    rounds = 8,
    measure = function(params, round)
      return tables.merge({ wall = 1 / params.threads }, trouble(params.threads, round) or {})
    end,
  }
end

local function answer(results)
  local summary = analysis.summarize(results)
  return summary.answers[1].headline, summary.scaling[1]
end

describe("a count that fails", function()
  for _, failures in ipairs { 1, 3, 4, 7, 8 } do
    it(("%d of 8 runs is named, and loses to one that never does"):format(failures), function()
      local headline, scaling =
        answer(results_of(function(n, round) return n == 4 and round <= failures and FAILURE end))
      assert.same({ 2, 2 }, { scaling.best, scaling.recommended })
      has(headline, ("It failed with 4 threads in %d of 8 runs (exit status 3)."):format(failures))
      has(headline, "more fail")
    end)
  end

  it("mostly is not recommended even if all do", function()
    local headline, scaling =
      answer(results_of(function(_, round) return round > 1 and FAILURE end))
    assert.is_nil(scaling.recommended)
    has(headline, "No answer: no point succeeded in most of its runs.")
  end)

  it("is named first if it is the answer, however many others fail", function()
    local function once(_, round) return round == 1 and FAILURE end
    local headline = answer(results_of(once, 1, 2, 3, 4, 5, 6, 7))
    has(headline, "It failed with 7 threads in 1 of 8 runs")
    has(headline, "and 3 other points.")
  end)

  it("mostly does not lead a search", function()
    local results = simulate.results {
      axes = { simulate.search(1, 64) },
      plan = { runs = 8 },
      measure = function(params, round)
        return params.threads > 12 and round % 8 ~= 1 and FAILURE or { wall = 1 / params.threads }
      end,
    }
    local _, scaling = answer(results)
    assert.is_true(scaling.recommended > 8 and scaling.recommended <= 12)
    assert.is_true(math.max(table.unpack(results.state.search[1].finalists)) <= 12)
  end)
end)

describe("the headline", function()
  it("adds nothing when all went well", function()
    assert.equal("Use 4 threads: 4.00× faster than 1.", (answer(results_of(function() end))))
  end)

  for words, fields in pairs {
    ["(timed out after 1 s)"] = { status = "timeout", error = "timed out after 1 s" },
    ["(prepare failed: no)."] = { status = "not-started", error = "prepare failed: no\nits log" },
    ["ignored, and count as results, with 2 threads in 1 of 8 runs (exit status 3)"] = {
      exit_code = 3,
    },
    ["(exit status 137, a kill for memory)"] = { exit_code = 137, out_of_memory = true },
    ["no value with 2 threads in 1 of 8 runs"] = { wall = false },
  } do
    it("says " .. words, function()
      has(answer(results_of(function(n, round) return n == 2 and round == 1 and fields end)), words)
    end)
  end

  it("names an interrupt and what it left untried, until the runs are made up for", function()
    local results = results_of(function(n) return n == 4 and { status = "interrupted" } end)
    results.state.ended = nil
    has(answer(results), "The experiment was interrupted. Not tried: 4 threads.")
    results = results_of(function(_, round) return round == 1 and { status = "interrupted" } end)
    lacks(answer(results), "interrupted")
  end)

  it("says that it stopped at the first failure, and how to go on without that point", function()
    local box = sandbox.new()
    local first_fails = "'[ -e bad ] || echo {ranks} > bad; [ {ranks} != $(cat bad) ]'"
    exits(1, box:sh("benchlua run -r 2 --out out -L ranks 1,2,4 " .. first_fails))
    local headline = box:json("out/summary.json").answers[1].headline
    local others = ({ "2,4", "1,4", [4] = "1,2" })[tonumber(box:read "bad")]
    has(headline, "It stopped at the first failure")
    assert.matches((others:gsub("(%d),(%d)", "Not tried: .*%1.* and .*%2")), headline)
    has(headline, "-L ranks " .. others)
    lacks(headline, "every run failed")
    exits(0, box:sh(("benchlua run -r 2 --out on -L ranks %s %s"):format(others, first_fails)))
  end)

  it("leaves the larger counts out too, if a smaller one than the failed has worked", function()
    local results = results_of(function(n) return n == 4 and FAILURE end, 1, 2, 4, 8)
    results.runs, results.state.ended = tables.first(results.runs, 3), nil
    results.experiment.plan.on_failure = "stop"
    has(answer(results), "start again with `threads=1,2`.")
  end)

  it("names the exit status of a command that wins because -i ignores it", function()
    local box, flags = sandbox.new(), "-i -r 2 --metric 'cost=cost (%d)' --minimize cost"
    exits(
      0,
      box:sh(("benchlua run %s --out out 'echo cost 1; exit 3' 'echo cost 2'"):format(flags))
    )
    local headline = box:json("out/summary.json").answers[1].headline
    has(headline, "The best is 'echo cost 1; exit 3'")
    has(headline, "'echo cost 1; exit 3' in 2 of 2 runs (exit status 3)")
  end)
end)
