local browser = require "tests.support.browser"
local cpu_groups = require "benchlua.report.page.timeline.cpu_groups"
local large_machine = require "tests.support.large_machine"
local page = require "benchlua.report.page"
local sampled = require "tests.support.sampled"
local sandbox = require "tests.support.sandbox"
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

describe("the page of a machine with 512 CPUs, in Chromium", function()
  if not browser.expected() then return pending "needs chromium-headless-shell" end

  it(
    "has a heat map for each NUMA node, with a lane for each core and no labels that touch",
    function()
      local box = sandbox.new()
      local summary, results = sampled.write(box:path "out", {
        cpus = 512,
        samples = 2,
        machine = { topology = large_machine.topology(512, 2, 8) },
      })
      local rows, busy = { "t,id,busy\n" }, { [64] = 100, [320] = 60 }
      for cpu = 0, 511 do
        rows[#rows + 1] = ("30,%d,%d\n"):format(cpu, busy[cpu] or 0)
      end
      local dir = results.runs[summary.points[1].median_run].dir
      box:write("out/" .. dir .. "/cpu.csv", table.concat(rows))
      local source = page.render(summary, results)
      local script = [[
      const headings = visible(".group"), chart = headings[0].parentElement;
      const maps = [...chart.querySelectorAll(".lanes svg")];
      const labels = [...chart.querySelectorAll(".group, .lanes li")].map((it) => it.getBoundingClientRect());
      const touch = (a, b) => a !== b && a.left < b.right && b.left < a.right && a.top + 3 < b.bottom && b.top + 3 < a.bottom;
      const { scrollWidth, clientWidth } = document.documentElement;
      return {
        headings: headings.map((heading) => heading.innerText),
        tips: [0.01, 0.99].map((y) => hover(maps[2], 0.9, y)),
        touching: labels.filter((a) => a.left < 0 || labels.some((b) => touch(a, b))).length,
        height: chart.offsetHeight,
        spill: scrollWidth - clientWidth,
      };
    ]]
      for _, width in ipairs { 1100, 500 } do
        local answer = browser.ask(box, source, script, { width = width })
        assert.equal(8, #answer.headings)
        assert.equal("Socket 1, NUMA node 4: CPUs 128–159,384–415", answer.headings[5])
        assert.matches("CPU 64,320\nabout 80%% busy", answer.tips[1])
        assert.matches("CPU 95,351\nabout 0%% busy", answer.tips[2])
        assert.same({ 0, 0 }, { answer.touching, answer.spill })
        assert.is_true(answer.height < 900, answer.height)
      end
    end
  )
end)
