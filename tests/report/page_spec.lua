local folder = require "tests.support.folder"
local latency = require "tests.support.latency"
local page = require "benchlua.report.page"
local pages = require "tests.support.pages"
local point = require "benchlua.model.point"
local random = require "benchlua.base.random"
local sampled = require "tests.support.sampled"
local sandbox = require "tests.support.sandbox"
local scale = require "benchlua.report.page.charts.scale"

local has, lacks = sandbox.has, sandbox.lacks

local THREADS = { name = "threads", values = { 1, 2, 4, 8 } }
local LOAD = { name = "load", values = { 0, 30 } }

local function range(last)
  local values = {}
  for value = 1, last do
    values[value] = value
  end
  return values
end

-- Amdahl's law with a serial tenth, and a little noise.
local function amdahl(params, round)
  local wall = 8 * (0.1 + 0.9 / params.threads) * (1 + (params.load or 0) / 100)
  return { wall = wall * (1 + round % 3 / 500), user = 8, sys = 0 }
end

local function has_only_finite_numbers(source)
  local body = source:gsub("<style>.-</style>", ""):gsub("<script>.-</script>", "")
  local at = body:find "%f[%a]nan%f[%A]" or body:find "%f[%a]inf%f[%A]"
  assert.is_nil(at and body:sub(at - 80, at + 20))
end

