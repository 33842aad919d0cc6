local bench = require "benchlua"
local core = require "benchlua.core"
local meter = require "benchlua.host.load.meter"
local sandbox = require "tests.support.sandbox"
local stat = require "benchlua.host.proc.stat"

describe("a CPU meter #asan", function()
  -- One second in which the ticks saw 10 busy, while the precise idle clock leaves 30.
  local before =
    stat.parse "cpu  0 0 0 0 0 0 0 0 0 0\ncpu4 100 0 100 500 50 0 0 0 0 0\ncpu6 1 1 1 1 1 1 1 1 0 0\n"
  local after = stat.parse "cpu  0 0 0 0 0 0 0 0 0 0\ncpu4 106 0 104 575 45 0 0 0 6 0\n"

  for source, expected in pairs { idle = 0.3, ticks = 10 / 80 } do
    it(
      "by " .. source .. " follows its formula, and has no figure for a CPU gone offline",
      function()
        local gauge <close> = meter.open(source, { 4, 6 })
        local first, second = gauge:read(before, 10), gauge:read(after, 11)
        assert.near(expected, meter.share(first, second, 4), 1e-9)
        assert.is_nil(meter.share(first, second, 6))
        assert.is_nil(meter.share(first, first, 4))
      end
    )
  end

  it("by auto says why it passed over a better source", function()
    local gauge <close> = meter.open("auto", bench.cpus())
    assert.equal(gauge.source ~= "cycles", gauge.passed_over ~= nil)
  end)

  it("by cycles gives the reason when the counter cannot be had", function()
    assert.error_matches(
      function() meter.open("cycles", bench.cpus(), { type = 1, config = 9999 }) end,
      "cycles meter is not available: %a"
    )
  end)

  local has_root = bench.read "/sys/fs/cgroup/cpuacct/release_agent"
  it("by tasks covers all that ran on a CPU, or says what it needs", function()
    if not has_root then
      return assert.error_matches(function() meter.open("tasks", bench.cpus()) end, "cpuacct")
    end
    local cpu = bench.cpus()[#bench.cpus()]
    local gauge <close> = meter.open("tasks", { cpu })
    local first = gauge:read()
    local spun =
      bench.spawn({ sandbox.workload "limited", "plain", 1, 100, 0.2, cpus = { cpu } }):wait()
    local second = gauge:read()
    local busy = second.busy[cpu] - first.busy[cpu]
    assert.is_true(
      busy >= spun.user + spun.sys - 0.02 and busy < 2 * (second.span[cpu] - first.span[cpu])
    )
  end)

  -- cpu-clock counts idle time too, so at its own calibrated rate every CPU reads as full.
  local CPU_CLOCK = { type = 1, config = 0 }
  local probe = core.counter { type = 1, config = 0, cpu = bench.cpus()[1] }
  local spec = probe and probe:close() and it or pending
  spec("by cycles opens, calibrates and reads a counter for each CPU #root", function()
    local gauge <close> = meter.open("cycles", bench.cpus(), CPU_CLOCK)
    local first = gauge:read()
    bench.sleep(0.1)
    local second = gauge:read()
    for _, cpu in ipairs(bench.cpus()) do
      assert.near(
        1,
        (second.busy[cpu] - first.busy[cpu]) / (second.span[cpu] - first.span[cpu]),
        0.3
      )
    end
  end)
end)
