-- Made-up totals, for machines that the corpus has no recordings of.

local analysis = require "benchlua.report.summary"
local folder = require "tests.support.folder"
local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"

-- A run of 10 s that keeps `used` CPUs busy. Bare keys are metrics of `threads`.
local function run(used, given, fields)
  local metrics = { ["threads.samples"] = 100, ["threads.running"] = used }
  for key, value in pairs(given or {}) do
    metrics[key:find "%." and key or "threads." .. key] = value
  end
  local record = { wall = 10, user = 10 * used, sys = 0, metrics = metrics, collectors = {} }
  return tables.merge(record, fields or {})
end

local function judge(record, asked)
  local point = analysis.summarize(folder.results {
    axes = { asked and { name = "threads", values = { asked } } },
    cpus = 128,
    rounds = 1,
    measure = function() return record end,
  }).points[1]
  return point.bottleneck, point.time, point.nodes
end

describe("on 128 CPUs", function()
  for _, case in ipairs {
    { "cpu", 64, run(63) },
    { "cpu", 130, run(127, { queued = 3 }) },
    { "cpu", 8, run(8, { ["cpu.others"] = 100 }) },
    { "cpu", 64, run(4, {}, { cpus = "0-3" }) },
    { "oversubscribed", 256, run(127, { queued = 128 }) },
    { "oversubscribed", 8, run(1, { queued = 7 }) },
    { "neighbor", 128, run(90, { queued = 38 }, { load = { own = 30 } }) },
    { "neighbor", 128, run(96, { ["cpu.steal"] = 25 }) },
    { "lock", 64, run(6, { futex = 58, mutex = 58 }) },
    { "lock", 8, run(0.05, { futex = 7, mutex = 7, asleep = 1 }) },
    { "lock", 4, run(1.36, { queued = 1.14, futex = 1.5, mutex = 1.5 }, { cpus = "0-1" }) },
    { "serial", 64, run(6, { futex = 58, busiest = 99 }) },
    { "serial", nil, run(3, { team = 32, busiest = 100 }) },
    { "kernel", 64, run(6, { asleep = 58, kernel_wait = 58 }) },
    { "kernel", nil, run(1, { asleep = 7, kernel_wait = 7 }) },
    { "disk", 64, run(2, { disk = 61 }) },
    { "disk", 1, run(0.1, { disk = 0.9, ["memory.paged_in"] = 1e9 }, { major_faults = 1e5 }) },
    { "waiting", 64, run(20, { asleep = 44, dozing = 69, busiest = 32 }) },
    { "waiting", 8, run(0.2, { futex = 7.8, contended = 7.8 }) },
    { "waiting", 1, run(0.003, { queued = 0.3, asleep = 1.7, busiest = 5, ["cpu.others"] = 128 }) },
    { "waiting", nil, run(0.05, { queued = 4, asleep = 46, dozing = 92, ["cpu.others"] = 2 }) },
    {
      "neighbor",
      1,
      run(0.05, { queued = 0.95, asleep = 1, busiest = 100, ["cpu.others"] = 128 }),
    },
    { "neighbor", 1, run(0.05, { queued = 0.95, asleep = 1, busiest = 9, ["cpu.others"] = 128 }) },
    {
      "oversubscribed",
      4,
      run(1, { queued = 3 }, { cpus = "0", load = { own = 90, cpus = "1" } }),
    },
  } do
    local kind, asked, record = table.unpack(case, 1, 3)
    it(
      ("%s of %s is %s"):format(record.user / 10, asked, kind),
      function() assert.equal(kind, judge(record, asked).kind) end
    )
  end

  it("counts only the load on CPUs that its working threads could use", function()
    local function beside(task_time, groups)
      local collectors = {
        cpu = { details = { task_time = task_time, task_span = 10 } },
        threads = { details = { allowed = groups } },
      }
      local found =
        judge(run(0.5, { queued = 3.5, ["cpu.others"] = 3 }, { collectors = collectors }), 4)
      return { found.kind, found.measures.others }
    end
    local pinned = { { cpus = "0", cpu_time = 4.99 }, { cpus = "0-127", cpu_time = 0.01 } }
    local elsewhere = { ["0"] = 5, ["7"] = 10, ["8"] = 10, ["9"] = 10 }
    assert.same({ "pinning", 0 }, beside(elsewhere, pinned))
    assert.same({ "pinning", 0.5 }, beside(tables.merge(elsewhere, { ["0"] = 10 }), pinned))
    assert.same({ "neighbor", 3 }, beside(elsewhere, { { cpus = "0,7-9", cpu_time = 5 } }))
  end)

  it("mentions a strong second", function()
    local found = judge(run(78, { queued = 178, ["cpu.others"] = 50 }), 256)
    assert.same({ "oversubscribed", "neighbor" }, { found.kind, found.second.kind })
    assert.is_nil(judge(run(127, { queued = 128 }), 256).second)
  end)

  it("judges inflation in a fixed time by the work done", function()
    local function at(value)
      return analysis.summarize(folder.results {
        axes = { { name = "threads", values = { 1, 64 } } },
        cpus = 128,
        plan = { objective = { name = "my.events", direction = "maximize" } },
        measure = function(p)
          return run(p.threads, { ["my.events"] = p.threads == 1 and 100 or value })
        end,
      }).points[2].bottleneck
    end
    assert.equal("cpu", at(6000).kind)
    assert.equal("inflation", at(1600).kind)
    sandbox.has(at(1600).evidence, "4.00×")
  end)
end)

describe("with too little evidence", function()
  it("it names the true cause", function()
    sandbox.has(judge(run(1, { samples = 2 }, { wall = 0.15 })).evidence, "too short")
    sandbox.has(judge(run(1, { samples = 2, count = 5000 })).evidence, "5000 threads are costly")
    sandbox.has(judge(run(1, { samples = 2, count = 4 })).evidence, "sampled too rarely")
  end)

  it("it says what would help", function()
    sandbox.has(judge(run(1, { samples = 2 })).advice, "interval")
    sandbox.has(judge(run(1, {}, { metrics = {} })).advice, '"threads"')
    assert.equal("unknown", judge(run(1, {}, { remote = true })).kind)
  end)
end)

describe("on several nodes", function()
  local function spread(nodes)
    local record = run(0.01, {}, { remote = true })
    for node, part in pairs(nodes) do
      record.collectors[node .. "/threads"] = {}
      for key, value in pairs(tables.merge(part.metrics, { ["cpu.allowed"] = 8 })) do
        record.metrics[node .. "/" .. key] = value
      end
    end
    return judge(record, 16)
  end

  it("the nodes add up", function()
    local found, _, nodes = spread { a = run(8), b = run(7.9) }
    assert.equal("the program keeps 15.90 of its 16 CPUs busy", found.evidence)
    assert.same({ "a", 8 }, { nodes[1].name, nodes[1].cpus_used, nodes[1].lag, nodes[2].lag })
  end)

  it("the one in trouble is named, though the others spin", function()
    local found, _, nodes = spread { a = run(8), b = run(4, { queued = 4, ["cpu.others"] = 4 }) }
    assert.equal("neighbor", found.kind)
    sandbox.has(found.evidence, "on b, ")
    assert.truthy(nodes[2].lag and not nodes[1].lag)
  end)

  it("the one that works while the others wait lags", function()
    local _, _, nodes = spread { a = run(8), b = run(2, { team = 8, asleep = 6 }) }
    assert.truthy(nodes[1].lag and not nodes[2].lag)
  end)
end)
