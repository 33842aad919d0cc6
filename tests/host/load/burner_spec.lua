local bench = require "benchlua"
local core = require "benchlua.core"
local files = require "benchlua.base.files"
local sandbox = require "tests.support.sandbox"
local exits, has = sandbox.exits, sandbox.has

local cpu = bench.cpus()[#bench.cpus()]

local function burn_threads()
  local found = {}
  for _, task in ipairs(files.list "/proc/self/task") do
    local status = bench.read("/proc/self/task/" .. task .. "/status") or ""
    if status:find "^Name:%s+burn\n" then
      found[#found + 1] = {
        cpus = status:match "Cpus_allowed_list:%s*(%S+)",
        state = status:match "State:%s*(%a)",
        ran = bench.scan(bench.read("/proc/self/task/" .. task .. "/schedstat")) / 1e9,
        sleeps = tonumber(status:match "\nvoluntary_ctxt_switches:%s*(%d+)"),
        nice = tonumber(
          bench
            .read("/proc/self/task/" .. task .. "/stat")
            :match("%) " .. ("%S+ "):rep(16) .. "(%S+)")
        ),
      }
    end
  end
  return found
end

-- Waits until the one burn thread has done so much more of something, and returns it.
local function await_more(key, amount)
  local enough = burn_threads()[1][key] + amount
  return sandbox.wait_for("more of " .. key, function()
    local thread = burn_threads()[1]
    return thread[key] >= enough and thread
  end)
end

-- How well it keeps to its percent is for tests/bench/load.lua.
describe("a burner #asan #tsan", function()
  it("has one pinned thread for each allowed CPU, until it is closed", function()
    do
      local _ <close> = bench.burn { percent = 1, nice = 19 }
      local threads = burn_threads()
      table.sort(threads, function(a, b) return tonumber(a.cpus) < tonumber(b.cpus) end)
      for index, id in ipairs(bench.cpus()) do
        assert.same({ tostring(id), true }, { threads[index].cpus, threads[index].nice > 0 })
      end
    end
    sandbox.wait_for("the threads to go", function() return #burn_threads() == 0 end)
  end)

  it("works and rests by turns after `set`, and never rests at 100", function()
    local load <close> = bench.burn { percent = 0, cpus = { cpu } }
    load:set "12.5%"
    await_more("ran", 0.01)
    await_more("sleeps", 10)
    local stats = load:stats()
    assert.same(
      { cpu, 12.5, 12.5, stats.own },
      { stats[1].cpu, stats[1].target, stats.target, stats.achieved }
    )
    assert.is_true(stats.own > 0 and stats.total > 0)
    load:set(100)
    local sleeps = await_more("ran", 0.05).sleeps -- the cycle that was under way is over
    assert.equal(sleeps, await_more("ran", 0.1).sleeps)
  end)

  it("climbs a ramp", function()
    local load <close> = bench.burn { percent = 100, cpus = { cpu }, ramp = "1000s" }
    await_more("sleeps", 10)
    local stats = load:stats()
    assert.is_true(stats.target > 0 and stats.target <= stats.seconds / 10)
  end)

  it("sleeps through the rest of a fixed cycle, and stops in the middle of it", function()
    local load = bench.burn { percent = 0.001, kind = "memory", cpus = { cpu }, period = 10000 }
    local function reading() return load:read().own[cpu], load:read().moved[cpu] end
    sandbox.wait_for("the burst", function() return select(2, reading()) > 0 end)
    local function is_asleep() return burn_threads()[1].state == "S" end
    sandbox.wait_for("the rest", function() return is_asleep() and reading() >= 0.1 end)
    local own, moved = reading()
    bench.sleep(0.05)
    local stats = load:stop()
    assert.same({ own, moved }, { reading() })
    assert.same(stats, load:stop())
  end)

  it("that holds rests beside a busy task, and works when the target is above that", function()
    local hog <close> = bench.spawn { command = "while :; do :; done", cpus = { cpu } }
    local load <close> = bench.burn { percent = 20, kind = "memory", cpus = { cpu }, mode = "hold" }
    sandbox.wait_for("a rest", function()
      local moved, enough = load:read().moved[cpu], core.process_time(hog.pid) + 0.15
      sandbox.wait_for("the task", function() return core.process_time(hog.pid) > enough end)
      return load:read().moved[cpu] == moved
    end)
    load:set(100)
    sandbox.wait_for("work", function() return load:stats().bandwidth > 0 end)
  end)

  if core.uid ~= 0 then
    it("says who may raise its priority", function()
      assert.error_matches(function() bench.burn { percent = 1, nice = -20 } end, "needs root")
    end)
  end
end)

describe("a load axis #asan #tsan", function()
  it("is recorded with each run, and its miss is explained once", function()
    local box = sandbox.new()
    local result = exits(
      0,
      box:script(([[bench.experiment { runs = 2, sweep = { load = { 0, 90 } }, cpus = { %d },
      command = "limited plain 1 100 0.2", collectors = {} }]]):format(cpu))
    )
    for _, run in ipairs(box:runs()) do
      assert.same(
        { "add", run.params.load, run.load.own, tostring(cpu) },
        { run.load.mode, run.load.target, run.load.achieved, run.load.cpus }
      )
      assert.is_true(run.params.load == 0 or run.load.own > 0)
    end
    assert.equal(
      1,
      select(2, result.err:gsub("a load of 90%% was not reached: the burner shares its", ""))
    )
  end)

  it("that holds counts the total as achieved", function()
    local box = sandbox.new()
    exits(
      0,
      box:script "bench.experiment { runs = 1, command = { 'true' }, burn = { mode = 'hold', percent = 40 } }"
    )
    local load = box:runs()[1].load
    assert.same({ "hold", 40, assert(load.total) }, { load.mode, load.target, load.achieved })
  end)
end)

describe("benchlua burn and benchlua cpu #asan #tsan", function()
  local box
  before_each(function() box = sandbox.new() end)

  it("keep to the allowed CPUs, and end with a summary", function()
    local burned =
      exits(0, box:sh(("taskset -c %d benchlua burn 20%% --for 200ms"):format(cpu))).out
    assert.matches("total\n +" .. cpu .. " +20%.0%% +[%d.]+%% +[%d.]+%%\n$", burned)
    local watched = exits(
      0,
      box:sh(("taskset -c %d benchlua cpu --interval 0.1 --count 2 --source ticks"):format(cpu))
    ).out
    assert.matches(
      "ticks meter\n +seconds +all +cpu" .. cpu .. "\n[^\n]+\n[^\n]+\n +mean +[%d.]+ +[%d.]+\n$",
      watched
    )
  end)

  for command, case in pairs {
    ["burn 10"] = { "INT", 130, "target" },
    ["cpu --interval 0.1"] = { "TERM", 143, "mean" },
  } do
    it(command .. " shows live lines, and ends cleanly on SIG" .. case[1], function()
      local job = box:start("exec benchlua " .. command .. " > log 2>&1")
      sandbox.wait_for(
        "a live line",
        function() return (box:read "log" or ""):find "%d%.%d[ %%]" end
      )
      job:signal(case[1])
      exits(case[2], job:wait())
      assert.matches("%d%.%d.*" .. case[3], box:read "log")
    end)
  end

  it(
    "end when nobody reads them",
    function() exits(0, box:sh "benchlua cpu --interval 0.1 | head -n 1") end
  )

  for arguments, cause in pairs {
    ["burn 101"] = "from 0 to 100",
    ["burn -5"] = "got '-5'",
    ["burn nan"] = "got 'nan'",
    ["burn 5 --cpus 8000"] = "CPU 8000",
    ["burn 5 --cpus 1-"] = "'1-' is not a CPU",
    ["burn 5 --for soon"] = "--for: expected a duration",
    ["burn 5 --period 0"] = "at least 1 ms",
    ["cpu --source tick"] = "did you mean 'ticks'",
    ["cpu --count 0"] = "--count",
  } do
    it(
      "refuse " .. arguments,
      function() has(exits(2, box:sh("benchlua " .. arguments)).err, cause) end
    )
  end
end)
