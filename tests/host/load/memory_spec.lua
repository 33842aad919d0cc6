local bench = require "benchlua"
local buffers = require "benchlua.host.load.buffers"
local cgroup = require "benchlua.host.proc.cgroup"
local core = require "benchlua.core"
local sandbox = require "tests.support.sandbox"
local exits, has = sandbox.exits, sandbox.has

local MIB = 1 << 20
local cpu = bench.cpus()[#bench.cpus()]

local function resident() return core.scan(bench.read "/proc/self/status", "RssAnon") * 1024 end

describe("a memory load #asan #tsan", function()
  it("has filled its buffer when it starts, and gives it back", function()
    local before = resident()
    local load <close> = bench.burn { percent = 0, kind = "memory", cpus = { cpu } }
    local during = resident()
    assert.equal(0, load:stop().bandwidth)
    assert.is_true(during - before > 120 * MIB and during - resident() > 120 * MIB)
  end)

  it("reports each CPU's bandwidth and their sum", function()
    local cpus = table.move(bench.cpus(), 1, 2, 1, {})
    local load <close> = bench.burn { percent = 20, kind = "memory", cpus = cpus }
    local function has_moved(id) return load:read().moved[id] > 0 end
    sandbox.wait_for("work", function() return has_moved(cpus[1]) and has_moved(cpus[#cpus]) end)
    local stats, sum = load:stop(), 0
    for _, row in ipairs(stats) do
      assert.near(load:read().moved[row.cpu], row.bandwidth * stats.seconds, 1)
      sum = sum + row.bandwidth
    end
    assert.same({ "memory", sum }, { stats.kind, stats.bandwidth })
  end)

  it("is recorded with its runs, where a CPU load has neither kind nor bandwidth", function()
    local box = sandbox.new()
    local script = [[for _, kind in ipairs { "memory", "cpu" } do
      bench.experiment { runs = 1, command = { "true" }, collectors = {}, sweep = { load = { 50 } },
        burn = { kind = kind, cpus = { %d } } }
    end]]
    exits(0, box:script(script:format(cpu)))
    local memory, plain = box:runs()[1].load, box:runs("out-2")[1].load
    assert.same({ "memory", "number" }, { memory.kind, type(memory.bandwidth) })
    assert.same({ 50 }, { plain.target, plain.kind, plain.bandwidth })
  end)

  it("shows its bandwidth on the command line, which refuses another kind", function()
    local box = sandbox.new()
    local result = box:sh(("benchlua burn 60 --kind memory --cpus %d --for 200ms"):format(cpu))
    assert.matches("moved\n.*%% +[%d.]+ %a*B/s\n$", exits(0, result).out)
    has(exits(2, box:sh "benchlua burn 60 --kind memroy").err, "did you mean 'memory'")
  end)

  it(
    "whose buffer the kernel refuses is an error, and leaves no thread",
    function() has(select(2, core.burner(cpu, nil, nil, 1 << 60)), "Cannot allocate memory") end
  )
end)

describe("the buffers of a memory load", function()
  it("divide four times a cache among the threads that share it", function()
    local topology = { caches = { "0-3,8-11", "4-7,12-15" }, cache_size = 96 * MIB }
    local sizes = buffers.sizes({ 0, 1, 8, 12 }, topology)
    assert.same({ [0] = 128 * MIB, 128 * MIB, [8] = 128 * MIB, [12] = 384 * MIB }, sizes)
  end)

  it("stay beyond a core's own caches on 512 CPUs", function()
    local topology = { caches = { "0-255", "256-511" }, cache_size = 300 * MIB }
    assert.equal(8 * MIB, buffers.sizes(bench.range(0, 511), topology)[511])
  end)

  it(
    "are large where the cache is unknown",
    function() assert.same({ 64 * MIB, 64 * MIB }, buffers.sizes { 1, 2 }) end
  )

  it("are held against the tightest cgroup limit, v1 or v2, less cached files", function()
    local box = sandbox.new()
    for name, text in pairs {
      ["job/memory.max"] = "max\n",
      ["job/memory.current"] = "100\n",
      ["v2/memory.max"] = "1000\n",
      ["v2/memory.high"] = "900\n",
      ["v2/memory.current"] = "700\n",
      ["v2/memory.stat"] = "anon 400\ninactive_file 200\nactive_file 100\n",
      ["v1/memory.limit_in_bytes"] = "800\n",
      ["v1/memory.usage_in_bytes"] = "700\n",
      ["v1/memory.stat"] = "active_file 1\ntotal_inactive_file 20\ntotal_active_file 30\n",
    } do
      box:write(name, text)
    end
    assert.is_nil(cgroup.free_memory { box:path "job" })
    assert.equal(500, cgroup.free_memory { box:path "job", box:path "v2" })
    assert.equal(150, cgroup.free_memory { box:path "v1", box:path "v2" })
  end)
end)