describe("the report page #slow", function()
  local box
  before_each(function() box = sandbox.new() end)

  it("begins with the answer, its interval, the bottleneck and the warnings", function()
    local summary, results = sampled.write(box:path "out", { cpus = 8, axes = { THREADS } })
    local verdict = summary.answers[1]
    local best = summary.points[verdict.point]
    best.speedup, best.speedup_ci, verdict.aside = 6.5, { 6.25, 6.75 }, "The limit is a lock."
    summary.choice[1].why = nil
    best.bottleneck =
      { kind = "lock", limit = "a lock", evidence = "it waits", advice = "Share less." }
    summary.warnings = { { kind = "drift", text = "The results drift." } }
    local top = pages.text(page.render(summary, results)):match "^(.-) Scaling "
    for _, part in ipairs {
      verdict.headline,
      "6.50× against 1 thread 6.25 – 6.75, with 95% confidence",
      verdict.aside,
      "Share less.",
      "The results drift.",
    } do
      has(top, part)
    end
  end)

  it(
    "draws a curve for each load, with runs, intervals, the law, the ideal and the cores",
    function()
      local source = pages.of(
        box,
        { axes = { THREADS, LOAD }, cpus = 8, machine = { cores = 4 }, measure = amdahl }
      )
      assert.equal(3, pages.count(source, '<path class="c2"')) -- the prediction has one too
      assert.equal(4, pages.count(source, '<path class="fit'))
      assert.equal(1, pages.count(source, '<path class="ideal"'))
      assert.equal(80, pages.count(source, '<circle class="single'))
      assert.equal(14, pages.count(source, '<line class="range')) -- a baseline's speedup has none
      assert.equal(2, pages.count(source, ">4 cores<"))
      assert.equal(2, pages.count(source, ">8 CPUs<"))
      has(source, "threads 2, background load 30%: median 5.73 s (95% interval 5.72 – 5.74 s)")
    end
  )

  for _, direction in ipairs { "minimize", "maximize" } do
    it("lays a perfect law over its points when it is to " .. direction, function()
      local source = pages.of(box, {
        axes = { THREADS },
        plan = { objective = { name = "score", direction = direction } },
        measure = function(params)
          local wall = amdahl(params, 0).wall
          return { wall = 1, metrics = { score = direction == "minimize" and wall or 1 / wall } }
        end,
      })
      local figures = 0
      for figure in
        source:match("<h2>Scaling</h2>.-</section>"):gmatch '<div class="plot">.-</figure>'
      do
        local fit, line = figure:match '"fit c1" d="(.-)"', figure:match '"c1" d="(.-)"'
        for _, height in ipairs { "^%S+ (%S+)", "(%S+)$" } do
          assert.near(tonumber(line:match(height)), tonumber(fit:match(height)), 0.11)
        end
        figures = figures + 1
      end
      assert.equal(2, figures)
    end)
  end

  it("has a heat map only for two axes, with the best cell strongest", function()
    local source = pages.of(box, { axes = { THREADS, LOAD }, measure = amdahl })
    has(source, '--heat:100%" title="threads 8, background load 0%:')
    has(source, '--heat:0%" title="threads 1, background load 30%:')
    lacks(pages.of(box, { axes = { THREADS }, measure = amdahl }), '<table class="heat">')
  end)

  it("shows distributions side by side when no axis is numeric", function()
    local axes = { { name = "command", values = { "gzip", "zstd" } } }
    local source =
      pages.of(box, { axes = axes, measure = function(_, round) return { wall = round } end })
    assert.equal(2, pages.count(source, '"row spread'))
    assert.equal(20, pages.count(source, "one run: "))
    lacks(pages.text(source), "Scaling")
  end)

  it("gives times one unit, unless they are far apart", function()
    local function cells(fast)
      local axes = { { name = "wall", values = { fast, 2 } } }
      local source =
        pages.of(box, { axes = axes, measure = function(params) return { wall = params.wall } end })
      return source:match "<tbody>.-</tbody>"
    end
    has(cells(0.5), "<td>0.500 s</td>")
    has(cells(0.005), "<td>5.00 ms</td>")
  end)

  it("counts every one of many runs in a histogram", function()
    local source = pages.of(
      box,
      { rounds = 500, measure = function(_, round) return { wall = 1 + round % 37 / 10 } end }
    )
    local total = 0
    for count in source:gmatch "<title>(%d+) runs?: " do
      total = total + tonumber(count)
    end
    assert.equal(500, total)
  end)

  it("stacks the threads that have something to do, and points out a node that lags", function()
    local nodes = { "n1", "n2", "n3", "n4", "n5", "n6" }
    local summary, results = sampled.write(box:path "out", { nodes = nodes, samples = 3 })
    summary.points[1].cpus_used = 2
    summary.points[1].time =
      { running = 0.5, kernel = 0, queued = 0.25, disk = 0, futex = 0.25, asleep = 0 }
    local source = page.render(summary, results)
    assert.matches("running: 2.00</title>.-waiting for a CPU: 1.00</title>", source)
    has(source, 'href="runs/' .. ("%04d"):format(summary.points[1].median_run) .. '/n6/cpu.csv"')
    for _, part in ipairs { "Node n6 lags: it", "n6 lags: it", "4 of 6 nodes are shown" } do
      has(pages.text(source), part)
    end
  end)

  it("does not call a run the median, which it may only be near", function()
    local function measure(_, round) return { wall = round == 1 and 0.623 or 0.761 } end
    has(
      pages.text(pages.of(box, { rounds = 2, measure = measure })),
      "is the nearest to the median, which is 692 ms. It took "
    )
  end)

  it("shows no speedup along an axis that is not the count", function()
    local axes =
      { { name = "threads", values = { 2 } }, { name = "clients", values = { 1, 4, 16 } } }
    local text = pages.text(pages.of(box, latency.options({ scale = "threads" }, axes)))
    has(text:match " Scaling .*", "rps higher is better")
    lacks(text:match " Scaling .* Inside one run", "Speedup")
  end)

  it("says why every run failed, and draws no statistic", function()
    box:write("out/runs/0001/stderr", "solver: no input\n")
    local failed = { status = "failed", exit_code = 3, error = "exit status 3", wall = 0.1 }
    local source =
      pages.of(box, { axes = { THREADS }, rounds = 2, measure = function() return failed end })
    for _, part in ipairs {
      "8 of 8 runs failed",
      "exit status 3",
      "solver: no input",
      "is the last failed run",
      "How it ended: exit status 3",
    } do
      has(pages.text(source), part)
    end
    lacks(source, "<svg")
  end)

  it(
    "serves an experiment with no run yet",
    function() has(pages.text(pages.of(box, { axes = { THREADS }, rounds = 0 })), "No answer") end
  )

  it("gives the command to repeat it: with the seed, and without the folder", function()
    local function command(args)
      local results = folder.results { rounds = 0 }
      results.experiment.script.args, results.experiment.script.cwd = args, "/my work"
      local source = pages.render(folder.write(results, box:path "out"))
      return (source:match "To repeat it.-<pre>\n(.-)</pre>":gsub("&#39;", "'"))
    end
    assert.equal(
      "cd '/my work'\nbenchlua x.lua --runs 3 --seed 1",
      command { "x.lua", "--out", "o", "--runs", "3" }
    )
    has(command { "--out=o", "--seed", "1", "x.lua" }, "\nbenchlua x.lua --seed 1")
    has(command { "run", "--", "ls -l", "--out" }, "\nbenchlua run --seed 1 -- 'ls -l' --out")
  end)

  it("keeps hostile text as valid, harmless text", function()
    local source = pages.hostile(box)
    assert.truthy(utf8.len(source))
    assert.is_nil(source:find "[\0-\8\11-\31]")
    assert.equal(1, pages.count(source, "<script"))
    lacks(source, "<img")
    has(
      source,
      "&lt;script&gt;alert(1)&lt;/script&gt;&quot;&#39;&gt;&lt;img src=x&gt;$%s|\\n\\x1b\\xff"
    )
    has(source, 'href="runs/0002/%22%3E%3Cimg%20src%3Dx%3E%20%23%3F.csv"')
    for address in source:match("<body>.*"):gmatch 'href="(.-)"' do
      assert.matches("^[%w_.][%w_./%%-]*$", address)
    end
  end)

  it("is the same, byte for byte, after its folder has moved", function()
    local summary = sampled.write(box:path "out", { axes = { THREADS }, samples = 5 })
    os.remove(box:path(("out/runs/%04d/disk.csv"):format(summary.points[1].median_run)))
    local before = pages.render(box:path "out")
    assert(os.rename(box:path "out", box:path "moved"))
    assert.equal(before, pages.render(box:path "moved"))
  end)

  it("stays small with thousands of points, keeps the best, and says what is left out", function()
    local source = pages.of(box, {
      axes = { { name = "threads", values = range(66) }, { name = "load", values = range(41) } },
      rounds = 1,
      measure = function(params) return { wall = 1 + math.abs(params.threads - 37) } end,
    })
    assert.is_true(#source < 1e6)
    for _, part in ipairs {
      "6 of 41 curves",
      "of 2706 points are shown",
      "33 of 66 columns",
      "40 of 41 answers",
    } do
      has(source, part)
    end
    has(source, "threads 37, background load 1% (recommended)")
  end)

  it("draws any finite results", function()
    local VALUES = { 0, -1, 1, 3, 1e-9, 1e-150, 2.5e17, 1e150, -1e150, math.maxinteger, 1 + 1e-15 }
    local AXES = {
      { 1 },
      { 0, 1 },
      { -5, 0.5, 3 },
      { 1, 2, 1e9 },
      { 1, "all" },
      { true, false },
      { 1e-12, 2e-12 },
    }
    local dice = random.new(1)
    local function any(list) return list[dice:integer(#list)] end
    for _ = 1, 120 do
      local pool, axes = { any(VALUES), any(VALUES) }, {}
      for index = 1, dice:integer(3) - 1 do
        axes[index] =
          { name = index == 1 and any { "threads", "size" } or "load", values = any(AXES) }
      end
      local scores = {}
      has_only_finite_numbers(pages.of(box, {
        axes = axes,
        rounds = any { 1, 7 },
        plan = { objective = { name = "score", direction = any { "minimize", "maximize" } } },
        measure = function(params)
          local key = point.key(params)
          scores[key] = scores[key] or any(pool)
          local score = dice:integer(4) == 1 and any(pool) or scores[key]
          return {
            status = dice:integer(8) == 1 and "failed" or "ok",
            wall = 1,
            metrics = { score = score },
          }
        end,
      }))
    end
  end)
end)

describe("an axis of the page", function()
  local function labels(axis)
    local words = {}
    for index, tick in ipairs(axis.ticks) do
      words[index] = scale.tick(tick)
    end
    return table.concat(words, " ")
  end

  it("has round ticks that cover its values", function()
    assert.equal("0 0.1 0.2 0.3", labels(scale.linear(0, 0.3, 5)))
    assert.equal("-2 0 2 4 6", labels(scale.linear(-0.7, 5.2, 5)))
    assert.equal("0 20k 40k 60k 80k", labels(scale.linear(0, 73000, 5)))
    assert.equal("0.2 0.5 1 2 5 10 20", labels(scale.log(0.3, 12)))
  end)

  it("marks the counts that were tried, on a log scale where they double", function()
    local doubling = scale.swept { 1, 2, 4, 8, 16, 32, 64 }
    assert.equal("1 2 4 8 16 32 64", labels(doubling))
    assert.near(0.5, doubling.at(8), 1e-9)
    assert.equal("1 2 3 4", labels(scale.swept { 1, 2, 3, 4 }))
    assert.equal("20 40 60 80 100", labels(scale.swept(range(100))))
  end)

  it("takes a unit that suits its values", function()
    assert.same({ "ms", 1e3 }, { scale.unit("s", 0.2) })
    assert.same({ "MiB/s", 2 ^ -20 }, { scale.unit("bytes/s", 5e6) })
    assert.same({ "°C", 1 }, { scale.unit("°C", 5e6) })
  end)
end)
