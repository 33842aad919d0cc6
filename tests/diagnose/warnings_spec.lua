local analysis = require "benchlua.report.summary"
local folder = require "tests.support.folder"
local noise = require "tests.support.noise"
local random = require "benchlua.base.random"
local sandbox = require "tests.support.sandbox"
local simulate = require "tests.support.simulate"
local tables = require "benchlua.base.tables"

-- `fields(round, threads)` gives what is unusual about a run; `wall` gets 1% of noise.
local function warnings(fields, options)
  local generator = random.new(1)
  return analysis.summarize(folder.results(tables.merge({
    axes = { simulate.threads(1, 2) },
    rounds = 20,
    measure = function(params, round)
      local run = fields(round, params.threads) or {}
      run.wall = (run.wall or 1) * noise.normal(generator, 0.01)
      return run
    end,
  }, options))).warnings
end

local function only(kind, words, found)
  assert.same({ kind }, tables.map(found, function(warning) return warning.kind end))
  sandbox.has(found[1].text, words)
end

local function always(fields)
  return function() return tables.merge(fields) end
end

describe("warnings", function()
  it("are absent on plain noise", function() assert.same({}, warnings(always {})) end)

  it("say that a word among the counts leaves no scaling", function()
    local function with(values) return { axes = { { name = "threads", values = values } } } end
    only("no-scaling", "threads, because 'auto' is", warnings(always {}, with { 1, 2, "auto" }))
    assert.same({}, warnings(always {}, with { "few", "many" }))
  end)

  it("name a slow first run, and not a fast one", function()
    local function first(wall)
      return function(round, threads) return round == 1 and threads == 2 and { wall = wall } end
    end
    only("first-run", "The first run of threads 2 was", warnings(first(2)))
    only("first-run", "warmup = 3", warnings(first(2), { plan = { warmup = 2 } }))
    only("outliers", "run 2 gave", warnings(first(0.5)))
  end)

  it("name drift in either direction, if it is large enough to matter", function()
    only(
      "drift",
      "slower than the first",
      warnings(function(round) return { wall = 1 + round / 200 } end)
    )
    only("drift", "warmup", warnings(function(round) return { wall = 1 - round / 200 } end))
    assert.same(
      {},
      warnings(function(round) return { wall = 1 + round / 1e4 } end, { rounds = 200 })
    )
  end)

  it("name outliers", function()
    only(
      "outliers",
      "threads 1 (and 1 other point): run 13",
      warnings(function(round) return round == 7 and { wall = 3 } end)
    )
  end)

  it("name two clusters, and do not call one of them outliers", function()
    only(
      "clusters",
      "14 near",
      warnings(function(round) return round % 3 == 0 and { wall = 1.5 } end)
    )
  end)

  it("name a host that differs", function()
    local function hosts(slower)
      return function(round)
        return { host = "n" .. round % 3, wall = round % 3 == 1 and slower or 1 }
      end
    end
    only("hosts", "Runs on n1 were", warnings(hosts(1.045)))
    assert.same({}, warnings(hosts(1)))
  end)

  it("name other tasks, but not the burner, the collectors, or the meter's blur", function()
    local busy = { metrics = { ["cpu.others"] = 0.62 } }
    only("other-tasks", "about 0.6 CPUs during 40 of 40 runs", warnings(always(busy)))
    for _, excuse in ipairs {
      { load = { mode = "add", target = 30, own = 30 } },
      { load = { mode = "add", target = 60, own = 60, cpus = "1" } },
      { collectors = { heavy = { cpu = 0.5 } } },
      { wall = 0.02 },
      { remote = true },
    } do
      assert.same({}, warnings(always(tables.merge(busy, excuse))))
    end
    assert.same({}, warnings(always(busy), { cpus = 128 }))
  end)

  it("name other tasks beside a burner or a collector that ran elsewhere", function()
    local busy = { metrics = { ["cpu.others"] = 0.62 }, cpus = "0" }
    for _, elsewhere in ipairs {
      { load = { mode = "add", target = 90, own = 90, cpus = "1-3" } },
      { collectors = { heavy = { cpu = 0.9 } } },
    } do
      local found = warnings(always(tables.merge(busy, elsewhere)), { cpus = 128 })
      only("other-tasks", "about 0.6 CPUs", found)
    end
  end)

  it("name no tasks on CPUs that pinned threads could not use", function()
    local function beside(cpus)
      local collectors = {
        cpu = { details = { task_time = { ["0"] = 1, ["1"] = 1 }, task_span = 1 } },
        threads = { details = { allowed = { { cpus = cpus, threads = 1, cpu_time = 1 } } } },
      }
      return warnings(
        always { metrics = { ["cpu.others"] = 1 }, user = 1, sys = 0, collectors = collectors }
      )
    end
    assert.same({}, beside "0")
    only("other-tasks", "about 1.0 CPUs", beside "0-1")
  end)

  it("name steal time and a governor that scales", function()
    only("steal", "8.0%", warnings(always { metrics = { ["cpu.steal"] = 8 } }))
    assert.same({}, warnings(always { metrics = { ["cpu.steal"] = 0.5 } }))
    only("governor", "'ondemand'", warnings(always {}, { machine = { governor = "ondemand" } }))
    assert.same({}, warnings(always {}, { machine = { governor = "performance" } }))
  end)

  it("count the runs that failed or lack the objective", function()
    local found = warnings(
      function(round) return round == 3 and { status = "failed", error = "exit status 4" } end
    )
    only("failed", "2 of 40 runs failed", found)
    only("failed", "threads 1: exit status 4. See runs/0005/stderr.", found)
    found = warnings(
      function(round) return round > 2 and { metrics = { ops = 1 } } end,
      { plan = { objective = { name = "ops", direction = "maximize" } } }
    )
    only("no-objective", "4 successful runs gave no value for ops", found)
  end)

  it("pass on what the runs said, once each and not without end", function()
    only("run", "left a child (40 runs)", warnings(always { warnings = { "left a child" } }))
    local broken = { collectors = { mine = { error = "boom" } } }
    only("run", "collector mine: boom (40 runs)", warnings(always(broken)))
    local found = warnings(
      function(round, threads) return { warnings = { round .. "/" .. threads } } end
    )
    assert.same({ 21, "runs.jsonl holds 20 more warnings." }, { #found, found[21].text })
  end)
end)
