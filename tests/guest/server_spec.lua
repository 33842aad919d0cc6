local guest = require "tests.support.guest"
local sandbox = require "tests.support.sandbox"
local servers = require "tests.support.servers"

-- Ended by the clock, and long, as the server idles while an emulated client starts.
local function experiment(server, arguments, fields)
  local command = ("timeout 15 %s-q -n 100000000 %s"):format(servers.BENCHMARK, arguments)
  local source = "server = { %s }, command = %q, accept = { 124 }, %s"
  return guest.experiment(source:format(server, command, fields or ""))
end

local SCRIPTED = [[-c 8 eval "for i = 1, 100000 do end" 0]]

describe("a server on a large machine #guest", function()
  it("has its one busy thread named, with its stacks, though Yama is at 1", function()
    local results =
      experiment(servers.redis "--daemonize yes --pidfile pid", SCRIPTED, "explain = true")
    guest.is_limited_by("serial", results)
    assert.equal("server", results.point.bottleneck.side)
    sandbox.has(results.box:read "out/explain/runs/0001/server/stacks.folded", "evalGenericCommand")
  end)

  it("that competes with its client is given whole cores of its own", function()
    local results = experiment(servers.redis() .. "cpus = '3'", "-c 32 -t get", "cpus = '3'")
    guest.is_limited_by("competition", results)
    local parting = results.point.bottleneck.cpus
    local last, first = parting.server:match "^0%-(%d+)$", parting.client:match "^(%d+)%-15$"
    assert.same({ last + 1, 0 }, { tonumber(first), first % 2 })
  end)

  it("that runs already is judged without the stacks that Yama forbids", function()
    local box = sandbox.new()
    local socket = box:path "redis.sock"
    local job = box:start("exec redis-server --port 0 --save '' --unixsocket " .. socket)
    local server = ("pid = %d, ready = 'redis-cli -s %s ping'"):format(job.pid, socket)
    local results = experiment(server, ("-s %s %s"):format(socket, SCRIPTED), "explain = true")
    job:signal "TERM"
    sandbox.exits(0, job:wait())
    guest.is_limited_by("serial", results)
    sandbox.has(results.box:json("out/summary.json").answers[1].why.missing, "ptrace_scope")
  end)
end)
