-- What holds for the whole path from timesheet to sentences, whatever the cause.

local analysis = require "benchlua.report.summary"
local causes = require "benchlua.diagnose.causes"
local csv_rows = require "tests.support.csv_rows"
local curves = require "benchlua.measure.curves"
local diagnose = require "benchlua.diagnose"
local files = require "benchlua.base.files"
local page = require "benchlua.report.page"
local pages = require "tests.support.pages"
local reader = require "benchlua.store.reader"
local recording = require "tests.support.recording"
local recordings = require "tests.corpus.recordings"
local sandbox = require "tests.support.sandbox"
local stacks = require "benchlua.store.stacks"
local summary_csv = require "benchlua.report.summary_csv"
local tables = require "benchlua.base.tables"
local terminal = require "benchlua.report.terminal"
local wanted = require "benchlua.diagnose.wanted"
local words = require "benchlua.report.words"

local stack, blocked, has, lacks = recording.stack, recording.blocked, sandbox.has, sandbox.lacks

-- One of each kind of evidence: stacks, ranks, controls, none at all, two sides, and a watch.
local SOME = {
  "constructed-perf/gomp-uneven",
  "constructed-perf/openmpi-one-rank",
  "constructed-perf/gomp-one-line",
  "constructed-perf/threads-even",
  "bottlenecks-real/pigz-in-a-quota",
  "servers-perf/postgres-hot-row",
  "servers-perf/wrk-builds-slow-requests",
  "watch-perf/threads-mutex",
}

-- A view of a table, and of all that it holds, that raises at any assignment.
local function frozen(value, views)
  if type(value) ~= "table" then return value end
  views[value] = views[value]
    or setmetatable({}, {
      __index = function(_, key) return frozen(value[key], views) end,
      __newindex = function(_, key) error("an input was changed: " .. tostring(key), 2) end,
      __len = function() return #value end,
      __pairs = function()
        return function(_, key)
          local following, item = next(value, key)
          return following, frozen(item, views)
        end
      end,
    })
  return views[value]
end

