local collectors = require "benchlua.plan.collectors"
local core = require "benchlua.core"
local files = require "benchlua.base.files"
local reader = require "benchlua.store.reader"
local sandbox = require "tests.support.sandbox"
local whole_series = require "tests.support.whole_series"
local tables = require "benchlua.base.tables"

local LIMITED = sandbox.workload "limited"

-- Returns the run's record, and a function that gives one collector's series.
local function run(box, command, list)
  local script = "bench.experiment { command = %q, runs = 1, collectors = %s }"
  sandbox.exits(0, box:script(script:format(command, list or "nil")))
  local results = reader.open(box:path "out")
  for name, record in pairs(results.runs[1].collectors) do
    assert.is_nil(record.error, name)
  end
  return results.runs[1], function(name) return whole_series(results, results.runs[1], name) end
end

-- A command that starts so many threads beside a main one, and ends when all have been seen.
local function crowd_of(count)
  return ([[stacked crowds 0 %d & until set -- /proc/$!/task/*; [ $# -gt %d ]; do sleep 0.01; done
    seen threads 2; kill $!; wait]]):format(count, count)
end

local function rows_of(series, id)
  return tables.filter(series.rows, function(row) return row.id == id end)
end

describe("the default collectors #asan #tsan", function()
  it("take a first and a last reading of the shortest run, with units", function()
    local record, series = run(sandbox.new(), "true")
    for _, name in ipairs { "cpu", "memory", "threads" } do
      local found = series(name)
      local first, last = found.rows[1].t, found.rows[#found.rows].t
      assert.is_true(first < last and last >= record.wall - 1e-6, name)
      for _, column in ipairs(found.columns) do
        assert.is_string(found.units[column], column)
      end
    end
    assert.is_true(#tables.keys(record.metrics) <= 60)
  end)

  it("account for all of each CPU's time", function()
    local record, series = run(sandbox.new(), LIMITED .. " plain 1 100 0.2")
    for _, id in ipairs { "all", tostring(core.cpus()[1]) } do
      local row = table.remove(rows_of(series "cpu", id))
      assert.near(100, row.user + row.system + row.iowait + row.irq + row.steal + row.idle, 0.1)
    end
    assert.is_true(record.metrics["cpu.busy"] > 0)
    assert.is_true(record.metrics["memory.faults"] > 0)
  end)

  it("work as copies of a user's own", function()
    local box = sandbox.new()
    sandbox.exits(0, box:sh(("cp %s/collectors/*.lua ."):format(sandbox.root)))
    local record = run(box, "true", '{ "cpu.lua", "threads.lua", "memory.lua", "cgroup.lua" }')
    assert.is_true(record.collectors.threads.samples >= 2)
  end)
end)

describe("the cgroup collector", function()
  it("looks for a move to another cgroup after any time, and ever more rarely", function()
    local poll, looks = 0, {}
    local bench = setmetatable({
      now = function() return poll / 10 end,
      workload = function() return tables.append(looks, { poll }) and {} end,
    }, { __index = require "benchlua" })
    local globals = setmetatable({ require = function() return bench end }, { __index = _G })
    local cgroup = load(core.embedded "collectors/cgroup.lua", "cgroup", "bt", globals)()
    cgroup.run = {}
    cgroup:start()
    while poll < 1000 do
      poll = poll + 1
      cgroup:poll()
    end
    assert.same({ 2, 4, 8, 16, 32, 64, 128, 256, 512, 813 }, looks)
  end)
end)

describe("under a low limit on open files #asan", function()
  it("the collectors follow every thread", function()
    local box = sandbox.new()
    box:write("crowd.sh", crowd_of(30))
    sandbox.exits(0, box:sh "ulimit -n 64; benchlua run -r 1 --out out 'sh crowd.sh'")
    local record = box:runs()[1]
    for name, collector in pairs(record.collectors) do
      assert.is_nil(collector.error, name)
    end
    assert.equal(32, record.metrics["threads.count"]) -- with the shell and `seen`
  end)

  it("a file that cannot be opened is not taken for one that is gone", function()
    local box = sandbox.new()
    box:write(
      "x.lua",
      [[local bench, held = require "benchlua", {}
      local pid = bench.scan(bench.read "/proc/self/stat")
      repeat held[#held + 1] = io.open "/dev/null" or false until not held[#held]
      print(select(2, pcall(bench.open, "/proc/self/stat")))
      print(select(2, pcall(bench.watch, "/proc/stat")))
      print(select(2, pcall(bench.tids, pid)))
      print(select(2, pcall(bench.pids, pid)))]]
    )
    local _, count = box:sh("ulimit -n 64; benchlua x.lua").out:gsub("Too many open files", "")
    assert.equal(4, count)
  end)
end)

describe("cpu", function()
  it("takes interrupts off others' time only where tasks are not charged for them", function()
    -- Of one CPU's second, the workload is charged 0.3 s. Soft interrupts take 0.4 s.
    local function others(hard_interrupts)
      local cpu, stat = collectors.configure "cpu", require "benchlua.host.proc.stat"
      local function at(time, fields)
        local text = ("cpu %s\ncpu0 %s\n"):format(fields, fields):gsub("H", hard_interrupts)
        return tables.merge(stat.parse(text), { time = time })
      end
      cpu.meter = { busy = function() return 1 end, close = function() end, counts_steal = true }
      cpu.run, cpu.ids = { cpus = { 0 }, user = 0.1, sys = 0.2 }, { 0 }
      cpu.first, cpu.last = at(0, "0 0 0 0 0 H 0 0"), at(1, "20 0 40 0 0 H 40 0")
      cpu:stop()
      return cpu.metrics.others
    end
    assert.near(0.7, others(0), 1e-9)
    assert.near(0.3, others(5), 1e-9)
  end)

  it("skips a CPU that went offline, and gives no share below zero when iowait falls", function()
    local cpu = collectors.configure "cpu"
    local stat = require "benchlua.host.proc.stat"
    cpu.meter = { busy = function() end }
    local before = stat.parse "cpu 0\ncpu0 0 0 0 0 9 0 0 0 0 0\ncpu4 0 0 0 0 0 0 0 0 0 0\n"
    local after = stat.parse "cpu 0\ncpu0 3 2 0 9 5 0 0 0 3 2\n"
    assert.same(
      { { id = 0, user = 50, system = 0, iowait = 0, irq = 0, steal = 0, idle = 50 } },
      cpu:rows({ 0, 4 }, before, after)
    )
  end)
end)

describe("threads #slow", function()
  local FAST = '{ bench.collector("threads", { interval = 0.02 }) }'

  it("tells running, futex and sleep apart, in children too", function()
    local command = [[sleep 600 & first=$!; limited plain 1 100 600 &
      until set -- /proc/$!/task/*; [ $# = 2 ]; do seen threads 1; done
      seen threads 10; kill $first $!; wait]]
    local record, series = run(sandbox.new(), command, FAST)
    local function seen(name, test)
      return tables.find(
        series("threads").rows,
        function(row) return row.name == name and test(row) end
      )
    end
    assert.truthy(seen("sleep", function(row) return row.asleep == 100 end))
    assert.truthy(seen("limited", function(row) return row.futex == 100 end))
    assert.truthy(
      seen(
        "limited",
        function(row) return row.running > 0 and row.running + row.queued > row.futex + row.asleep end
      )
    )
    assert.same({ 5, 4 }, { record.metrics["threads.count"], record.metrics["threads.processes"] })

    assert.is_true(
      record.metrics["threads.tree_rss"] > 100e3 and record.metrics["threads.team"] >= 1
    )
  end)

  it("does not keep the CPU that a thread only visited, and still reads its CPUs rarely", function()
    for visit = 1, 20 do
      local threads, account, reads = collectors.configure "threads", { folder = "" }, 0
      for sighting = 1, visit + 1 do
        function threads.read()
          reads = reads + 1
          return ("\nCpus_allowed_list:\t%s\n"):format(sighting == visit and "0" or "4-7")
        end
        threads:note_allowed(account, "mpirun")
      end
      assert.same({ visit, "4-7", true }, { visit, account.cpus, reads <= 6 })
    end
  end)

  it("has seen all the CPU time of a task that outlasts its work", function()
    local record =
      run(sandbox.new(), "i=0; while [ $((i += 1)) -lt 100000 ]; do :; done; exec seen threads 2")
    assert.is_true(record.metrics["threads.coverage"] > 50)
  end)

  it("survives tasks that come and go, and says how little it saw of them", function()
    local list = '{ bench.collector("threads", { interval = 0.001 }) }'
    local record = run(sandbox.new(), "for i in $(seq 300); do /bin/true; done", list)
    assert.is_true(record.metrics["threads.coverage"] < 100)
  end)

  it("follows more threads than it may open files, and then samples less often", function()
    local box = sandbox.new()
    box:write(
      "x.lua",
      ('require("benchlua").experiment { command = %q, runs = 1 }'):format(crowd_of(600))
    )
    local result = sandbox.exits(0, box:sh "ulimit -n 128; benchlua x.lua --out out")
    assert.is_true(box:runs()[1].metrics["threads.count"] > 128)
    sandbox.has(result.err, "so many threads")
  end)
end)

describe("counters #asan", function()
  it("counts the whole tree, and leaves out what it cannot count", function()
    local record = run(sandbox.new(), LIMITED .. " plain 2 100 0.2; true", '{ "counters" }')
    local notes = table.concat(record.collectors.counters.notes or {}, " ")
    if notes:find "not allowed" then return assert.same({}, record.metrics) end
    assert.is_true(record.metrics["counters.cpu_time"] > 0.18)
    assert.equal(
      notes:find "instructions" == nil,
      (record.metrics["counters.instructions"] or 0) > 0
    )
  end)

  it("scales events that took turns, and omits one that never had its turn", function()
    local counters = collectors.configure "counters"
    counters.files = { [{ name = "cycles" }] = true, [{ name = "branches" }] = true }
    local increases = { cycles = 10, ["cycles on"] = 4, ["cycles counting"] = 1 }
    increases.branches, increases["branches on"], increases["branches counting"] = 0, 4, 0
    assert.same({ cycles = 40 }, counters:scaled(increases))
  end)
end)

describe("snapshot", function()
  it("copies files and a command's output at both ends, and names what is missing", function()
    local box = sandbox.new()
    box:write("state", "old\n")
    local list =
      '{ bench.collector("snapshot", { files = { "state", "gone" }, command = "cat state" }) }'
    local record = run(box, "echo new > state", list)
    for _, stem in ipairs { "snapshot-state", "snapshot" } do
      assert.equal("old\n", box:read(("out/%s/%s.start"):format(record.dir, stem)))
      assert.equal("new\n", box:read(("out/%s/%s.end"):format(record.dir, stem)))
    end
    sandbox.has(record.collectors.snapshot.notes[1], "cannot copy gone")
  end)
end)

describe("a bad option", function()
  for list, message in pairs {
    ['"snapshot"'] = "say what to copy",
    ['bench.collector("snapshot", { files = 3 })'] = "files",
    ['bench.collector("disk", { devices = { "nodisk" } })'] = "no block device 'nodisk'",
    ['bench.collector("cpu", { source = "guess" })'] = "'guess'",
    ['bench.collector("stacks", { quick = "many" })'] = "`quick` must be a number",
    ['bench.collector("stacks", { perf = "no" })'] = "`perf` must be true or false",
  } do
    it("is refused before anything runs: " .. list, function()
      local script = ('bench.experiment { command = "true", collectors = { %s } }'):format(list)
      sandbox.has(sandbox.exits(2, sandbox.new():script(script)).err, message)
    end)
  end
end)

describe("the listing and the manual", function()
  it("name every collector, column and option", function()
    local listing = sandbox.exits(0, sandbox.new():sh "benchlua collectors").out
    local manual =
      files.read(sandbox.root .. "/docs/reference.md"):match "\n## Built%-in collectors\n(.-)\n## "
    sandbox.lacks(listing, "fails")
    for _, name in ipairs(collectors.built_in()) do
      local collector = collectors.configure(name)
      local rows = collector.group_members and "`%s` is the group" or "\n| `%s` |(.-)\n| `"
      local section = assert(manual:match(rows:format(name)), name)
      local entry = assert(("\n" .. listing):match("\n" .. name .. " (.-)\n\n"), name)
      for _, word in
        ipairs(tables.append(tables.keys(collector.options or {}), collector.columns or {}))
      do
        sandbox.has(section, "`" .. word .. "`")
        sandbox.has(entry, word)
      end
    end
  end)
end)

describe("scripts/tools.lua", function()
  it("keeps the output of vmstat, mpstat, pidstat and perf", function()
    local box = sandbox.new()
    local script = sandbox.root .. "/scripts/tools.lua"
    -- In place of `timeout`, so that the run lasts until each tool has printed.
    box:write(
      "bin/timeout",
      [[#!/bin/sh
      head -c 50M /dev/zero | sha256sum; cd "$BENCHLUA_RUN_DIR"
      until grep -q swpd vmstat.out && grep -q %idle mpstat.out && grep -q PID pidstat.out; do sleep 0.1; done
      exit 124]]
    )
    sandbox.exits(0, box:sh("chmod +x bin/*; PATH=$PWD/bin:$PATH benchlua --out out " .. script))
    sandbox.has(box:read "out/runs/0001/vmstat.out", "swpd")
    sandbox.has(box:read "out/runs/0001/mpstat.out", "%idle")
    sandbox.has(box:read "out/runs/0001/pidstat.out", "PID")
    if box:sh("perf record -q -e cpu-clock -o probe true").status == 0 then
      sandbox.has(box:sh("perf script -F comm -i - < out/runs/0001/perf.out").out, "sha256sum")
    end
  end)
end)
