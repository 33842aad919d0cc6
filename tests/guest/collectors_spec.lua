local cpulist = require "benchlua.base.cpulist"
local guest = require "tests.support.guest"
local tables = require "benchlua.base.tables"

describe("a collector's thread #guest", function()
  it("keeps off the other threads of the workload's cores too", function()
    local results = guest.experiment [[command = "true", cpus = "0", collectors = { {
      name = "own",
      stop = function(self) self.notes = { bench.read "/proc/thread-self/status" } end } }]]
    local allowed = cpulist.parse(guest.allowed(results.run.collectors.own.notes[1]))
    local core =
      cpulist.parse(guest.get "/sys/devices/system/cpu/cpu0/topology/thread_siblings_list")
    assert.same({ 2, 14 }, { #core, #allowed })
    assert.same({}, tables.filter(allowed, function(cpu) return tables.set(core)[cpu] end))
  end)
end)
