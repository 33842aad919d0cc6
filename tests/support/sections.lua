-- A made-up experiment for each section of the report page that only some experiments have.
-- Each function takes a sandbox, and returns the page.

local answer = require "benchlua.app.answer"
local folder = require "tests.support.folder"
local history = require "tests.support.history"
local hybrid = require "tests.support.hybrid"
local json = require "benchlua.base.json"
local latency = require "tests.support.latency"
local page = require "benchlua.report.page"
local pages = require "tests.support.pages"
local recording = require "tests.support.recording"
local sampled = require "tests.support.sampled"
local simulate = require "tests.support.simulate"

local sections = {}

local function rendered(box, results)
  results.dir = box.dir
  return page.render(answer(results), results)
end

function sections.ranks()
  local work = recording.stack "forces:10 step:40 main:90"
  local send = recording.stack "PMPI_Allreduce@libmpi.so.40 exchange:20 step:41 main:90"
  local _, _, dir = recording.explain {
    count = 12,
    wall = 0.15,
    mpi = true,
    doing = function(rank, phase) return phase < 1 - (rank - 1) / 16 and work or send end,
  }
  return pages.render(dir)
end

function sections.nodes(box)
  local nodes = { "compute-17.cluster.example", "compute-18.cluster.example" }
  local options = { nodes = nodes, axes = { simulate.threads(1, 2) }, samples = 4 }
  return page.render(sampled.write(box:path "out", options))
end

function sections.limits(box)
  local axes =
    { { name = "threads", values = { 1, 2 } }, { name = "clients", values = { 1, 16, 64, 256 } } }
  local plan = { at_most = { p99_ms = 5 }, scale = "threads", choose = { "clients" } }
  return pages.of(box, latency.options(plan, axes))
end

-- The job starts for 2 s, and then makes 100 steps a second for each thread but for a serial tenth.
function sections.progress(box)
  local results = folder.results {
    axes = { simulate.threads(1, 2, 4) },
    cpus = 4,
    rounds = 3,
    plan = {
      progress = { pattern = "^step (%d+)", total = 4e6 },
      objective = { name = "progress.rate", direction = "maximize" },
      metrics = { "progress.rate", "progress.startup", "progress.projected" },
    },
    measure = function(params, round)
      local rate = (100 + round / 3) / (0.1 + 0.9 / params.threads)
      local whole = 2 + 4e6 / rate
      return {
        wall = 20,
        metrics = {
          ["progress.rate"] = rate,
          ["progress.startup"] = 2,
          ["progress.projected"] = whole,
        },
        progress = {
          from = 6,
          to = 15,
          stopped = true,
          projected_ci = { 0.98 * whole, 1.02 * whole },
        },
        window = {
          from = 15,
          wall = 5,
          user = 4.9 * params.threads,
          sys = 0,
          metrics = {},
          collectors = {},
        },
      }
    end,
  }
  for _, run in ipairs(results.runs) do
    local rows = { "t,work" }
    for second = 2, 20 do
      rows[second] = ("%d,%.0f"):format(second, (second - 2) * run.metrics["progress.rate"])
    end
    box:write("out/" .. run.dir .. "/progress.csv", table.concat(rows, "\n") .. "\n")
  end
  return pages.render(folder.write(results, box:path "out"))
end

function sections.tuning(box)
  local function measure(params, _, number)
    if params.opt == "-Ofast" then
      return { wall = 0.1, status = "failed", ruled_out = "check", error = "check failed: sum 7" }
    end
    local wall = (params.block == 256 and 0.5 or 1) * (params.opt == "-O2" and 1 or 0.8)
    return { wall = wall * (1 + number % 5 / 200) }
  end
  local knobs = { block = { 16, 64, 256 }, opt = { "-O2", "-O3 -march=native", "-Ofast" } }
  return rendered(box, simulate.tuning { knobs = knobs, measure = measure })
end

function sections.bisection(box)
  local results = history.simulated {
    commits = 8,
    steps = 5,
    limit = 0.03,
    work = function(revision) return revision ~= 4 and (revision >= 7 and 0.5 or 0.4) or nil end,
  }
  for _, commit in ipairs(results.experiment.plan.revisions.commits) do
    commit.subject = "Keep the neighbor lists of all particles in one array, part " .. commit.id
  end
  return rendered(box, results)
end

function sections.choice(box)
  local options = { axes = { { name = "place", values = { "compact", "spread" } } } }
  options.plan = { choose = { "place" }, min_efficiency = 0.7 }
  return pages.render(folder.write(hybrid.results(options), box:path "out"))
end

-- Under load, fewer threads are best.
function sections.conditions(box)
  local load, size =
    { name = "load", values = { 0, 30, 60, 90 } }, { name = "size", values = { 1, 2, 3 } }
  return pages.of(box, {
    axes = { simulate.threads(1, 2, 4, 8), load, size },
    cpus = 8,
    rounds = 6,
    measure = function(params, round)
      local crowding = 1 + params.load * params.threads ^ 2 / 1500
      return { wall = params.size * (0.1 + 0.9 / params.threads) * crowding * (1 + round / 500) }
    end,
  })
end

-- The collectors look once before the run, when they find no thread, and then every half second.
local SIDE = "t,id,name,running,threads,rss\n-0.1,tree,,,0,0\n"
  .. "0.5,tree,,20,3,9e6\n0.5,7,NAME,20,,\n1,tree,,20,3,9e6\n1,7,NAME,20,,\n"

function sections.server(box)
  local results = folder.results {
    axes = { simulate.threads(1, 2), { name = "clients", values = { 1, 4, 16 } } },
    rounds = 6,
    plan = {
      server = { command = "store --threads {threads}" },
      objective = { name = "rps", direction = "maximize" },
      metrics = { "rps" },
    },
    measure = function(params, round)
      local metrics = { rps = latency.measure(params, round).metrics.rps }
      metrics["threads.samples"], metrics["threads.running"] = 10, 0.24
      metrics["server/threads.samples"], metrics["server/threads.running"] = 10, 0.97
      local seen = { samples = 2 }
      return {
        wall = 1,
        user = 0.2,
        sys = 0.02,
        metrics = metrics,
        server = { wall = 1, user = 0.9, sys = 0.05, cpus = "0-1" },
        collectors = { cpu = seen, threads = seen, ["server/threads"] = seen },
      }
    end,
  }
  local units = { running = "%", rss = "bytes" }
  for _, run in ipairs(results.runs) do
    local dir = "out/" .. run.dir
    box:write(dir .. "/cpu.csv", "t,id,busy\n1,0,95\n1,1,22\n")
    box:write(dir .. "/threads.csv", (SIDE:gsub("NAME", "asker")))
    box:write(dir .. "/server/threads.csv", (SIDE:gsub("NAME", "store")))
    box:write(dir .. "/units.json", json.encode { threads = units, ["server/threads"] = units })
  end
  return pages.render(folder.write(results, box:path "out"))
end

return sections
