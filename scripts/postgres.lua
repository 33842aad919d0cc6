-- How many connections does PostgreSQL serve best, with and without a sync at each commit?
-- It needs Debian's postgresql. The cluster is a new one in a scratch folder, on a Unix socket.
local bench = require "benchlua"
local lfs = require "lfs"

local seconds = tonumber(os.getenv "PGBENCH_SECONDS") or 2
local scale = tonumber(os.getenv "PGBENCH_SCALE") or 10
local scratch = ("%s/benchlua-postgres-%x"):format(os.getenv "TMPDIR" or "/tmp", math.random(0))

-- PostgreSQL refuses to run as root.
local user = lfs.attributes("/proc/self", "uid") == 0 and "nobody" or nil

-- Debian keeps the server's programs off the PATH.
local newest <close> = assert(io.popen "ls -dv /usr/lib/postgresql/*/bin | tail -n 1")
local env = {
  PATH = (newest:read "l" or "/usr/bin") .. ":" .. os.getenv "PATH",
  PGDATA = scratch .. "/data",
  PGHOST = scratch,
  PGPORT = 5432,
  PGUSER = "bench",
  PGDATABASE = "postgres",
}

local function run(command, as)
  local outcome = bench.spawn({ command = command, env = env, cwd = "/", user = as }):wait()
  assert(outcome and outcome.status == "ok", "this failed: " .. command)
end

local function make_cluster()
  run 'mkdir -m 700 "$PGHOST"'
  if user then run(('chown %s "$PGHOST"'):format(user)) end
  local steps = [[set -e; exec > /dev/null
    initdb --username=bench --auth=trust --locale=C --no-sync
    pg_ctl start -o "-h '' -k \"$PGHOST\""
    pgbench --initialize --quiet --scale=%d 2> "$PGHOST/log" || { cat "$PGHOST/log" >&2; exit 1; }
    pg_ctl stop]]
  run(steps:format(scale), user)
end

-- The client is the lighter side, and gets a quarter of the CPUs.
local cpus = bench.cpus()
local quarter = math.max(1, #cpus // 4)
local server_cpus = { table.unpack(cpus, 1, math.max(1, #cpus - quarter)) }

-- In pgbench's default transaction, every client updates one of only `scale` rows, so more clients
-- than that would measure row locks. simple-update leaves those updates out.
local pgbench = "pgbench --no-vacuum -b simple-update -M prepared -c {clients} -j %d -T %d"

bench.experiment {
  name = "postgres",
  server = {
    command = [[postgres -h "" -k "$PGHOST" -N 300 -c synchronous_commit={sync}]],
    ready = { "pg_isready" },
    env = env,
    cwd = scratch,
    user = user,
    cpus = server_cpus,
    grace = "30s", -- it writes a checkpoint as it stops
  },
  command = pgbench:format(quarter, seconds),
  env = env,
  cpus = { table.unpack(cpus, #cpus - quarter + 1) },
  sweep = { clients = bench.powers(1, math.min(256, 8 * #server_cpus)), sync = { "on", "off" } },
  scale = "clients",
  metrics = { tps = "tps = ([%d.]+)" },
  maximize = "tps",
  warmup = 1,
  setup = make_cluster,
  cleanup = { "rm", "-rf", scratch },
}
