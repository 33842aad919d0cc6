local guest = require "tests.support.guest"
local sandbox = require "tests.support.sandbox"
local servers = require "tests.support.servers"

-- The client's script keeps the server busy until the sampler has had a good look at it.
local function experiment(server, socket)
  local command = ([[redis-cli -s %s eval "while true do end" 0 > /dev/null &
    until timeout 5 redis-cli -s %s ping | grep -q BUSY; do :; done
    seen stacks 20; redis-cli -s %s script kill; wait]]):gsub("%%s", socket)
  local fields = "server = { %s }, command = %q, collectors = { 'threads', 'stacks' }"
  return guest.experiment(fields:format(server, command))
end

local IMPATIENT = " --busy-reply-threshold 1 "

describe("a server, with Yama at 1 #guest,", function()
  it("has its stacks, though it is a daemon", function()
    local results =
      experiment(servers.redis(IMPATIENT .. "--daemonize yes --pidfile pid"), "redis.sock")
    sandbox.has(results.box:read "out/runs/0001/server/stacks.folded", "evalGenericCommand")
  end)

  it("that runs already is measured without the stacks that Yama forbids", function()
    local box = sandbox.new()
    local socket = box:path "redis.sock"
    local job =
      box:start("exec redis-server --port 0 --save '' --unixsocket " .. socket .. IMPATIENT)
    box:await "redis.sock"
    local run =
      experiment(("pid = %d, ready = 'redis-cli -s %s ping'"):format(job.pid, socket), socket).run
    job:signal "TERM"
    sandbox.exits(0, job:wait())
    assert.is_true(run.server.user > 0 and run.metrics["server/threads.running"] > 0)
    sandbox.has(run.collectors["server/stacks"].notes[1], "ptrace_scope")
  end)
end)
