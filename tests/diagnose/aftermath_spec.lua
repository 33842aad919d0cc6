local curves = require "benchlua.measure.curves"
local folder = require "tests.support.folder"
local problems = require "benchlua.report.summary.problems"
local sandbox = require "tests.support.sandbox"
local simulate = require "tests.support.simulate"
local tables = require "benchlua.base.tables"
local has = sandbox.has

describe("the run after a stopped one", function()
  -- Each round runs 1 thread for 8 s, and 2 for 4 s. `changes` are by the runs' numbers.
  local function said(rounds, stopped, changes)
    local results = folder.results {
      axes = { simulate.threads(1, 2) },
      rounds = rounds,
      measure = function(p, round)
        local number = 2 * (round - 1) + p.threads
        local own = number == stopped and { status = "timeout" }
          or number == stopped + 1 and { follows_stop = ("run %d timed out"):format(stopped) }
        return tables.merge({ wall = 8 / p.threads }, own or {}, changes[number] or {})
      end,
    }
    return problems.after_a_stop(curves.of(results)[1])
  end

  it(
    "is connected with it if it fails",
    function()
      has(said(2, 1, { [2] = { status = "failed" } }), "Run 2 failed right after run 1 timed out.")
    end
  )

  it("is connected with it if its failure is ignored", function()
    has(said(2, 1, { [2] = { exit_code = 1 } }), "Run 2 failed right after")
    assert.is_nil(said(2, 3, { [2] = { exit_code = 1 }, [4] = { exit_code = 1 } }))
  end)

  it("is connected with it in the answer, after a timeout and after an interrupt", function()
    local box = sandbox.new()
    local locking = "'mkdir lock || exit 1; touch began; sleep 60'"
    local result = box:sh("benchlua run -i -r 2 --timeout 2 --out a " .. locking)
    has(result.out, "Run 2 failed right after run 1 timed out.")
    box:sh "rm -r lock began"
    local job = box:start("exec benchlua run -r 1 --out b " .. locking)
    box:await "began"
    job:signal "INT"
    job:wait()
    has(box:sh("benchlua resume b").out, "Run 2 failed right after run 1 was interrupted.")
  end)

  it("is connected with it if it is oddly quick, even if all later runs are too", function()
    local quick = { wall = 1 }
    local words = "Run 4 came right after run 3 timed out, and took only 1.00 s where 4.00 s"
    has(said(4, 3, { [4] = quick, [6] = quick, [8] = quick }), words)
    has(said(3, 1, { [2] = quick }), "took only 1.00 s where 4.00 s")
    has(said(2, 2, { [1] = { status = "timeout" }, [3] = quick }), "took only 1.00 s where 8.00 s")
  end)

  it("is not mentioned if it is as usual, or only as slow as the stopped one", function()
    assert.is_nil(said(3, 1, {}))
    assert.is_nil(said(3, 4, { [5] = { wall = 7 } }))
    assert.is_nil(said(1, 1, { [2] = { status = "timeout" } }))
  end)
end)
