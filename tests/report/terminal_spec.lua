local analysis = require "benchlua.report.summary"
local csv_rows = require "tests.support.csv_rows"
local folder = require "tests.support.folder"
local layout = require "benchlua.report.layout"
local markdown = require "benchlua.report.markdown"
local random = require "benchlua.base.random"
local sandbox = require "tests.support.sandbox"
local simulate = require "tests.support.simulate"
local summary_csv = require "benchlua.report.summary_csv"
local terminal = require "benchlua.report.terminal"

local has, lacks = sandbox.has, sandbox.lacks

local SWEEP = {
  axes = { simulate.threads(1, 2, 4), { name = "load", values = { 30 } } },
  measure = function(params, round)
    local wall = (params.threads == 1 and 4 or 2) + (round % 3 - 1) / 100
    return { wall = wall, user = 4, sys = 0, load = { mode = "add", target = 30, achieved = 29 } }
  end,
}

local function render(options, render_options)
  local results = folder.results(options)
  local summary = analysis.summarize(results)
  -- The rules have their own specs.
  for _, point in ipairs(summary.points) do
    point.bottleneck = point.bottleneck and { kind = "oversubscribed" }
    point.cause = nil
  end
  for _, answer in ipairs(summary.answers) do
    answer.aside = answer.limit and "The limit."
  end
  for _, winner in ipairs(summary.choice) do
    winner.why = nil
  end
  return (terminal.render(summary, results, render_options))
end

local function constant(wall)
  return { measure = function() return { wall = wall } end }
end

describe("the terminal's summary", function()
  it(
    "is a table for each load, and two sentences",
    function()
      assert.equal(
        [[
simulated: 10 rounds.

load 30
threads     wall   95% interval   speedup   efficiency   load   bottleneck
      1   4.00 s    3.99 – 4.01      1.00         100%    29%   oversubscribed
      2   2.00 s    1.99 – 2.01      2.00         100%    29%   oversubscribed
      4   2.00 s    1.99 – 2.01      2.00          50%    29%   oversubscribed

Use 2 threads: 2.00× faster than 1, and more gain nothing.
The limit.

Next, to find the busiest code: benchlua explain DIR
]],
        render(SWEEP)
      )
    end
  )

  it("differs in colour by nothing but the codes", function()
    local plain, codes = render(SWEEP, { colour = true }):gsub("\27%[%d+m", "")
    assert.is_true(codes > 0)
    assert.equal(render(SWEEP), plain)
  end)

  it("picks a unit, or takes the one asked for", function()
    has(render(constant(0.000512)), "\n512 µs ")
    has(render(constant(0.0512)), "\n51.2 ms ")
    local in_seconds = { objective = { name = "wall", direction = "minimize", time_unit = "s" } }
    has(render { measure = constant(0.0512).measure, plan = in_seconds }, "\n0.0512 s ")
    local memory = {
      plan = { objective = { name = "max_rss", direction = "minimize", time_unit = "ms" } },
      measure = function() return { max_rss = 3 << 20 } end,
    }
    has(render(memory), "\n3.00 MiB ")
  end)

  it("counts failures, and shows no number for a point without results", function()
    local output = render {
      axes = { simulate.threads(1) },
      measure = function() return { status = "failed" } end,
    }
    has(output, "threads   wall   failed\n      1      –       10\n")
    has(render { axes = { simulate.search(1, 8) }, rounds = 0 }, "no run has finished")
  end)

  it("lists long parameters above the table, so that none is cut", function()
    local long = "gzip --best --keep --stdout --no-name big-file "
    local output = render {
      axes = { { name = "command", values = { long .. "a", long .. "b" } } },
      measure = function() return { wall = 1 } end,
    }
    has(output, "#2: command " .. long .. "b\n#")
  end)

  it("fits 80 columns and stays text, whatever the names and the values", function()
    local generator = random.new(1)
    local function pick(list) return list[generator:integer(#list)] end
    local pieces = { "a", " ", "\27[31m", "\255", "\n", "漢字", "%s", ("x"):rep(30) }
    local function name()
      return pick(pieces)
        .. pick(pieces):rep(generator:integer(4))
        .. pick(pieces)
        .. generator:integer(1000)
    end
    for _ = 1, 60 do
      local metric, scale = name(), name()
      local axes = {
        { name = scale, values = { 1, 2, 64, 1 << 40 } },
        { name = name(), values = { name(), false } },
      }
      local output = render {
        name = name(),
        rounds = pick { 1, 8 },
        axes = axes,
        plan = {
          scale = pick { scale, false } or nil,
          objective = { name = metric, direction = pick { "minimize", "maximize" } },
        },
        measure = function()
          return {
            status = pick { "ok", "ok", "ok", "ok", "ok", "failed" },
            wall = 1,
            user = 128,
            sys = 0,
            load = { mode = "add", target = 100, achieved = 100 },
            metrics = { [metric] = pick { -1.5e12, 0, 1.25e-9, 0.00123, 7, 123456789, 3e30 } },
          }
        end,
      }
      lacks(output, "\27")
      lacks(output, "nan")
      for line in output:gmatch "[^\n]+" do
        assert(layout.width(line) <= 80 or line:find "^  benchlua ", line)
      end
      assert(layout.height(output) <= 23, output)
    end
  end)
end)

describe("summary.csv", function()
  it("has a row for each point, with names that do not clash and no formula", function()
    local results = folder.results {
      axes = { { name = "n", values = { "=1,2", false } } },
      measure = function(params)
        return params.n and { wall = 2, metrics = { median = 7 } } or { status = "failed" }
      end,
    }
    local source = summary_csv.render(analysis.summarize(results), results)
    has(source, "params.n,n,failed,median,ci_low,ci_high,speedup,")
    has(source, ',bottleneck,metrics.median,problems\n"\'=1,2",10,0,2,2,2,1,')
    has(source, ",7,\nfalse,0,10,,,")
    for row in csv_rows(source) do
      assert.equal(16, #row)
    end
  end)
end)

describe("Markdown", function()
  it(
    "lets no text become a mention, a reference, an emoji or a link",
    function()
      assert.equal(
        "\\@&#8203;all \\#&#8203;12 GH-&#8203;3 a::&#8203;b::c http\\://x www\\.x f (a.c:31)",
        markdown.cell "@all #12 GH-3 a::b::c http://x www.x f (a.c:31)"
      )
    end
  )

  it(
    "keeps a cell's text from being markup",
    function()
      assert.equal(
        "| a\\|b | n |\n| :--- | ---: |\n| &lt;b&gt;\\*\\\\n\\[x\\](y) | 2 |\n",
        markdown.table({ "a|b", "n" }, { { "<b>*\n[x](y)", 2 } }, { [2] = true })
      )
    end
  )
end)
