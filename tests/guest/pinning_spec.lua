local bench = require "benchlua"
local guest = require "tests.support.guest"
local tables = require "benchlua.base.tables"

describe("pinning #guest", function()
  it("gives each point of a cpus axis its own CPUs", function()
    local results = guest.experiment [[collectors = {},
      command = { "cat", "/proc/self/status" }, sweep = { cpus = { "0-1", "7-8", "3,15" } }]]
    assert.equal(3, #results.runs)
    for _, run in ipairs(results.runs) do
      local seen = guest.allowed(results.box:read("out/" .. run.dir .. "/stdout"))
      assert.same({ run.params.cpus, run.params.cpus }, { seen, run.cpus })
    end
  end)

  it("puts one burn thread on each chosen CPU, across the sockets", function()
    local _ <close> = bench.burn { percent = 0, cpus = "6-9" }
    assert.same({ "6", "7", "8", "9" }, guest.burn_threads())
  end)

  it("that the workload does itself is stored as what its threads were allowed", function()
    local results = guest.experiment [[cpus = "0-7", collectors = { "threads" },
      command = [=[taskset -c 2-3 limited crowd 3 0 600 & first=$!; taskset -c 12 limited crowd 1 0 600 &
        until set -- /proc/$first/task/* /proc/$!/task/*; [ $# = 6 ]; do seen threads 1; done
        seen threads 2; kill $first $!; wait]=] ]]
    local masks = {}
    for _, entry in ipairs(results.run.collectors.threads.details.allowed) do
      masks[entry.cpus] = entry
    end
    assert.same({ "0-7", "12", "2-3" }, tables.keys(masks))
    assert.same({ 4, 2 }, { masks["2-3"].threads, masks["12"].threads }) -- with the main threads
    assert.is_true(masks["2-3"].cpu_time > 0)
  end)
end)
