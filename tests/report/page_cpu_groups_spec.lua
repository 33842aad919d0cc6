local cpu_groups = require "benchlua.report.page.timeline.cpu_groups"
local tables = require "benchlua.base.tables"

describe("the groups of a heat map", function()
  local function headings(topology)
    local tracks = tables.map({ "0", "1", "2", "3" }, function(id) return { id = id } end)
    return tables.map(cpu_groups.of(tracks, topology), function(group) return group.heading end)
  end

  it("name only what the machine has several of, and keep CPUs that it does not list", function()
    assert.same({}, headings { sockets = { "0-3" }, numa = { "0-3", "0-3" } })
    assert.same(
      { "NUMA node 0: CPUs 0,2", "NUMA node 1: CPUs 1,3" },
      headings { sockets = { "0-3" }, numa = { "0,2", "1,3" } }
    )
    assert.same(
      { "Socket 0: CPUs 0–1", "Elsewhere: CPUs 2–3" },
      headings { sockets = { "0-1", "8-9" } }
    )
  end)
end)
