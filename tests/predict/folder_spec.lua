local analysis = require "benchlua.report.summary"
local folder = require "tests.support.folder"
local lines = require "benchlua.measure.predict.lines"
local machine = require "benchlua.report.prediction.machine"
local page = require "benchlua.report.page"
local pages = require "tests.support.pages"
local prediction = require "benchlua.report.prediction"
local recordings = require "tests.corpus.recordings"
local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"
local terminal = require "benchlua.report.terminal"

local exits, has, lacks = sandbox.exits, sandbox.has, sandbox.lacks

local function amdahl(count) return 36000 * (0.05 + 0.95 / count) end

-- 2 sockets of 2 NUMA domains of 16 cores.
local TOPOLOGY = { sockets = { "0-31", "32-63" }, numa = { "0-15", "16-31", "32-47", "48-63" } }
TOPOLOGY.caches, TOPOLOGY.cores = TOPOLOGY.numa, {}
for cpu = 0, 63 do
  TOPOLOGY.cores[cpu + 1] = tostring(cpu)
end

-- `run` has fields for each run, and `others` further axes.
local function results_of(counts, options)
  options = options or {}
  local axis = options.axis or "ranks"
  return folder.results {
    axes = tables.append({ { name = axis, values = counts } }, options.others or {}),
    rounds = 1,
    cpus = options.cpus or 64,
    machine = not options.cpus and { topology = TOPOLOGY, sockets = 2 } or nil,
    plan = tables.merge({ scale = axis }, options.plan or {}),
    measure = options.measure
      or function(params)
        local wall = amdahl(params.ranks and params.ranks * (params.threads or 1) or params.threads)
        local run =
          { wall = wall * (1 + (params.load or 0) / 100), metrics = { rate = 1e6 / wall } }
        return tables.merge(run, options.run or {})
      end,
  }
end

-- `amend` changes each point of the summary first.
local function at(results, count, amend)
  local summary = analysis.summarize(results)
  tables.map(summary.points, amend or tostring)
  local line = lines.of_summary(summary, results.experiment.plan, summary.scale)[1]
  local found = prediction.at(line, count, machine.grounds(summary, results)(line))
  return found, table.concat(found.notes, " ")
end

local function placed(name) return { run = { placement = { name = name, threads = 1 } } } end

