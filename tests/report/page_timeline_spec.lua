local extremes = require "benchlua.report.page.timeline.extremes"
local page = require "benchlua.report.page"
local pages = require "tests.support.pages"
local random = require "benchlua.base.random"
local sampled = require "tests.support.sampled"
local sandbox = require "tests.support.sandbox"

local has, lacks = sandbox.has, sandbox.lacks

local function csv(header, count, row)
  local lines = { header }
  for index = 1, count do
    lines[index + 1] = row(index)
  end
  return table.concat(lines, "\n") .. "\n"
end

describe("one run on the report page", function()
  local box
  before_each(function() box = sandbox.new() end)

  it("charts a user's collector, with its unit and a link to its file", function()
    local source = pages.of_run(
      box,
      { heat = "t,core,state\n0,40,cool\n5,80,hot\n10,60,warm\n" },
      { heat = { core = "°C" } }
    )
    has(source, 'd="M0 400 5000 800 10000 600"')
    has(source, '<a href="runs/0001/heat.csv">')
    has(pages.text(source), "core °C 80 0")
    has(source, "Text, so not drawn: state.")
  end)

  it("links the output of a wrapped program, which has no samples", function()
    box:write("out/runs/0001/vmstat.out", "r b\n")
    local run = { wall = 1, collectors = { vmstat = { samples = 0 }, quiet = { samples = 0 } } }
    local text = pages.text(pages.of(box, { rounds = 1, measure = function() return run end }))
    has(text, "quiet It took no samples. vmstat vmstat.out It wrote text")
  end)

  it("leaves a gap for a missing value, and shows a lone one as a dot", function()
    local source = pages.of_run(box, { probe = "t,x\n1,1\n2,2\n3,\n4,5\n" })
    has(source, 'd="M1000 100 2000 200"')
    has(source, 'lone" d="M4000 500h0"')
  end)

  it("holds a rate over the time since the sample before", function()
    local source = pages.of_run(
      box,
      { io = "t,calls\n-0.1,\n4,2\n10,5\n" },
      { io = { calls = "1/s" } }
    )
    has(source, 'd="M0 200 4000 200 4000 500 10000 500"')
  end)

  it("names columns that stay at zero, unless a user's collector has no other", function()
    local source = pages.of_run(box, { mine = "t,idle\n1,0\n", net = "t,sent,drops\n1,0,0\n" })
    has(source, "<b>idle</b>")
    has(source, "Zero throughout: sent, drops.")
  end)

  it("keeps a spike and a dip among 20,000 samples", function()
    local function row(index)
      return index / 2000
        .. ","
        .. (index == 7001 and 987 or index == 15003 and -55 or 10 + index % 3)
    end
    local source = pages.of_run(box, { long = csv("t,x", 20000, row) })
    assert.matches(" 350[01] 98.7 ", source)
    assert.matches(" 750[12] %-5.5 ", source)
    has(source, "20000 samples are thinned")
    assert.is_true(#source < 40000)
  end)

  it("thins any line to samples of its own, in order, with its extremes", function()
    local dice = random.new(3)
    for _ = 1, 50 do
      local line, slices = { times = {}, values = {} }, dice:integer(20)
      for index = 1, 2 + dice:integer(300) do
        line.times[index], line.values[index] = index, dice:integer(5) > 1 and dice:integer(99)
      end
      local low, high = dice:integer(#line.times - 1), #line.times
      line.values[low], line.values[high] = 0, 100
      local add, finish = extremes.new({ 1 }, #line.times / slices)
      for time, value in ipairs(line.values) do
        add(time, time - 1, { value }, {})
      end
      local kept, found = finish()[1], {}
      assert.is_true(#kept.times <= 2 * slices + 1)
      for index, time in ipairs(kept.times) do
        assert.is_true(
          time > (kept.times[index - 1] or 0) and kept.values[index] == line.values[time]
        )
        found[time] = true
      end
      assert.is_true(found[low] and found[high])
    end
  end)

  it(
    "paints each CPU by how busy it was since its last sample, in the order of their numbers",
    function()
      local source = pages.of_run(
        box,
        { cpu = "t,id,busy\n2,10,100\n2,2,0\n2,all,50\n10,10,30\n10,2,0\n10,all,15\n" }
      )
      has(source, 'data-lanes="CPU 2\nCPU 10"')
      has(source, '"about 0% busy" d="M0 0h1000"')
      has(source, '"about 100% busy" d="M0 1h200"')
      has(source, '"about 30% busy" d="M200 1h800"')
    end
  )

  it("keeps one CPU's spike, which the heat map averages away", function()
    local function row(index)
      return ("%g,all,1\n%g,0,0\n%g,1,%d"):format(
        index / 500,
        index / 500,
        index / 500,
        index == 2500 and 97 or 0
      )
    end
    local source = pages.of_run(
      box,
      { cpu = csv("t,id,busy", 5000, row) },
      { cpu = { busy = "%" } }
    )
    has(source, "5000 samples are averaged")
    has(source:match "<b>busiest CPU</b>.-</svg>", " 5000 97 ")
  end)

  it("shows a thread only while it lived, and its states in proportion", function()
    local source = pages.of_run(
      box,
      { threads = "t,id,name,running,queued\n4,tree,,,\n6,71,late,70,30\n10,tree,,,\n" }
    )
    has(source, '"waiting for a CPU" d="M400 0h200M400 1h200M400 2h200"')
    assert.equal(7, pages.count(source:match '"running" d=".-"', "h200"))
  end)

  it("keeps the busiest of too many threads, and merges too many CPUs", function()
    local source = pages.of_run(box, {
      threads = csv(
        "t,id,name,running",
        1000,
        function(id) return ("10,%d,w,%d"):format(id, id == 900 and 99 or 1) end
      ),
      cpu = csv("t,id,busy", 1024, function(id) return ("10,%d,50"):format(id - 1) end),
    })
    for _, part in ipairs {
      "144 busiest of 1000 threads",
      "\nw 900",
      "the mean of 4 CPUs",
      "CPU 1020–1023",
    } do
      has(source, part)
    end
  end)

  it("puts a note in place of a missing or damaged file, and draws the rest", function()
    local source = pages.of_run(box, {
      gone = false,
      cpu = "\0\255 not a table",
      threads = "t,id,running\nsoon,1,2\n",
      empty = "",
      torn = 't,x\n1,1\n1e999,7\n1e200,7\n2,1e308\n0.5,7\n3,2\n4,"',
    })
    for _, part in ipairs {
      "No chart: runs/0001/gone.csv: No such file",
      "No chart: cpu.csv does not begin with the column t",
      "No chart: threads.csv holds no readable sample",
      "No chart: empty.csv",
      "Left out as damaged or out of order: 4 rows",
      "M1000 100h0M3000 200h0",
    } do
      has(source, part)
    end
    lacks(source, box.dir)
  end)

  it("bounds a collector with very many columns and ids", function()
    local header = csv("t,id", 300, function(index) return "c" .. index end)
      :gsub("\n(.)", ",%1")
      :gsub("\n", "")
    local source = pages.of_run(
      box,
      { wide = csv(header, 20, function(id) return "1," .. id .. (",7"):rep(300) end) }
    )
    assert.equal(100, pages.count(source, '"row strip"'))
    has(source, "Left out for room: c101, ")
    has(source, "the 6 largest of 20 series")
  end)

  it("draws whole lines for the largest of more ids than it remembers", function()
    local function row(index)
      local time = index / 3000
      if index % 3000 == 0 then
        return ("%g,steady,%d"):format(time, index == 30000 and 900 or 1)
      end
      return ("%g,id%d,%d"):format(time, index, index == 7 and 800 or 2)
    end
    local source = pages.of_run(box, { many = csv("t,id,x", 30000, row) })
    has(source, 'data-id="steady" d="M1000 0.1 9000 0.1 10000 90"')
    has(source, 'data-id="id7" d="M2 80h0"')
    has(source, "the 6 largest of over 10000 series")
  end)

  it("passes over a line without end, and over a quote that is never closed", function()
    local long = ("x"):rep(1500000)
    local source = pages.of_run(box, {
      long = ("t,x\n1,1\n2,%s\n3,3\n"):format(long),
      quoted = ('t,x\n1,4\n2,"\n3,6\n4,%s\n'):format(long),
    })
    has(source, 'd="M1000 100 3000 300"')
    has(source, 'd="M1000 400 3000 600"')
    has(source, "Left out as damaged or out of order: 1 row.")
  end)

  it("holds as many points as fit, the recommended one and both ends first", function()
    local loads = {}
    for load = 1, 70 do
      loads[load] = load
    end
    local axes = { { name = "load", values = loads } }
    local source =
      page.render(sampled.write(box:path "out", { axes = axes, rounds = 1, samples = 6 }))
    local held = pages.count(source, "<option ")
    assert.is_true(#source < 2e6)
    has(source, ("holds a run of %d of the 70 points"):format(held))
    assert.equal(held - 1, pages.count(source, '" hidden><p><b>Run '))
    assert.matches(" selected>background load %d+%% %(recommended%)", source)
    has(source, ">background load 70%</option>")
  end)
end)
