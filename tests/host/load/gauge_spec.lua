local bench = require "benchlua"
local gauge = require "benchlua.host.load.gauge"
local sandbox = require "tests.support.sandbox"

local SCHEDSTAT = { ["/proc/schedstat"] = "version 17\ntimestamp 1\ncpu0 0 0 0 0 0 0 5 6 7\n" }

local function with_cpuidle(machine, ...)
  machine = setmetatable({}, { __index = machine })
  for _, cpu in ipairs { ... } do
    machine[("/sys/devices/system/cpu/cpu%d/cpuidle/state0/time"):format(cpu)] = "0\n"
  end
  return machine
end

local function choose(machine, cpus, source, mode)
  local options = { cpus = cpus, source = source or "auto", mode = mode or "hold" }
  return gauge.choose(options, function(path) return machine[path] end)
end

describe("the gauge of a hold", function()
  it("is the best that serves all of its CPUs", function()
    assert.equal("cpuidle", choose(with_cpuidle(SCHEDSTAT, 0, 200), { 0, 200 }))
    assert.equal("schedstat", choose(with_cpuidle(SCHEDSTAT, 0), { 0, 63 }))
    assert.is_nil(choose(SCHEDSTAT, { 0, 64 }))
    assert.is_nil(choose({}, { 0 }))
  end)

  it("is not taken for add, or in place of a meter that was asked for", function()
    assert.is_nil(choose(SCHEDSTAT, { 0 }, "auto", "add"))
    assert.is_nil(choose(SCHEDSTAT, { 0 }, "idle"))
  end)

  it("says why it cannot be had", function()
    assert.error_matches(function() choose({}, { 3 }, "cpuidle") end, "CPU 3 has no cpuidle driver")
    assert.error_matches(function() choose({}, { 3 }, "schedstat") end, "no /proc/schedstat")
    assert.error_matches(function() choose(SCHEDSTAT, { 3 }, "schedstat", "add") end, "mode hold")
  end)

  local cpu = bench.cpus()[#bench.cpus()]
  local source = gauge.choose { cpus = { cpu }, source = "auto", mode = "hold" }
  local with_one = source and it or pending

  local function busy_seconds(stats) return (stats.total or 0) / 100 * stats.seconds end

  -- How well it holds its percent is for tests/bench/load.lua.
  with_one("counts processes that are too short to be seen #asan #tsan", function()
    local load <close> = bench.burn { percent = 1, cpus = { cpu }, mode = "hold" }
    local loop = "for i in $(seq 200); do env true; done"
    local outcome = bench.spawn({ command = loop, cpus = { cpu } }):wait()
    local stats = load:stop()
    assert.equal(source, stats.source)
    assert.is_true(busy_seconds(stats) > (outcome.user + outcome.sys) / 2)
  end)

  with_one("has a total at 0, where it burns nothing #asan #tsan", function()
    local _ <close> = bench.burn { percent = 100, cpus = { cpu } }
    local load <close> = bench.burn { percent = 0, kind = "memory", cpus = { cpu }, mode = "hold" }
    sandbox.wait_for("a total", function() return busy_seconds(load:stats()) > 0.1 end)
    assert.equal(0, load:stop().bandwidth)
  end)
end)
