local compare = require "benchlua.app.compare"
local folder = require "tests.support.folder"
local layout = require "benchlua.report.layout"
local on_screen = require "benchlua.report.terminal.comparison"
local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"

local exits, has, lacks = sandbox.exits, sandbox.has, sandbox.lacks

-- `walls` maps each mode to its time, or to false for a failure.
local function results(walls, options)
  return folder.results(tables.merge({
    axes = { { name = "mode", values = tables.keys(walls) } },
    measure = function(params, round)
      local wall = walls[params.mode]
      return wall and { wall = wall * (1 + (round % 3 - 1) / 100) } or { status = "failed" }
    end,
  }, options))
end

local function run(old, new, flags)
  local box = sandbox.new()
  folder.write(old, box:path "old")
  folder.write(new, box:path "new")
  return box:sh("benchlua compare old new " .. (flags or ""))
end

describe("benchlua compare", function()
  it("prints the changes, and without a gate always succeeds", function()
    local old = results { a = 1, b = 1, c = 1, d = 1, e = 1 }
    local new = results(
      { a = 1.2, b = 0.5, c = 1, d = false, f = 1 },
      { machine = { host = "other" } }
    )
    assert.equal(
      [[
new against old, by wall (lower is better).

mode      old      new   new ÷ old   96.7% interval   verdict
a      1.00 s   1.20 s       1.200    1.188 – 1.212   slower
b      1.00 s   500 ms       0.500    0.495 – 0.505   faster
c      1.00 s   1.00 s       1.000    0.990 – 1.010   no clear change
d      1.00 s        –           –                –   now fails

More failed runs: mode d, from 0 to 10.
The machines differ: host, from simulated to other.
Only in the old results: mode e.
Only in the new results: mode f.

Next, to name the functions that grew:
  benchlua explain old
  benchlua explain new
]],
      exits(0, run(old, new)).out
    )
  end)

  it("exits with the gate's outcome, and says why", function()
    local old, new = results { a = 1 }, results { a = 1.2 }
    has(
      exits(1, run(old, new, "--fail-above 5%")).out,
      "Failed, with a limit of 5%: mode a is 20% slower."
    )
    has(exits(0, run(old, new, "--fail-above 25")).out, "Passed")
    has(exits(2, run(old, results { b = 1 }, "--fail-above 5")).out, "Cannot judge")
    local few = exits(2, run(old, results({ a = 9 }, { rounds = 1 }), "--fail-above 5")).out
    has(few, "Cannot judge: mode a has too few runs.")
    has(few, "A verdict takes 4 runs")
  end)

  it("refuses a limit that is no percentage, and a folder without results", function()
    for _, limit in ipairs { "five", "-5", "5%%", "1.2.3", "" } do
      local result = run(results { a = 1 }, results { a = 1 }, "--fail-above='" .. limit .. "'")
      has(exits(2, result).err, "--fail-above")
    end
    has(exits(2, sandbox.new():sh "benchlua compare . .").err, "not a results folder")
  end)

  it("keeps parameters text, in Markdown and within 80 columns", function()
    local mode = "<b>|\27[2J\n" .. ("long"):rep(30)
    local old, new = results { [mode] = 1 }, results { [mode] = 2 }
    local page = exits(1, run(old, new, "--markdown --fail-above 5")).out
    has(page, "| mode | old | new | new ÷ old | 95% interval | verdict |\n")
    has(page, "\n| &lt;b&gt;\\|")
    has(page, "\n**Failed, with a limit of 5%: mode &lt;b")
    local screen = exits(1, run(old, new, "--fail-above 5")).out
    lacks(page .. screen, "\27")
    for line in screen:gmatch "[^\n]+" do
      assert(layout.width(line) <= 80, line)
    end
  end)

  it("names a bottleneck that changed, unless one side is unknown", function()
    local function using(cpus)
      return results({ a = 1, b = 1 }, {
        measure = function(params)
          local metrics = { ["threads.samples"] = (cpus == 2 or params.mode == "a") and 20 or 1 }
          metrics["threads.team"], metrics["threads.mutex"] = 2, 2 - cpus
          return { wall = 1, user = cpus, sys = 0, metrics = metrics }
        end,
      })
    end
    local found = compare.results(using(2), using(1))
    has(
      on_screen.render(found, { old = "a", new = "b" }),
      "Changed bottleneck: mode a, from cpu to lock.\n"
    )
  end)
end)
