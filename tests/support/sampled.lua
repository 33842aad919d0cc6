-- Made-up results with the files of the default collectors, for the report page.

local analysis = require "benchlua.report.summary"
local core = require "benchlua.core"
local csv = require "benchlua.base.csv"
local files = require "benchlua.base.files"
local folder = require "tests.support.folder"
local json = require "benchlua.base.json"
local random = require "benchlua.base.random"
local reader = require "benchlua.store.reader"
local tables = require "benchlua.base.tables"

local sampled = {}

local MIB = 1024 * 1024
local SYSTEM = { "cpu", "memory", "disk", "net", "pressure", "cgroup" }

-- What a program with some contention and some coherence cost gains from its threads.
function sampled.speedup(threads, cpus)
  local active = math.min(threads, cpus)
  return active / (1 + 0.03 * (active - 1) + 0.0004 * threads * (threads - 1))
end

-- The program reads its input on one thread, and then works on all.
local function thread_state(scene, thread, t)
  local count = scene.threads
  if t < 0.12 * scene.wall then
    if thread > 1 then return { running = 0, queued = 0, disk = 0, futex = 100, asleep = 0 } end
    return { running = 40, queued = 0, disk = 60, futex = 0, asleep = 0 }
  end
  local active = math.min(count, scene.cpus)
  local usual = 100 * sampled.speedup(count, scene.cpus) / active
  local wanted = math.min(100, usual * (0.9 + 0.5 * scene.noise:uniform()))
  local running = wanted * active / count
  local queued, futex = wanted - running, 100 - wanted
  return { running = running, queued = queued, disk = 0, futex = futex, asleep = 0 }
end

local function noisy_row(scene, collector, row)
  local TYPICAL = { bytes = 900 * MIB, ["bytes/s"] = 40 * MIB, ["1/s"] = 3000, ["%"] = 20 }
  for _, column in ipairs(collector.columns) do
    local unit = collector.units[column]
    local swing = unit == "bytes" and 0.02 or 0.6
    row[column] = row[column] or (TYPICAL[unit] or 2) * (1 - swing * scene.noise:uniform())
  end
  return row
end

-- The rows of one poll. Every column that is not set here is noise, which is the hardest to thin.
local POLLS = {
  cpu = function(scene, t, noisy)
    local rows, all = { {} }, 0
    for cpu = 0, scene.cpus - 1 do
      local own = cpu < scene.threads and thread_state(scene, cpu + 1, t).running or 0
      local busy =
        math.min(100, own * math.max(1, scene.threads / scene.cpus) + 6 * scene.noise:uniform())
      rows[#rows + 1], all =
        { id = cpu, busy = busy, user = busy, idle = 100 - busy }, all + busy / scene.cpus
    end
    rows[1] = noisy { id = "all", busy = all, user = all, idle = 100 - all, steal = 0, irq = 0 }
    return rows
  end,
  threads = function(scene, t)
    local rows = {
      { id = "tree", threads = scene.threads, processes = 1, rss = (20 + t * scene.threads) * MIB },
    }
    for thread = 1, scene.threads do
      local identity =
        { id = 4000 + thread, pid = 4001, name = thread == 1 and "solver" or "worker" }
      rows[#rows + 1] = tables.merge(identity, thread_state(scene, thread, t))
    end
    return rows
  end,
  disk = function(_, _, noisy) return { noisy { id = "nvme0n1" }, noisy { id = "sda" } } end,
  net = function(_, _, noisy) return { noisy { id = "eth0" }, noisy { id = "lo" } } end,
}

local function write_series(dir, key, scene)
  local name = key:match "[^/]*$"
  local collector = load(core.embedded("collectors/" .. name .. ".lua"))()
  local function noisy(row) return noisy_row(scene, collector, row) end
  local header = tables.append({ "t", "id" }, collector.columns)
  local lines = { csv.row(header) }
  for sample = 1, scene.samples do
    local t = scene.wall * sample / scene.samples
    for _, row in ipairs(POLLS[name] and POLLS[name](scene, t, noisy) or { noisy {} }) do
      row.t = t
      local cells = {}
      for index, column in ipairs(header) do
        cells[index] = row[column]
      end
      lines[#lines + 1] = csv.row(cells, #header)
    end
  end
  files.make_folders((files.split(dir .. "/" .. key)))
  files.replace(("%s/%s.csv"):format(dir, key), table.concat(lines))
  return collector.units
end

local function time_shares(threads, cpus)
  local state =
    thread_state({ threads = threads, cpus = cpus, wall = 1, noise = random.new(1) }, 1, 1)
  return {
    running = 0.008 * state.running,
    kernel = 0.001 * state.running,
    queued = 0.009 * state.queued,
    futex = 0.009 * state.futex,
    disk = 0.06,
    asleep = 0.04,
  }
end

-- Writes a folder to `dir`, and returns its summary and its results. Options: those of
-- folder.results but `measure`, and samples (a run), nodes (names; the last lags).
-- Only the median runs get files, as the page reads no others.
function sampled.write(dir, options)
  local cpus, samples, noise = options.cpus or 2, options.samples or 30, random.new(7)
  local collectors = {}
  for _, node in ipairs(options.nodes or { false }) do
    for _, name in ipairs(node and { "cpu", "threads" } or { "threads", table.unpack(SYSTEM) }) do
      collectors[node and node .. "/" .. name or name] =
        { samples = samples, restarts = 0, missed = 0 }
    end
  end
  local function measure(params)
    local threads, free = params.threads or 1, 1 - (params.load or 0) / 150
    local wall = 20 / sampled.speedup(threads, cpus) / free * (1 + 0.05 * noise:uniform())
    return {
      wall = wall,
      user = 19 + threads / 4,
      sys = 0.5,
      max_rss = 20 * MIB * threads,
      collectors = collectors,
    }
  end
  folder.write(folder.results(tables.merge(options, { measure = measure })), dir)
  local results = reader.open(dir)
  local summary = analysis.summarize(results)
  for _, at in ipairs(summary.points) do
    local run, units, threads = results.runs[at.median_run], {}, at.params.threads or 1
    local scene =
      { threads = threads, cpus = cpus, wall = run.wall, samples = samples, noise = noise }
    for _, key in ipairs(tables.keys(collectors)) do
      units[key] = write_series(dir .. "/" .. run.dir, key, scene)
    end
    files.replace(("%s/%s/units.json"):format(dir, run.dir), json.encode(units))
    files.replace(("%s/%s/stdout"):format(dir, run.dir), "")
    at.time = time_shares(threads, cpus)
    at.nodes = options.nodes
      and tables.map(options.nodes, function(name, index)
        local lag = index == #options.nodes and "it works while the others wait" or nil
        return { name = name, cpus_used = at.cpus_used, time = at.time, lag = lag }
      end)
  end
  return summary, results
end

return sampled
