-- Waits that a thread's state alone would misname.

local bench = require "benchlua"
local ledger = require "benchlua.collect.ledger"
local reader = require "benchlua.store.reader"
local sandbox = require "tests.support.sandbox"
local whole_series = require "tests.support.whole_series"

local NO_RING = 77

-- Returns the run's metrics, the text of its stacks, and the sums of the waiter's rows.
local function measure(kind)
  local box = sandbox.new()
  local source = [[bench.experiment { runs = 1, accept = { 143, %d },
    command = "waiter %s & seen threads 30; kill $!; wait $!",
    collectors = { bench.collector("threads", { interval = 0.02 }), "stacks" } }]]
  sandbox.exits(0, box:script(source:format(NO_RING, kind)))
  local run = box:runs()[1]
  if run.exit_code == NO_RING then return pending "io_uring or direct I/O is not allowed here" end
  local sums = { disk = 0, asleep = 0 }
  for _, row in ipairs(whole_series(reader.open(box:path "out"), run, "threads").rows) do
    for state, sum in pairs(row.name == "waiter" and sums or {}) do
      sums[state] = sum + row[state]
    end
  end
  return run.metrics, box:sh("cat out/runs/0001/stacks*").out, sums
end

-- A run may never catch the thread in its wait, so each is repeated until one has.
local function await_run(kind, shows)
  sandbox.wait_for("a run that names the wait", function() return shows(measure(kind)) end)
end

describe("a thread #asan", function()
  it("that waits for the address space waits for the kernel, not for storage", function()
    await_run("mapping", function(metrics, stacks)
      local kernel, disk = metrics["threads.kernel_wait"], metrics["threads.disk"]
      return kernel > 10 * disk and stacks:find '"wait":"kernel"'
    end)
  end)

  it("that reads a file through io_uring waits for storage", function()
    await_run(
      "ring-file",
      function(_, stacks, sums) return sums.disk > sums.asleep and stacks:find '"wait":"disk"' end
    )
  end)

  it("that waits for a timer in io_uring is asleep", function()
    await_run("ring-timer", function(_, _, sums) return sums.asleep > 10 * sums.disk end)
  end)

  it("on a tickless CPU runs, though its time moves once a second", function()
    local book, account = ledger.new(), ledger.account()
    for tenth = 1, 35 do
      local seen = { running = 0.1 + (tenth - 1) // 10, queued = 0, switches = 1, tickless = true }
      assert.near(100, book:book(account, seen, 0.1, 0.1).running, 1e-6)
      book:advance(0.1, 1)
    end
    book:close(account)
    local metrics = book:summary()
    assert.near(1, metrics.running, 1e-6)
    assert.near(0, metrics.queued + metrics.asleep, 1e-6)
  end)
end)

-- The kernel names no wait until the thread has left the run queue, which may take milliseconds.
describe("a wait that had no name at first is named at the next look #asan", function()
  it("by the inspector", function()
    local box = sandbox.new()
    local sleeper <close> = bench.spawn { "sleep", "600" }
    local stat = sandbox.wait_for(
      "its sleep",
      function() return bench.read(("/proc/%d/stat"):format(sleeper.pid)):match ".*%) S .*" end
    )
    for name, text in pairs { stat = stat, schedstat = "5 0 1\n", wchan = "0" } do
      box:write(name, text)
    end
    local inspector, folder = bench.inspector(), box.dir .. "/"
    local first = inspector:look(folder)
    box:write("wchan", "futex_wait_queue")
    local second = inspector:look(folder, first)
    assert.same({ "asleep", "futex" }, { first.reason, second.reason })
    assert.equal(second, inspector:look(folder, second))

    box:write("wchan", "0") -- as on a kernel that names none, where it must not try for ever
    local last = inspector:look(folder, inspector:look(folder))
    assert.equal(last, inspector:look(folder, last))
    inspector:end_poll()
    inspector:end_poll() -- closes the files that a whole poll has not read
  end)

  it("by the sampler", function()
    local box, namespace = sandbox.new(), "unshare --map-root-user --mount "
    box:write("wchan", "0")
    if box:sh(namespace .. "sh -c 'mount --bind wchan /proc/$$/task/$$/wchan'").status ~= 0 then
      return pending "files cannot be mounted here"
    end
    box:write(
      "x.lua",
      ([[package.path = %q .. "/?.lua;" .. package.path
      local bench, stacks = require "benchlua", require "tests.support.stacks"
      local watch <close> = stacks.watch({ path = function() return "/dev/null" end }, { "sleep", "600" })
      local pid = watch.process.pid
      assert(os.execute("mount --bind wchan /proc/" .. pid .. "/task/" .. pid .. "/wchan"))
      print(watch:await(function(stack) return stack.call == "clock_nanosleep" end).wait)
      assert(os.execute "printf request_wait_answer 1<> wchan")
      print(watch:await(function(stack) return stack.wait ~= "asleep" end).wait)]]):format(
        sandbox.root
      )
    )
    assert.equal("asleep\ndisk\n", sandbox.exits(0, box:sh(namespace .. "benchlua x.lua")).out)
  end)
end)
