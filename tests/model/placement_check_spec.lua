local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"
local placement_check = require "benchlua.model.placement_check"

local MACHINE = {
  cpus = { 0, 1, 2, 3, 4, 5, 6, 7 },
  topology = { sockets = { "0-3", "4-7" }, cores = { "0-1", "2-3", "4-5", "6-7" } },
}

-- `seen` is the CPU time of the threads with each list of CPUs.
local function check(fields, seen, name)
  name = name or "threads"
  local allowed = tables.map(
    tables.keys(seen),
    function(cpus) return { cpus = cpus, threads = 1, cpu_time = seen[cpus] } end
  )
  local metrics = { processes = fields.processes or 3, running = 1, queued = fields.queued or 0 }
  local run = tables.merge(fields, { metrics = {}, collectors = {} })
  run.collectors[name] = { details = { allowed = allowed, programs = fields.programs } }
  for key, value in pairs(metrics) do
    run.metrics[name .. "." .. key] = value
  end
  return placement_check.check(run, MACHINE)
end

describe("the check of where threads were", function()
  local ranks = { name = "spread", ranks = 2, threads = 1, within = "0-7", cpus = { "0", "4" } }
  local plain = { name = "compact", threads = 2, within = "0-7", cpus = { "0,2" } }

  it(
    "passes ranks on their own CPUs, however busy their launcher is",
    function()
      assert.same(
        { nil, true },
        { check({ placement = ranks }, { ["0"] = 0, ["4"] = 0, ["0-7"] = 9 }) }
      )
    end
  )

  it("names a rank's CPUs that no thread was pinned to", function()
    sandbox.has(
      check({ placement = ranks }, { ["0"] = 1, ["2"] = 2 }),
      "no rank was pinned to CPU 4"
    )
    sandbox.has(check({ placement = ranks }, { ["0-7"] = 2 }), "busiest threads had CPUs 0-7")
  end)

  it(
    "has no verdict if it saw only the launcher",
    function()
      assert.same({ nil, false }, { check({ placement = ranks, processes = 1 }, { ["0-7"] = 1 }) })
    end
  )

  it("takes one busy thread on one CPU for serial work, and several for a crowd", function()
    assert.is_nil((check({ placement = plain, cpus = "0,2" }, { ["0"] = 1 })))
    local crowd = check({ placement = plain, cpus = "0,2", queued = 1 }, { ["0"] = 1 })
    sandbox.has(crowd, "crowded on CPU 0, though they were given 2")
  end)

  it("ignores a thread outside that did next to nothing", function()
    assert.is_nil((check({ cpus = "0-1" }, { ["0-1"] = 5, ["0-7"] = 0.01 })))
    sandbox.has(check({ cpus = "0-1" }, { ["0-1"] = 5, ["0-7"] = 1 }), "given CPUs 0-1")
  end)

  it("judges ranks on a node by their number of CPUs, and their sockets", function()
    local asked = { name = "spread", ranks = 2, threads = 1, cores = 2, sockets = 2 }
    local function on_node(seen)
      return check({ placement = asked, remote = true }, seen, "n1/threads")
    end
    assert.same({ nil, true }, { on_node { ["0-1"] = 1, ["4-5"] = 1 } })
    assert.same({ nil, true }, { on_node { ["0"] = 0, ["4"] = 0, ["0-7"] = 1 } })
    local crowd = check(
      { placement = asked, remote = true, queued = 1 },
      { ["0"] = 1 },
      "n1/threads"
    )
    sandbox.has(crowd, "2 threads were crowded on CPU 0")
    sandbox.has(on_node { ["0-7"] = 2 }, "on n1, a rank of 1 thread had CPUs 0-7")
    sandbox.has(on_node { ["0"] = 1, ["2"] = 1 }, "on 1 socket (CPUs 0,2), and not on 2")
    assert.same({ nil, false }, { check({ placement = asked, remote = true }, { ["0-7"] = 1 }) })
  end)
end)
