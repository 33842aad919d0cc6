-- Made-up results of every kind of answer, and the check that a screen fits.

local answer = require "benchlua.app.answer"
local folder = require "tests.support.folder"
local history = require "tests.support.history"
local hybrid = require "tests.support.hybrid"
local layout = require "benchlua.report.layout"
local simulate = require "tests.support.simulate"
local tables = require "benchlua.base.tables"

local screens = {}

screens.STYLE = {
  folder = "results/solver-20260131-140211",
  fresh = "results/solver-20260131-140211-2",
  here = "/home/a",
  lines = 22, -- the report's path and the prompt follow
}

-- What a terminal shows of an answer and its warnings.
function screens.whole(output, warnings)
  local function wrapped(warning) return layout.paragraph("warning: " .. warning, { indent = "  " }) end
  return table.concat(tables.map(warnings or {}, wrapped)) .. output
end

function screens.of(results, style)
  local summary, render = answer(results)
  return screens.whole(render(tables.merge(screens.STYLE, style or {}))), summary
end

-- A command stays on one line to be copied, and counts as the rows that it takes.
function screens.check(screen)
  assert(layout.height(screen) <= screens.STYLE.lines, "too high:\n" .. screen)
  for line in screen:gmatch "[^\n]+" do
    assert(
      layout.width(line) <= 80 or line:find "^  %S" or line:find "^More: ",
      "too wide: " .. line
    )
  end
  assert(screen:find "\nNext, ", "no next command:\n" .. screen)
end

local function axis(name, ...) return { name = name, values = { ... } } end

local function range(name, first, last, step)
  local values = {}
  for value = first, last, step or 1 do
    values[#values + 1] = value
  end
  return { name = name, values = values }
end

-- A run of a program that a lock holds back, and that load hurts the more, the more threads it has.
local function locked(p, round)
  local threads, load = p.threads or 1, (p.load or 0) / 100
  local wall = (p.size or 1) * (0.1 + 0.9 / threads + load * threads / 20) * (1 + round / 1000)
  local used = math.min(threads, 1 / (0.1 + 0.9 / threads))
  local metrics = { ["threads.samples"] = 50, ["threads.team"] = threads, p99_ms = threads }
  metrics["threads.running"], metrics["threads.mutex"] = used, threads - used
  return { wall = wall, user = used * wall, sys = 0, metrics = metrics }
end

local function sweep(axes, options)
  local usual = { name = "solver", axes = axes, cpus = 128, rounds = 6, measure = locked }
  return folder.results(tables.merge(usual, options or {}))
end

local function troubled(p, round)
  local run = locked(p, round)
  if p.threads == 8 or p.threads == 4 and round == 2 then
    return {
      wall = 1,
      status = "failed",
      error = ("out of memory at %s "):format(p.load or 0):rep(9),
    }
  end
  run.wall, run.conclude_failed = run.wall * (1 + round / 10), p.threads == 2 and round == 1 or nil
  run.warnings =
    { ("the load of round %d fell short, so its results may be too good"):format(round) }
  return run
end

local function tuning(options)
  local knobs = { allocator = { "default", "jemalloc", "broken" } }
  for index = 1, options.knobs do
    knobs[("knob_%02d"):format(index)] = { 1, 2 }
  end
  local function measure(p)
    if p.allocator == "broken" then
      return { wall = 1, status = "failed", error = "exit status 1" }
    end
    local wall = p.allocator == "jemalloc" and (p.size or 1) % 4 ~= 0 and 0.5 or 1
    for index = 2, options.knobs do
      wall = wall * (p[("knob_%02d"):format(index)] == 2 and 0.8 or 1)
    end
    return { wall = wall }
  end
  local plan = { trials = 6, budget = 1e5 }
  return simulate.tuning { knobs = knobs, sweep = options.sweep, measure = measure, plan = plan }
end

local THREADS = simulate.threads(1, 2, 4, 8)
local PLACE = axis("place", "compact", "spread")
local LONG = "./solver --mesh meshes/turbine-blade-fine.msh --steps 1000 --method "

-- Each makes its results.
screens.KINDS = {
  ["a plain sweep"] = function() return sweep { THREADS } end,
  ["one command"] = function() return sweep {} end,
  ["128 counts"] = function() return sweep({ range("threads", 1, 128) }, { rounds = 1 }) end,
  ["a search of 128 counts"] = function()
    return simulate.results { axes = { simulate.search(1, 128) }, cpus = 128, measure = locked }
  end,
  ["ranks, threads and placements"] = function()
    return hybrid.results { axes = { PLACE }, plan = { choose = { "place" }, min_efficiency = 0.7 } }
  end,
  ["those for three sizes"] = function()
    return hybrid.results {
      axes = { PLACE, axis("size", 1, 10, 100) },
      plan = { choose = { "place" } },
    }
  end,
  ["a limit on latency"] = function()
    return sweep({ range("threads", 1, 20) }, { plan = { at_most = { p99_ms = 5 } } })
  end,
  ["threads and load"] = function() return sweep { THREADS, axis("load", 0, 30, 90) } end,
  ["12 conditions"] = function()
    return sweep { THREADS, axis("load", 0, 30, 90), range("size", 1, 4) }
  end,
  ["20 conditions of 10 counts"] = function()
    return sweep({ range("threads", 1, 10), range("load", 0, 76, 4) }, { rounds = 1 })
  end,
  ["two commands"] = function() return sweep { axis("command", "a", "b") } end,
  ["30 long commands"] = function()
    local commands = tables.map(range("n", 1, 30).values, function(n) return LONG .. n end)
    local function measure(p, round) return { wall = p.command:match "%d+$" + round / 100 } end
    return sweep({ { name = "command", values = commands } }, { measure = measure })
  end,
  ["two commands at each count"] = function()
    local function measure(p, round)
      return locked(tables.merge(p, { load = #p.command * 20 }), round)
    end
    return sweep({ THREADS, axis("command", "gzip", "zstd -19") }, { measure = measure })
  end,
  ["failures and warnings"] = function()
    return sweep(
      { THREADS },
      { measure = troubled, rounds = 12, machine = { governor = "ondemand" } }
    )
  end,
  ["those under 12 conditions"] = function()
    return sweep({ THREADS, range("load", 0, 55, 5) }, { measure = troubled })
  end,
  ["nothing but failures"] = function()
    return sweep({ simulate.threads(8) }, { measure = troubled })
  end,
  ["a budget that left points untried"] = function()
    local results = hybrid.results { axes = { PLACE }, plan = { choose = { "place" } } }
    results.runs, results.state.ended = tables.first(results.runs, 9), "budget"
    results.experiment.plan.runs = nil
    return results
  end,
  ["an interrupted sweep"] = function()
    local results = sweep { THREADS, axis("load", 0, 30) }
    results.runs, results.state.ended = tables.first(results.runs, 3), nil
    return results
  end,
  ["a tuning"] = function() return tuning { knobs = 2 } end,
  ["a tuning under 12 conditions"] = function()
    return tuning { knobs = 1, sweep = { size = range("size", 1, 12).values } }
  end,
  ["two revisions at 24 counts"] = function()
    local function work(revision, p) return 1 / p.threads + 0.1 * revision end
    return history.simulated { threads = range("threads", 1, 24), work = work, plan = { runs = 10 } }
  end,
  ["a bisection"] = function()
    return history.simulated { commits = 20, work = function(at) return at < 7 and 0.1 or 0.15 end }
  end,
}

return screens