describe("a prediction from a folder", function()
  it("has the time, its band and its cost", function()
    local found, notes = at(results_of { 2, 4, 8 }, 16)
    assert.near(amdahl(16), found.value, 1e-6)
    assert.near(17.5, found.core_hours, 1e-9)
    assert.matches(
      "^16 ranks: about 65.6 min %(5.%.. to 7.%.. min, four times in five%)",
      found.text
    )
    has(found.text, ", and 17.5 core-hours.")
    assert.same({ 12, "" }, { found.next, notes })
  end)

  it("is a rate if the objective is", function()
    local plan = { objective = { name = "rate", direction = "maximize" } }
    local found = at(results_of({ 2, 4, 8 }, { plan = plan }), 16)
    assert.near(1e6 / amdahl(16), found.value, 1e-6)
    assert.near(1e6 / at(results_of { 2, 4, 8 }, 16).band[2], found.band[1], 1e-6)
    has(found.text, "16 ranks: rate about 254 (")
    assert.is_nil(found.core_hours)
  end)

  it("is the whole job where the points are projected", function()
    local plan = { objective = { name = "rate", direction = "maximize" } }
    local found = at(
      results_of({ 2, 4, 8, 16 }, { plan = plan }),
      32,
      function(result)
        result.projected = result.params.ranks < 16 and 10 * amdahl(result.params.ranks) or nil
      end
    )
    assert.near(10 * amdahl(32), found.value, 1e-6)
    has(found.text, "32 ranks: about 7.97 h (")
    has(found.text, "255 core-hours")
  end)

  it("lets the work grow under weak scaling", function()
    local function measure(params) return { wall = 100 + params.ranks } end
    local found, notes =
      at(results_of({ 2, 4, 8 }, { plan = { weak = true }, measure = measure }), 16)
    assert.near(116, found.value, 1e-6)
    assert.equal("", notes)
  end)

  it("says that more gain nothing, and that a count failed", function()
    local walls = { 8, 4, 5, [8] = false }
    local function measure(params)
      return { wall = walls[params.ranks] or 1, status = walls[params.ranks] and "ok" or "failed" }
    end
    local _, notes = at(results_of({ 1, 2, 3, 8 }, { measure = measure }), 12)
    assert.equal("That gains little or nothing over 1 rank. Every run at 8 ranks failed.", notes)
  end)

  for _, case in ipairs {
    { { 4, 8, 16 }, 24, "numa", "That takes a second NUMA domain, which no run has needed." },
    { { 4, 8, 16 }, 48, "socket", "That takes a second socket, which no run has needed." },
    { { 4, 8, 40 }, 64, "numa", "That takes 4 NUMA domains, and no run has needed more than 3." },
    { { 4, 8, 16 }, 128, "node", "That takes a second node, which no run has needed." },
    {
      { 4, 8, 16 },
      128,
      "node",
      "a larger node than this one, which has 64 cores",
      { axis = "threads" },
    },
    { { 1, 2, 4 }, 8, "cpus", "more than the 4 CPUs", { run = { cpus = "0-3" } } },
    { { 1, 2, 4 }, 8, nil, "had only 2 CPUs, so this does not hold", { cpus = 2 } },
  } do
    it("says: " .. case[4], function()
      local found, notes = at(results_of(case[1], case[5]), case[2])
      assert.equal(case[3], found.crosses)
      has(notes, case[4])
    end)
  end

  it("names no boundary that the runs have crossed, or that it cannot know", function()
    assert.is_nil(at(results_of({ 4, 8, 16 }, placed "spread"), 64).crosses)
    assert.is_nil(at(results_of({ 4, 8, 16 }, { run = { remote = true } }), 128).crosses)
  end)

  it("counts the nodes of a cluster", function()
    local results = results_of({ 32, 64, 128 }, { run = { remote = true } })
    local _, notes = at(results, 256, function(result) result.nodes = { {}, {} } end)
    assert.equal("That takes 4 nodes, and no run has needed more than 2.", notes)
  end)

  describe("with a cause", function()
    local function knee(placement)
      local walls = { [4] = 100, [8] = 50, [16] = 36 }
      local function measure(params)
        return tables.merge(placed(placement).run, { wall = walls[params.ranks] })
      end
      return results_of({ 4, 8, 16 }, { measure = measure })
    end
    local function blaming(cause)
      return function(result)
        result.cause, result.bottleneck = cause, { limit = cause }
        result.account = { [cause] = result.params.ranks == 16 and 0.3 or 0.02 }
      end
    end

    it("says that it will grow, and lets it last", function()
      local found, notes = at(knee "spread", 32, blaming "lock")
      assert.equal("lock", found.grows)
      assert.near(29, found.value, 1e-9)
      has(notes, "At 16 ranks the limit is lock. Its share of the time rose from 2% at 8 to 30%")
    end)

    it("gives each further domain its own bandwidth, if the ranks fill them in turn", function()
      local found, notes = at(knee "compact", 64, blaming "bandwidth")
      assert.near(9, found.value, 1e-9)
      has(notes, "each further NUMA domain brings its own")
      assert.is_true(at(knee "spread", 64, blaming "bandwidth").value > 14)
    end)

    it("does not say that other load will grow", function()
      local found, notes = at(knee "spread", 32, blaming "neighbor")
      assert.is_nil(found.grows)
      has(notes, "supposes the same")
    end)
  end)
end)

describe(
  "a prediction from a serial program on a server of 2 sockets, 8 cores and 16 CPUs",
  function()
    it("names the socket, the node and the cause, and promises no great gain", function()
      local box = sandbox.new()
      recordings.unpack("guest/serial-1-2-4", box)
      local asking = "benchlua predict guest/serial-1-2-4 threads=3,8,12,32 --export-json p.json"
      local said = exits(0, box:sh(asking)).out:gsub("%s+", " ")
      local within, socket, shared, node = table.unpack(box:json("p.json").predictions)
      assert.is_nil(within.crosses or within.grows)
      assert.same({ "socket", "node", "node" }, { socket.crosses, shared.crosses, node.crosses })
      has(said, "That takes a second socket, which no run has needed.")
      has(shared.notes[2], "which has 8 cores, or workers that share a core.")
      has(node.notes[2], "which has 8 cores.")
      assert.equal("serial", socket.grows)
      assert.matches(
        "the limit is serial work. Its share of the time rose from 4.%% at 2 to 7.%%",
        said
      )
      assert.is_true(node.band[1] > node.value / 2)
    end)
  end
)

describe("a sweep's own prediction", function()
  local function shown(results, renderer)
    results.dir = "/nowhere"
    return (renderer.render(analysis.summarize(results), results):gsub("%s+", " "))
  end

  it("stands on the screen in place of the law, while the largest count is the best", function()
    local screen = shown(results_of { 1, 2, 4, 8 }, terminal)
    has(screen, "Predicted for 16 ranks: about 65.6 min")
    lacks(screen, "Scalability Law")
    local function peaked(params) return { wall = params.ranks + 4 / params.ranks } end
    lacks(shown(results_of({ 1, 2, 4, 8 }, { measure = peaked }), terminal), "Predicted")
  end)

  it("has a band on the page for each condition, from 3 counts on", function()
    local others = { { name = "load", values = { 0, 50 } } }
    local source = shown(results_of({ 2, 4, 8 }, { others = others }), page)
    assert.equal(2, pages.count(source, '<path class="band'))
    assert.equal(4, pages.count(source, '<circle class="predicted'))
    has(source, "background load 50%.</b> 16 ranks: about 98.4 min")
    lacks(shown(results_of { 2, 4 }, page), "Beyond the measured counts")
  end)
end)