local function records(source)
  local rows = csv_rows(source)
  local titles, list = rows(), {}
  for cells in rows do
    list[#list + 1] = {}
    for index, title in ipairs(titles) do
      list[#list][title] = cells[index]
    end
  end
  return list
end

for _, name in ipairs(SOME) do
  describe("on " .. name .. ",", function()
    it("the diagnosis changes none of its inputs", function()
      local results, views = recordings.open(name), {}
      local function read(path) return frozen(stacks.read(path), views) end
      local curve, still = curves.of(results)[1], frozen(results, views)
      for _, measurement in ipairs(curve.measured) do
        local found = diagnose.point(frozen(measurement, views), frozen(curve, views), still, read)
        local free = diagnose.point(measurement, curve, results, stacks.read)
        assert.equal(free.verdict.cause, found.verdict.cause)
      end
      wanted.controls(frozen(wanted.targets(still)[1], {}), still, read)
    end)

    it("the screen, the page and both summaries give one verdict and one figure", function()
      local results = recordings.open(name)
      local summary = analysis.summarize(results)
      local screen, shown =
        terminal.render(summary, results, { verbose = true }),
        pages.text(page.render(summary, results))
      local rows, why = records(summary_csv.render(summary, results)), summary.choice[1].why
      for index, point in ipairs(summary.points) do
        local kind = point.bottleneck.kind
        assert.same(
          { kind, kind, kind },
          { point.cause, rows[index].bottleneck, rows[index].cause or kind }
        )
        has(screen, " " .. words.kind(point.bottleneck) .. "\n")
        has(shown, words.kind(point.bottleneck))
      end
      local explained = summary.points[#summary.points]
      assert.is_true(not why or why.cause == explained.cause or why.cause == "none")
      for _, row in ipairs(why and why.rows or {}) do
        assert.equal(why.account[row.cause], row.share)
        assert.equal(row.share, (explained.account or why.account)[row.cause])
        assert.matches(("%s +%.0f%%%%"):format(row.label, 100 * row.share), screen)
        has(shown, ("%.0f%% %s"):format(100 * row.share, row.label))
      end
    end)
  end)
end

local WORK, SETUP = stack "relax:10 worker:50", stack "read_mesh:20 main:85"
local IDLE = blocked("pthread_cond_wait@libc.so.6 worker:51", "futex")
local LOCKED = blocked("pthread_mutex_lock@libc.so.6 add:30 worker:50", "futex", { mutex = true })

describe("a cause", function()
  -- The second thread idles beside serial code, then waits for a lock, and works for the rest.
  local function with(serial, locked, more)
    return recording.explain(tables.merge({
      count = 2,
      wall = 1 / (2 - serial - locked),
      doing = function(thread, phase)
        phase = phase * 77 % 1 -- in short turns, which samples cannot time exactly
        if phase < serial then return thread == 1 and SETUP or IDLE end
        return thread == 2 and phase < serial + locked and LOCKED or WORK
      end,
    }, more or {}))
  end

  it("is named if its interval clears the next one's", function()
    local why = with(0.6, 0.3)
    assert.same({ "serial", "serial", "lock" }, { why.cause, why.rows[2].cause, why.rows[3].cause })
    assert.is_true(why.rows[2].ci[1] > why.rows[3].ci[2] and why.rows[2].ci[1] < why.share)
  end)

  it("is not named otherwise, but both losses are, with their places", function()
    local why, summary = with(0.45, 0.42)
    assert.same({ "unknown", "unknown" }, { why.cause, summary.points[2].bottleneck.kind })
    has(why.text, "serial work and a lock cost about as much")
    assert.same({ "read_mesh", "add" }, { why.where[1].name, why.where[2].name })
  end)

  it("has a wider interval where the runs differ", function()
    local _, summary, dir = with(0.6, 0.3)
    local results = reader.open(dir)
    for _, run in ipairs(results.runs) do
      run.user = run.user * (run.params.threads == 2 and run.round % 5 < 2 and 1.3 or 1)
    end
    local function width(of)
      local serial, lock = of.scaling[1].why.rows[2].ci, of.scaling[1].why.rows[3].ci
      return serial[2] - serial[1] + lock[2] - lock[1]
    end
    assert.is_true(width(analysis.summarize(results)) > 1.2 * width(summary))
  end)

  it("has its words and its entry in the manual", function()
    local manual = files.read(sandbox.root .. "/docs/find-the-line.md")
    for _, cause in ipairs(causes) do
      assert.is_string(cause.meaning, cause.name)
      has(manual, "`" .. cause.name .. "`")
    end
  end)
end)

describe("a program that only sleeps", function()
  local ASLEEP = blocked("clock_nanosleep@libc.so.6 pace:7 main:3", "clock_nanosleep")

  for wall, cause in pairs { [0.5] = "none", [1] = "waiting" } do
    it(("does no useful work, also where its cause is %s"):format(cause), function()
      local why, summary, dir =
        recording.explain { count = 2, wall = wall, doing = function() return ASLEEP end }
      assert.same(
        { cause, "waiting", "pace" },
        { why.cause, summary.points[2].cause, why.where[1].name }
      )
      assert.same(
        { "as with 1 thread", "100% of it is waiting" },
        { why.rows[1].label, why.rows[1].detail }
      )
      has(why.advice, "what is on the other end")
      lacks(terminal.render(summary, reader.open(dir)), "useful work")
    end)
  end
end)

describe("a thread that runs with no stack", function()
  local BARE, SEND =
    { state = "running", names = {} }, stack "PMPI_Send@libmpi.so.40 exchange:20 main:91"

  it("is taken to wait if it did at the nearest sample with one", function()
    local why = recording.explain {
      count = 2,
      wall = 1,
      mpi = true,
      source = "ptrace",
      doing = function(_, phase, count)
        if count == 1 or phase < 0.5 then return WORK end
        return math.floor(phase * 200) % 5 == 0 and SEND or BARE
      end,
    }
    assert.same({ "communication", "exchange" }, { why.cause, why.where[1].name })
    assert.near(0.5, why.share, 0.02)
  end)
end)

describe("a timed run that has stacks", function()
  it("is its own sampled run, as a watch's is", function()
    local results = recordings.open "watch-perf/threads-mutex"
    local filed = analysis.summarize(results).answers[1].why
    assert(os.rename(results.dir .. "/explain/runs", results.dir .. "/runs"))
    files.remove_tree(results.dir .. "/explain")
    results = reader.open(results.dir)
    local summary = analysis.summarize(results)
    local why = summary.answers[1].why
    assert.same(
      { filed.text, "update_index", true },
      { why.text, why.where[1].name, why.stacks[1].timed }
    )
    has(page.render(summary, results), "runs/0001/stacks.folded")
  end)
end)
