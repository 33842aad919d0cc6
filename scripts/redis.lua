-- How many I/O threads should redis use, for few connections and for many?
-- It needs Debian's redis-server, and listens only on a Unix socket in a scratch folder.
local bench = require "benchlua"

local requests = tonumber(os.getenv "REDIS_REQUESTS") or 100000
local scratch = ("%s/benchlua-redis-%x"):format(os.getenv "TMPDIR" or "/tmp", math.random(0))

-- Each side gets half of the CPUs, so that they do not compete.
-- redis's I/O threads spin, so there are no more of them than it has CPUs.
local cpus = bench.cpus()
local half = math.max(1, #cpus // 2)
local server_cpus, client_cpus =
  { table.unpack(cpus, 1, half) }, { table.unpack(cpus, #cpus - half + 1) }

bench.experiment {
  name = "redis",
  server = {
    command = "redis-server {config}",
    config = [[
      port 0
      unixsocket redis.sock
      save ""
      io-threads {threads}
      io-threads-do-reads yes
    ]],
    ready = "redis-cli -e -s redis.sock ping", -- -e: it fails while redis loads its data
    cwd = scratch,
    cpus = server_cpus,
  },
  command = ("redis-benchmark -s redis.sock -c {clients} -n %d -t set -r 100000 --csv"):format(
    requests
  ) .. (half > 1 and " --threads " .. half or ""),
  cwd = scratch,
  cpus = client_cpus,
  sweep = { threads = bench.powers(1, math.min(half, 8)), clients = { 1, 64 } },
  metrics = { rps = '"SET","([%d.]+)"' },
  maximize = "rps",
  warmup = 1,
  setup = { "mkdir", "-m", "700", scratch },
  cleanup = { "rm", "-r", scratch },
}
