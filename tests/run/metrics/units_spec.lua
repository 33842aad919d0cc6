local json = require "benchlua.base.json"
local printed = require "tests.support.printed"
local sandbox = require "tests.support.sandbox"
local stored = require "benchlua.run.metrics.stored"

describe("a metric's unit", function()
  local box
  before_each(function() box = sandbox.new() end)

  local function second_value(one, other, pattern, name)
    local read = printed.reader(box, pattern or "x ([%d.]+)", name)
    read(one .. "\n")
    local run = read(other .. "\n")
    return run.metrics[name or "m"], run.warnings[1]
  end

  it("is that of its first value, to which later ones are converted", function()
    for _, case in ipairs {
      { "1.90ms", "950.00us", 0.95 },
      { "950 µs", "1.9 ms", 1900 },
      { "950 \181s", "1 second", 1e6 },
      { "1.9\u{A0}ms│", "950\u{202F}μs│", 0.95 },
      { "1.9 ± 0.1 ms", "950 +/- 12 us", 0.95 },
      { "900Mi", "2Gi", 2048 },
      { "5 ms: 7 rows", "2 s: 7 rows", 2000 },
      { "5 nsec", "2 usecs", 2000 },
      { "59.5s", "1.5m", 90 },
      { "59.5s", "1m0.5s", 60.5 },
      { "900ms", "0:01:30", 90000 },
      { "30 minutes", "2 hours", 120 },
      { "5 [ms]", "2 [s]", 2000 },
      { "900 MB/s", "1.2 GB/s", 1200 },
      { "900 kB/s", "1.2 MB/s", 1200 },
      { "900KB", "1.5MB", 1536 },
      { "900 MiB/sec", "2 GiB/s", 2048 },
      { "512 bytes", "2 KiB", 2048 },
      { "900 Mbits/sec", "1.2 Gbits/sec", 1200 },
      { "900 Mbps", "200 MB/s", 1600 },
      { "9 megabytes per second", "2 gigabytes per second", 2000 },
      { "900 MFLOPS", "1.2 GFLOPS", 1200 },
      { "900 GFlop/s", "1.2 TFlop/s", 1200 },
      { "900 ops/s", "1.2 kops/s", 1200 },
      { "900 Keys/s", "1.2 MKeys/s", 1200000 },
      { "900 K ops/s", "1.2 M ops/s", 1200 },
      { "900 ops/s", "1.2 million ops/s", 1200000 },
      { "900/s", "1.2k/s", 1200 },
      { "900", "1.2k", 1200 },
      { "900 ns/op", "1.2 µs/op", 1200 },
      { "5 req/s", "120 req/min", 2 },
      { "5it/s", "4s/it", 0.25 },
      { "5 ns/day", "2 us/day", 2000 },
      { "5 ns/day", "2 hours/ns", nil },
      { "5 zip", "7 Gzip", 7 },
      { "1 error", "2 errors", 2 },
      { "1 passed", "2", 2 },
      { "0", "2 ms", 2 },
      { "2 ms", "0", 0 },
    } do
      assert.equal(case[3], second_value("x " .. case[1], "x " .. case[2]), case[2])
    end
    assert.equal(1200, second_value("x 900", "x 1.2k", "x ([%d.]+)k?$"))
    assert.equal(1200, second_value("x 900k", "x 1.2M", "x ([%d.]+)[kM]"))
    assert.equal(0.95, second_value("x 1.9ms", "x 950us", "x (%S+)"))
    assert.equal(2000, second_value("(usec): n=1, x 5", "(msec): n=1, x 2"))
    assert.equal(2000, second_value("a (usec):\n b\n x 5", "a (msec):\n b\n x 2"))
  end)

  it("is told when it changes, and changes nothing otherwise", function()
    assert.same({ 950 }, { second_value("x 3us", "x 950us") })
    sandbox.has(select(2, second_value("x 3ms", "x 950us")), "all given in ms")
  end)

  it("leaves out a value that measures something else", function()
    for _, other in ipairs { "x 5 MB", "x 5", "x 5 ops/s" } do
      local value, warning = second_value("x 3 ms", other)
      assert.is_nil(value)
      sandbox.has(warning, "an earlier value has ms")
    end
    sandbox.has(select(2, second_value("x 3ms", "x 5us", "x (%d+)ms")), "leave 'ms' out")
  end)

  it("is given to the runs of another process, which may have lacked the pick", function()
    local function measured(output)
      local run = printed.reader(box, "x (%d+)")(output)
      run.status, run.dir = "ok", "."
      stored.admit({ m = { pattern = "x (%d+)", pick = "last", unit = "ms" } }, run, box.dir)
      assert.matches("^%[", json.encode(run.warnings)) -- a list, even once it has been emptied
      return { run.metrics.m, run.units.m, run.ambiguous }
    end
    assert.same({ 2000, "ms" }, measured "x 2 s\n")
    assert.same({ 3000, "ms" }, measured "x 2 s\nx 3 s\n")
  end)

  it("is the one that its name states", function()
    for _, case in ipairs {
      { "p99_ms", "x 950us", 0.95 },
      { "p99_ms", "x 0:01.5", 1500 },
      { "p99_ms", "x 7", 7 },
      { "p99_ms", "x 7 min 3", 7 },
      { "p99_ms", "3 thread(s): x 7", 7 },
      { "p99_ms", "total (s): 3, p99_ms=7", 7, "=(%d+)" },
      { "peak_kib", "x 1500 kB", 1500 },
      { "peak_mib", "x 1.5G", 1536 },
      { "peak_rss", "x 1500 kB", 1500 },
      { "speed_mib", "x 2 GiB/s", 2048 },
      { "time_s", "x 7 m 100", 7 },
      { "wall", "x 7 ms", 7 },
      { "mb_s", "x 7 MB/s", 7 },
    } do
      local run = printed.reader(box, case[4] or "x ([%d.]+)", case[1])(case[2])
      assert.same({ case[3], {} }, { run.metrics[case[1]], run.warnings }, case[2])
    end
  end)
end)
