local budget = require "benchlua.collect.budget"
local core = require "benchlua.core"
local cpulist = require "benchlua.base.cpulist"
local large_machine = require "tests.support.large_machine"
local reader = require "benchlua.store.reader"
local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"
local whole_series = require "tests.support.whole_series"

describe("cpu, with 128 CPUs", function()
  local function run(release, options)
    local box = sandbox.new()
    large_machine.write(box, { cpus = 128, seconds = 20, release = release })
    -- The file is written in blocks, so it has content only after a sample of all the CPUs.
    local script = [[bench.experiment { runs = 1,
      command = 'until [ -s "$BENCHLUA_RUN_DIR/cpu.csv" ]; do sleep 0.05; done',
      collectors = { bench.group { "stand_in.lua", bench.collector("cpu", %s) } } }]]
    sandbox.lacks(sandbox.exits(0, box:script(script:format(options or "{}"))).err, "frequency")
    local results = reader.open(box:path "out")
    local record = results.runs[1]
    assert.is_nil(record.collectors.cpu.error)
    local function is_read(row) return row.id ~= "all" and row.frequency == 2450 end
    return record, tables.filter(whole_series(results, record, "cpu").rows, is_read)
  end

  it("reads no frequency where that would interrupt the CPUs, unless it is told to", function()
    local record, rows = run "4.18.0-553.el8_10.x86_64"
    assert.same({}, rows)
    assert.equal(1, record.metrics["stand_in.frequencies"]) -- to see that the file is there
    sandbox.has(record.collectors.cpu.notes[1], "can interrupt them")
    assert.is_table(select(2, run("5.18.0", "{ frequency = true }"))[1])
  end)

  it("reads the frequencies in turn on a newer kernel", function()
    local _, rows = run "5.19.0"
    assert.equal(32, #tables.filter(rows, function(row) return row.t == rows[1].t end))
    assert.is_true(#tables.keys(tables.set(tables.map(rows, function(row) return row.id end))) > 32)
  end)
end)

describe("a collector's budget", function()
  it(
    "lets it run ahead, then holds it to its share, and saves up no more than the credit",
    function()
      local own = budget.new(0.01, 0.02)
      assert.equal(0, own:spend(0.015, 0))
      assert.near(0.9, own:spend(0.015, 0.1), 1e-9)
      assert.near(1.5, own:spend(0.015, 0.9), 1e-9)
      assert.near(1, own:spend(0.03, 3600), 1e-9)
    end
  )
end)

describe("a collector's thread #asan", function()
  local cpus = core.cpus()
  if #cpus < 2 then return pending "needs 2 CPUs" end

  local function allowed(more)
    local box = sandbox.new()
    local script = [[bench.experiment { command = "true", runs = 1, %s collectors = { {
      name = "own",
      stop = function(self)
        self.notes = { bench.read("/proc/thread-self/status"):match "Cpus_allowed_list:%%s*(%%S+)" }
      end } } }]]
    sandbox.exits(0, box:script(script:format(more)))
    return cpulist.parse(box:runs()[1].collectors.own.notes[1])
  end

  it("keeps off the workload's CPUs, unless it has them all", function()
    assert.is_nil(tables.set(allowed(("cpus = { %d },"):format(cpus[1])))[cpus[1]])
    assert.same(cpus, allowed "")
  end)
end)
