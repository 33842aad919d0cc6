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

-- With --threads, only a timer of 250 ms ends redis-benchmark's run, and the rate comes in steps.
-- So several copies share the connections evenly, and their rates are added up.
local function load_generators(params)
  local copies = math.min(half, params.clients)
  while params.clients % copies ~= 0 do
    copies = copies - 1
  end
  local one = ("redis-benchmark -s redis.sock -c %d -n %d -t set -r 100000 --csv"):format(
    params.clients // copies,
    requests
  )
  return copies == 1 and one or ("seq %d | xargs -P %d -I COPY %s"):format(copies, copies, one)
end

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
  command = load_generators,
  cwd = scratch,
  cpus = client_cpus,
  sweep = { threads = bench.powers(1, math.min(half, 8)), clients = { 1, 64 } },
  metrics = { rps = { pattern = '"SET","([%d.]+)"', pick = "sum" } },
  maximize = "rps",
  warmup = 1,
  setup = { "mkdir", "-m", "700", scratch },
  cleanup = { "rm", "-r", scratch },
}
