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

-- Accuracy is a benchmark. A busy machine can only take from a burner, so these are upper bounds.
describe("a burner", function()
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

  it("burns nothing at 0, follows set, and never sleeps at 100", function()
    local load <close> = bench.burn { percent = 0, cpus = { cpu } }
    bench.sleep(0.2)
    assert.is_true(load:stats().own < 0.5)
    load:set "12.5%"
    bench.sleep(0.4)
    local stats = load:stats()
    assert.same(
      { cpu, 12.5, 12.5, stats.own },
      { stats[1].cpu, stats[1].target, stats.target, stats.achieved }
    )
    assert.is_true(stats.own > 2 and stats.own < 15 and stats.total > 2)
    load:set(100)
    bench.sleep(0.2)
    local sleeps = burn_threads()[1].sleeps
    bench.sleep(0.2)
    assert.equal(sleeps, burn_threads()[1].sleeps)
  end)

  it("climbs a ramp", function()
    local load <close> = bench.burn { percent = 100, cpus = { cpu }, ramp = "100s" }
    bench.sleep(0.5)
    local stats = load:stats()
    assert.is_true(stats.target > 0 and stats.target <= stats.seconds and stats.own < 5)
  end)

  it("sleeps through the rest of a fixed cycle, and stops in the middle of it", function()
    local load = bench.burn { percent = 0.01, cpus = { cpu }, period = 1000 }
    sandbox.wait_for("the burst", function() return load:read().own[cpu] >= 0.1 end)
    bench.sleep(0.1)
    local stats = load:stop()
    assert.near(0.1, stats.own / 100 * stats.seconds, 0.01)
    assert.same(stats, load:stop())
  end)

  it("that holds rests beside a busy task, and works once that is gone", function()
    local hog <close> = bench.spawn { command = "while :; do :; done", cpus = { cpu } }
    local load <close> = bench.burn { percent = 60, cpus = { cpu }, mode = "hold" }
    bench.sleep(0.5)
    local stats = load:stats()
    assert.is_true(stats.own < 10 and stats.achieved > 90)
    hog:stop()
    sandbox.wait_for("the burner to work", function() return load:read().own[cpu] > 0.2 end)
  end)

  if core.uid ~= 0 then
    it("says who may raise its priority", function()
      assert.error_matches(function() bench.burn { percent = 1, nice = -20 } end, "needs root")
    end)
  end
end)

describe("a load axis", function()
  it("is recorded with each run, and its miss is explained once", function()
    local box = sandbox.new()
    local result = exits(
      0,
      box:script(
        ([[bench.experiment { runs = 2, sweep = { load = { 0, 90 } }, cpus = { %d },
      command = "timeout 0.4 sh -c 'while :; do :; done'; true", collectors = {} }]]):format(
          cpu
        )
      )
    )
    for _, run in ipairs(box:runs()) do
      assert.same(
        { "add", run.params.load, run.load.own, tostring(cpu) },
        { run.load.mode, run.load.target, run.load.achieved, run.load.cpus }
      )
      assert.is_true(
        run.params.load == 0 and run.load.own < 1 or run.load.own > 5 and run.load.own < 70
      )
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

describe("benchlua burn and benchlua cpu", function()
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
