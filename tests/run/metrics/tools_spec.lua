-- The fixtures are excerpts of what Debian 12's builds of these programs printed, byte for byte.

local files = require "benchlua.base.files"
local printed = require "tests.support.printed"
local sandbox = require "tests.support.sandbox"

local AMBIGUOUS = "matches different numbers"

-- Each has its files, which are runs in order, a pattern, and the last run's value or refusal.
local CASES = {
  { "ab", "Requests per second:%s+(%S+)", 7539.66 },
  { "ab", "Time per request:%s+(%S+)", 0.133 },
  { "bash-time", "real%s+(%S+)", 61.205 },
  { "bash-time", "real%s+([%d.]+)", 61.205 },
  { "bash-time", "([%d.]+)s", AMBIGUOUS },
  { "dd-slow dd-fast", "s, ([%d.]+)", 59000 },
  { "dd-fast dd-slow", "([%d.]+) .B/s", 0.0019 },
  { "dd-slow dd-fast", "copied, (%S+)", 0.444072 },
  { "dd-slow dd-fast", "(%S+) MB/s", "leave 'MB/s' out" },
  { "ffmpeg", "speed=%s*([%d.]+)", 21.4 },
  { "ffmpeg", "speed=%s*(%S+)", 21.4 },
  { "ffmpeg", "frame=%s*(%d+)", 300 },
  { "ffmpeg", " time=(%S+)", 12 },
  { "ffmpeg", "time=(%S+)", AMBIGUOUS },
  { "ffmpeg", "bitrate=(%S+)", "not a number" },
  { "fio-direct fio-cached", "IOPS=([%d.]+)", 1086000 },
  { "fio-direct", "IOPS=(%S+)", 17600 },
  { "fio-direct fio-cached", "clat %b():.-avg=([%d.]+)", 0.67423 },
  { "fio-direct fio-cached", "clat %b():.-max=([%d.]+)", 2734.9 },
  { "fio-cached fio-direct", "99%.00th=%[%s*(%d+)", 126000 },
  { "fio-direct fio-cached", "BW=([%d.]+)", 530 },
  { "fio-direct", "avg=([%d.]+)", AMBIGUOUS },
  { "gfortran", "tiny%s+(%S+)", 2.5e-105 },
  { "gfortran", "huge%s+(%S+)", -2.5e105 },
  { "gfortran", "double%s+(%S+)", 12000 },
  { "gfortran", "listed%s+(%S+)", 1.5e-7 },
  { "gfortran", "tiny%s+([%d.]+)", "capture its exponent" },
  { "gfortran", "overflow%s+(%S+)", "not a number" },
  { "gnu-time", "([%d.]+)elapsed", 61.5 },
  { "gnu-time", "(%S+)elapsed", 61.5 },
  { "gnu-time", "(%d+)maxresident", 1636 },
  { "gnu-time-v", "Elapsed.-: ([%d.]+)", 62.3 },
  { "gnu-time-v", "Maximum resident.-(%d+)", 1588 },
  { "go", "(%S+) ns/op", AMBIGUOUS },
  { "go", { pattern = "(%S+) ns/op", pick = "median" }, 10019 },
  { "go", "step3 took ([%d.]+)", 3723 },
  { "go", { pattern = "step[012] took (%S+)", pick = "sum" }, 62352850 },
  { "grep-color", "tps =.-([%d.]+)", 890.214252 },
  { "gromacs", "Performance:%s+(%S+)", 116.742 },
  { "hpl", "^WR.- (%S+)$", 20.46 },
  { "hpl", "^WR.- ([%d.]+)$", "matches nothing" },
  { "hpl", "HPL_eps=([%d.]+)", "capture its exponent" },
  { "lammps", "Loop time of (%S+)", AMBIGUOUS },
  { "lammps", { pattern = "(%S+) timesteps/s", pick = "last" }, 2274.698 },
  { "lammps", { pattern = "Loop time of (%S+)", pick = "sum" }, 0.702028 },
  { "lammps", "wall time: (%S+)", 0 },
  { "openssl", "sha256%s+(%S+)", 1287497960 },
  { "openssl", "sha256%s+([%d.]+)k", 1287497.96 },
  { "pgbench", "tps = ([%d.]+)", 890.214252 },
  { "pgbench", "latency average = (%S+)", 1.123 },
  { "pgbench-progress", "(%S+) tps", AMBIGUOUS },
  { "pgbench-progress", { pattern = "(%S+) tps", pick = "max" }, 946 },
  { "redis-benchmark", "SET:.-([%d.]+)", 99108.03 },
  { "redis-benchmark", "(%S+) requests per second", AMBIGUOUS },
  { "redis-benchmark", "overall: ([%d.]+)", "overwrite" },
  { "redis-benchmark-csv", '"SET","([%d.]+)"', 98846.79 },
  { "rsync", "([%d.]+).B/s", 5.99 },
  { "rsync", "/s%s+(%S+)", 2 },
  { "rsync", "^%s*(%d+)", "comma" },
  { "sysbench", "events per second:%s+(%S+)", 4057.54 },
  { "sysbench", "total time:%s+(%S+)", 2.002 },
  { "sysbench", "95th percentile:%s+(%S+)", 0.3 },
  { "wrk-many wrk-few", "Latency%s+([%d.]+)", 0.1741 },
  { "wrk-few wrk-many", "Latency%s+(%S+)", 4300 },
  { "wrk-many wrk-few", " 50%%%s+([%d.]+)", 0.081 },
  { "wrk-few wrk-many", "Req/Sec%s+([%d.]+)", 70050 },
  { "wrk-few wrk-many", "Requests/sec:%s*([%d.]+)", 67560.22 },
  { "zstd", "%), +(%S+) MB/s", 365.5 },
}

describe("the output of real programs", function()
  it("gives the right number, or a refusal that names the cause", function()
    local box = sandbox.new()
    for index, case in ipairs(CASES) do
      local read, run = printed.reader(box, case[2]), nil
      for name in case[1]:gmatch "%S+" do
        run = read(assert(files.read(("tests/fixtures/printed/%s.txt"):format(name))))
      end
      local about = ("case %d, %s: %s"):format(index, case[1], run.warnings[1])
      if type(case[3]) == "number" then
        assert.near(case[3], assert(run.metrics.m, about), 1e-12 * math.abs(case[3]), about)
      else
        assert.is_nil(run.metrics.m, about)
        sandbox.has(run.warnings[1], case[3])
      end
    end
  end)
end)