describe("benchlua predict", function()
  local box
  before_each(function()
    box = sandbox.new()
    box:write("my jobs.csv", "4,100\n8,40\n8,50\n8,90\n16,25\n")
    local others =
      { { name = "threads", values = { 1, 2 } }, { name = "load", values = { 0, 50 } } }
    local plan = { counts = { "ranks", "threads" } }
    folder.write(results_of({ 2, 4, 8 }, { others = others, plan = plan }), box:path "out")
  end)

  it("prints and exports the counts of a file, with repeats joined by their median", function()
    local said = exits(0, box:sh "benchlua predict 'my jobs.csv' nodes=32,64 --export-json p.json")
    assert.matches(
      "^32 nodes: about 12.5 s .*0.111%s+node%-hours.*\nMeasure 48 to narrow",
      said.out
    )
    local found = box:json "p.json"
    local second = found.predictions[2]
    assert.same({ 48, 64, 6.25 }, { found.next, second.count, second.value })
    assert.is_true(second.band[1] < 6.25 and 6.25 < second.band[2] and not second.core_hours)
  end)

  it("answers for each combination of the other axes, or for the one that is named", function()
    has(
      exits(0, box:sh "benchlua predict out ranks=16 --verbose").out,
      "threads 2, load 50\n16 ranks: about"
    )
    exits(0, box:sh "benchlua predict out load=0 threads=2 ranks=16 --export-json - > p.json")
    local found = box:json("p.json").predictions
    assert.same({ 1, { ranks = 16, threads = 2, load = 0 } }, { #found, found[1].params })
    assert.near(32 * amdahl(32) / 3600, found[1].core_hours, 1e-6)
    assert.equal("numa", found[1].crosses)
  end)

  it("refuses what it cannot predict, and writes nothing", function()
    for words, cause in pairs {
      ["out ranks=16,65"] = "no further than 8 times that. Measure 9 or more first",
      ["out threads=4"] = "needs a result at 3 different counts, and has one only at 1 and 2",
      ["out ranks=16 threads=4"] = "only one axis can be predicted at a time",
      ["out rank=16"] = "has no axis 'rank' (did you mean 'ranks'?)",
      ["out load=70"] = "load does not count workers",
      ["out ranks=16 load=70"] = "load=70 was not measured",
      ["out ranks"] = "'ranks' is not of the form AXIS=",
      ["out ranks="] = "ranks: it has no value",
      ["out ranks=1.5"] = "ranks: expected a whole number",
    } do
      has(exits(2, box:sh("benchlua predict --export-json p.json " .. words)).err, cause)
    end
    exits(1, box:sh "test -e p.json")
    local onto_source = "benchlua predict 'my jobs.csv' n=32 --export-json './my jobs.csv'"
    has(exits(2, box:sh(onto_source)).err, "is the source")
  end)

  it("refuses an objective that is no speed", function()
    local plan = { objective = { name = "max_rss", direction = "minimize" } }
    folder.write(results_of({ 2, 4, 8 }, { plan = plan, run = { max_rss = 9 } }), box:path "rss")
    has(exits(2, box:sh "benchlua predict rss ranks=16").err, "only a time or a rate")
  end)

  -- Each run prints much, so that none is suspect if a busy machine slows another.
  it("is reached from a script, also in a dry run", function()
    box:write(
      "x.lua",
      [[
local bench = require "benchlua"
local result = bench.experiment {
  command = "printf %-300s $((60 / {threads}))", sweep = { threads = { 1, 2, 3 } }, runs = 1,
  warmup = 0, metrics = { took = "(%d+)" }, minimize = "took", collectors = {}, explain = false,
}
for _, found in ipairs(bench.predict(result, { threads = 6 }).predictions) do
  print(("took %.1f"):format(found.value))
end
bench.predict("my jobs.csv", { ranks = 1000 })
]]
    )
    local said = exits(2, box:sh "benchlua x.lua")
    has(said.out, "took 10.0")
    has(said.err, "x.lua:9: my jobs.csv: 1000 ranks is too far")
    has(exits(2, box:sh "benchlua x.lua --dry-run").err, "x.lua:9: ")
  end)
end)
