-- What is recorded of each side, on real servers. Verdicts depend on the machine's load, so
-- tests/diagnose/sides_spec.lua has the rules, and tests/bench/servers.lua scores them.

local sandbox = require "tests.support.sandbox"
local servers = require "tests.support.servers"
local tables = require "benchlua.base.tables"
local exits, has = sandbox.exits, sandbox.has

local function measure(box, server, command, fields)
  local source = "bench.experiment { server = { %s }, command = %q, runs = 1, %s }"
  local result = exits(0, box:script(source:format(server, command, fields or "")))
  assert.same({}, servers.survivors(box))
  return box:runs()[1], box:json "out/summary.json", result.out
end

local function programs(run, name) return tables.set(run.collectors[name].details.programs) end

describe("the two sides", function()
  it("of redis have their own threads, memory, CPU time and stacks", function()
    local box = sandbox.new()
    local client = [[%s -c 5 -l eval "for i = 1, 1e6 do end" 0 &
      until redis-cli -s redis.sock info stats | grep -q 'commands_processed:[0-9][0-9]'; do sleep 0.02; done
      seen threads 9; kill $!; wait]]
    local run, summary, screen =
      measure(box, servers.redis(), client:format(servers.BENCHMARK), "explain = true")
    assert.same({ ["redis-server"] = true }, programs(run, "server/threads"))
    assert.is_nil(programs(run, "threads")["redis-server"])
    assert.is_true(run.server.user > 0 and run.server.max_rss > 1 << 20)
    assert.is_true(run.metrics["threads.sockets"] >= 5 and run.metrics["threads.sockets"] <= 6)
    assert.is_true(run.metrics["threads.worker_socket"] > 0)
    local sides = summary.points[1].sides
    assert.same({ "server", "client" }, { sides[1].name, sides[2].name })
    has(box:sh("cat out/explain/runs/*/server/stacks.folded").out, "evalGenericCommand")
    has(screen, "server + client CPUs")
    has(box:read "out/report.html", "Server CPUs")
  end)

  it("of PostgreSQL include the workers that come and go", function()
    local box = sandbox.new()
    local server, pgbench = servers.postgres(box)
    -- What the main process has reaped, in ticks, is all the time of the workers.
    local reaped = "awk '{ print $16 + $17 }' /proc/$(head -n 1 pg/data/postmaster.pid)/stat"
    local script = box:write("x.sql", "SELECT count(*) FROM generate_series(1, 100000)")
    local command = ("%s; %s -C -c 2 -t 20 -f %s >&2; %s"):format(reaped, pgbench, script, reaped)
    local run = measure(box, server, command)
    local before, after = box:read("out/runs/0001/stdout"):match "(%d+)\n(%d+)"
    local workers = (after - before) / 100
    assert.is_true(workers > 0.2)
    assert.near(workers, run.server.user + run.server.sys, 0.05 + 0.15 * workers)
  end)

  it("tell a wait for a row's lock from a wait for the client, and show its place", function()
    local box = sandbox.new()
    local server, pgbench = servers.postgres(box, "-c synchronous_commit=off")
    -- One client keeps the row while it sleeps, so the other seven wait for it.
    local script = box:write(
      "x.sql",
      "BEGIN;\nUPDATE pgbench_branches SET bbalance = 1;\nSELECT pg_sleep(0.02);\nEND;"
    )
    local run = measure(
      box,
      server,
      pgbench .. "-c 8 -t 8 -f " .. script,
      "collectors = { 'threads', 'stacks' }"
    )
    assert.is_true(run.metrics["server/threads.worker_lock"] > 0)
    has(box:read "out/runs/0001/server/stacks.folded", ";ProcSleep;")
  end)
end)
