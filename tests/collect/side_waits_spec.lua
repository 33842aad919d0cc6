local bench = require "benchlua"
local core = require "benchlua.core"
local sandbox = require "tests.support.sandbox"
local side_waits = require "benchlua.collect.side_waits"

local function number_of(name)
  for number = 0, 500 do
    if core.call_name(number) == name then return number end
  end
end

-- The shares of a process's threads, each given by its share of running and its calls in turn.
local function shares(pid, threads)
  local call
  local waits = side_waits.new(function() return call end)
  for _, thread in ipairs(threads) do
    local account = { folder = "" }
    for _, name in ipairs(thread) do
      call, account.last = ("%d 0x0 0x1 0x0 0x0"):format(number_of(name)), { reason = "asleep" }
      local row = { pid = pid, running = thread.running, queued = 0, disk = 0, futex = 0 }
      row.asleep = 100 - thread.running
      waits:book(account, row, 1, false)
    end
    waits:close(account)
  end
  local metrics = {}
  waits:summarize(metrics)
  return metrics
end

describe("a server's wait for another thread", function()
  local function with_sockets(threads)
    local box = sandbox.new()
    local socket = box.dir .. "/redis.sock"
    local server <close> = bench.spawn {
      "redis-server",
      "--port",
      "0",
      "--unixsocket",
      socket,
      "--save",
      "",
      "--logfile",
      "/dev/null",
      cwd = box.dir,
    }
    sandbox.wait_for("its socket", function() return box:exists "redis.sock" end)
    return shares(server.pid, threads)
  end
  local unseen = { running = 10, "futex", "futex", "futex", "futex" }

  it("is a lock in all like workers, if one was seen at its connection", function()
    local seen = { running = 11, "futex", "poll", "futex", "futex" }
    local found = with_sockets { unseen, seen, unseen }
    assert.equal(0, found.worker_other)
    assert.is_true(found.worker_lock > 80)
  end)

  it("is no lock in a pool whose reader mostly waits for the client", function()
    local reader = { running = 10, "poll", "poll", "futex", "poll" }
    assert.near(60, with_sockets({ unseen, reader, unseen }).worker_other, 0.1)
  end)

  it("is no lock in threads that run far less than the one that serves", function()
    local seen = { running = 50, "futex", "poll", "futex", "futex" }
    assert.near(90 * 2 / 7, with_sockets({ unseen, seen, unseen }).worker_other, 0.1)
  end)
end)
