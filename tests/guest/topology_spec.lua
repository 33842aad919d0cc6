local bench = require "benchlua"
local cpulist = require "benchlua.base.cpulist"
local guest = require "tests.support.guest"
local reader = require "benchlua.store.reader"
local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"
local whole_series = require "tests.support.whole_series"
local exits, has = sandbox.exits, sandbox.has

local NOTHING = [[command = { "true" }, collectors = {}]]

local HALVES = { "0-7", "8-15" }
local WHOLE = {
  sockets = HALVES,
  numa = HALVES,
  caches = HALVES,
  cache_size = 16 << 20,
  cores = { "0-1", "2-3", "4-5", "6-7", "8-9", "10-11", "12-13", "14-15" },
}

local function counts(machine)
  return { cpulist.format(machine.cpus), machine.online, machine.cores, machine.sockets }
end

local function sampled_cpus(results)
  local seen = {}
  local rows = whole_series(reader.open(results.box:path "out"), results.run, "cpu").rows
  for _, row in ipairs(rows) do
    if row.id ~= "all" then seen[row.id] = true end
  end
  local ids = tables.map(tables.keys(seen), math.tointeger)
  table.sort(ids)
  return cpulist.format(ids)
end

describe("the stored machine #guest", function()
  it("has its sockets, NUMA nodes, caches and cores", function()
    local machine = guest.experiment(NOTHING).machine
    assert.same({ "0-15", 16, 8, 2 }, counts(machine))
    assert.same(WHOLE, machine.topology)
  end)

  it("counts what a cpuset allows, and keeps the whole topology", function()
    local job <close> = guest.cgroup { ["cpuset.cpus"] = "2-4", ["cpuset.mems"] = "0" }
    local machine = guest.experiment(NOTHING, job.enter).machine
    assert.same({ "2-4", 16, 2, 1 }, counts(machine))
    assert.same(WHOLE, machine.topology)
  end)
end)

describe("an offline CPU #guest", function()
  it("is left out of the machine, the samples and the load", function()
    local _ <close> = guest.offline(5)
    local results = guest.experiment [[command = "seen threads 2", burn = { percent = 0 }]]
    local machine = results.machine
    assert.same({ "0-4,6-15", 15 }, { cpulist.format(machine.cpus), machine.online })
    assert.same({ "0-4,6-7", "8-15" }, machine.topology.sockets)
    assert.equal("0-4,6-15", sampled_cpus(results))
    assert.same({ 15, "0-4,6-15" }, { results.run.metrics["cpu.allowed"], results.run.load.cpus })
  end)

  it("leaves its core with one thread", function()
    local _ <close> = guest.offline(5)
    local machine = guest.experiment(NOTHING).machine
    assert.same({ 8, "4" }, { machine.cores, machine.topology.cores[3] })
  end)

  it("is refused by name", function()
    local _ <close> = guest.offline(5)
    local box = sandbox.new()
    has(exits(2, box:sh "benchlua run --cpus 4-5 true").err, "CPU 5")
    has(exits(2, box:sh "benchlua burn 10 --cpus 4-5 --for 1s").err, "CPU 5")
  end)

  it("stops its burn thread, which would else load another CPU, until it is back", function()
    local load <close> = bench.burn { percent = 100, kind = "memory", cpus = "5" }
    local function moved() return load:read().moved[5] end
    -- A thread that works at 100 never sleeps.
    local function await_sleeps(count)
      local function sleeps() return bench.scan(guest.burn_status()[1], "voluntary_ctxt_switches") end
      local enough = sleeps() + count
      sandbox.wait_for("the burner to rest", function() return sleeps() >= enough end)
    end
    local stopped_at
    do
      local _ <close> = guest.offline(5)
      await_sleeps(5)
      stopped_at = moved()
      await_sleeps(20)
      assert.equal(stopped_at, moved())
    end
    sandbox.wait_for("the burner to work again", function() return moved() > stopped_at end)
    assert.same({ "5" }, guest.burn_threads())
  end)

  it("that goes during a run ends neither the run, its collectors nor its load", function()
    local box = sandbox.new()
    local job = box:start_script [[bench.experiment { runs = 1,
      burn = { percent = 5, mode = "hold", cpus = "4-5" },
      command = "touch began; until test -e gone; do sleep 0.2; done; seen threads 3" }]]
    box:await "began"
    local _ <close> = guest.offline(5)
    box:write("gone", "")
    exits(0, job:wait())
    local run = box:runs()[1]
    assert.equal("ok", run.status)
    assert.is_number(run.metrics["cpu.busy"])
    assert.is_nil(run.load.total)
    has(table.concat(run.warnings), "CPU 5 went offline")
    for name, collector in pairs(run.collectors) do
      assert.same({ name, 0 }, { name, collector.restarts, collector.error })
    end
  end)
end)
