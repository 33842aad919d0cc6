-- What the recordings must show beyond their scores: a share, a sentence, or a verdict on less.

local analysis = require "benchlua.report.summary"
local compare = require "benchlua.app.compare"
local profile = require "benchlua.diagnose.stacks.profile"
local recordings = require "tests.corpus.recordings"
local sandbox = require "tests.support.sandbox"
local score = require "tests.corpus.score"
local stacks = require "benchlua.store.stacks"
local tables = require "benchlua.base.tables"
local tally = require "benchlua.diagnose.stacks.tally"
local has, lacks = sandbox.has, sandbox.lacks

-- Gives the explanation and the last point. Of the extra runs, it reads those that `keep` takes.
local function replay(name, keep)
  local results = recordings.open(name)
  results.extra = keep and tables.filter(results.extra, keep) or results.extra
  local summary = analysis.summarize(results)
  return summary.choice[1].why, summary.points[#summary.points]
end

local function none() return false end

describe("threads that share one CPU, which idles for 30% of the run", function()
  it("are pinned, and not too many, with stacks or without", function()
    local name = "stranger-perf/openmpi-one-rank"
    for _, why in ipairs { (replay(name)), (replay(name, none)) } do
      has(why.text, "pinned to too few CPUs")
    end
  end)

  it(
    "need no lines of the library in which another thread waits",
    function() lacks(replay("stranger-perf/openmpi-one-rank").missing or "", "-g") end
  )
end)

describe("more threads than CPUs, beside a stranger that fills the rest of those", function()
  it(
    "are too many, and not paced by serial work",
    function() assert.equal("oversubscribed", replay("stranger-perf/threads-nested").cause) end
  )
end)

describe("threads that wait at a barrier for one that works", function()
  it("are said to wait for serial work only if its stacks were seen", function()
    has(replay("watch-perf/gomp-serial").text, "part of the work is serial")
    for _, case in ipairs { "gomp-serial", "gomp-uneven" } do
      local why = replay("watch-denied/" .. case)
      has(why.text, "serial or uneven")
      has(why.advice, "split unevenly")
    end
  end)
end)

describe("the share is within 5 points of the program's own clock", function()
  for name, despite in pairs {
    ["constructed-perf/llvm-serial"] = "most sampled runs kept to one CPU",
    ["constructed-perf/tbb-serial"] = "delays lengthened the sampled runs",
    ["constructed-perf/threads-syncing"] = "the kernel does the I/O",
    ["constructed-perf/openmpi-one-rank"] = "MPI's start leaves the CPUs idle anyway",
    ["stranger-perf/openmpi-one-rank"] = "the threads crowd their CPU for only a part of the run",
    ["constructed-ptrace/threads-syncing"] = "ptrace misses short waits for storage",
    ["constructed-ptrace/openmpi-small-messages"] = "ptrace misses short sleeps",
    ["constructed-ptrace/llvm-critical"] = "ptrace spares a thread that yields as it spins",
    ["constructed-ptrace/mpich-uneven"] = "the busiest rank is never seen in MPI",
    ["constructed-ptrace/gomp-quota"] = "other tasks ran while a quota held it back",
  } do
    it("though " .. despite, function()
      local case = recordings.list(name:gsub("%-", "%%-") .. "$")[1].case
      assert.near(0, score.folder(case, recordings.unpack(name)).error, 5)
    end)
  end
end)

describe("the account", function()
  it("does not call a loaded baseline's waiting useful work, nor promise a gain", function()
    local why, point = replay "stranger-perf/threads-mutex"
    assert.near(0.9 * point.efficiency, why.account.work, 0.01)
    has(why.missing, "of the time of 1 thread")
    lacks(why.advice, "could reach")
  end)

  it(
    "does not call a baseline's sleep useful work",
    function()
      assert.equal("as with 1 thread", replay("held-out-perf/sysbench-set-rate").rows[1].label)
    end
  )

  it("books the wait for a thread that other load delays to that load", function()
    local why, point = replay "unusual-perf/barriers-beside-a-load"
    assert.near(1 - point.efficiency, why.account.neighbor, 0.05)
  end)

  it("books all queueing of surplus threads to them, also in the baseline", function()
    local why, point = replay "constructed-perf/threads-nested"
    assert.near(1 - point.efficiency, why.account.oversubscribed, 0.02)
  end)

  it("counts the CPUs in use only between MPI's start and end, under its own timer", function()
    local why, point = replay "unusual-perf/mpi-own-timer"
    assert.is_true(point.bottleneck.measures.used > 1.5 and point.cpus_used < 1.5)
    assert.is_nil(why.account.startup)
  end)

  -- With 28% serial work, two threads lose 22%.
  it(
    "takes code between OpenMP's regions for serial, though each line of it is seldom seen",
    function() assert.near(0.22, replay("idioms-perf/gomp-brief-stops").account.serial, 0.05) end
  )

  it(
    "has no lock where the GIL is awaited or held only to pass results on",
    function() assert.is_nil(replay("chores-perf/pool-large-results").account.lock) end
  )

  it(
    "has no shared core where other load made the controls vary",
    function() assert.is_nil(replay("crowded-perf/openblas-dgemm").account.core) end
  )

  -- That is so of the mildest of its controls. Its first round was disturbed.
  it("blames memory though the load slowed it less than its own threads did", function()
    local results = recordings.open "constructed-perf/threads-copying"
    local function is_loaded(run) return run.purpose == "memory" end
    local loaded = tables.filter(results.extra, is_loaded)
    table.sort(loaded, function(a, b) return a.wall < b.wall end)
    results.runs = tables.filter(results.runs, function(run) return run.round > 1 end)
    results.extra = tables.filter(
      results.extra,
      function(run) return not is_loaded(run) or run == loaded[1] end
    )
    assert.equal("bandwidth", analysis.summarize(results).choice[1].why.cause)
  end)

  it(
    "does not count a rank as in MPI while one thread listens and another works",
    function() assert.is_true(replay("unusual-perf/hybrid-listener").mpi.ranks[1].mpi < 0.1) end
  )

  it("does not take many threads' sleeps for polling, though another always works", function()
    local results = recordings.open "unusual-perf/remote-calls"
    local profiles = tables.map(results.extra, function(run)
      local path = ("%s/explain/%s/stacks.jsonl"):format(results.dir, run.dir)
      return profile.new { { recording = stacks.read(path) } }
    end)
    local sums = tally.of(profiles, 8)
    assert.is_true(sums.charges.waiting.idle > 0.3 * 8 * sums.seconds)
  end)

  it(
    "takes threads that wait for storage for a part of the team",
    function() assert.equal("disk", replay("crowded-perf/watched-syncing").cause) end
  )
end)

describe("without stacks", function()
  it("nothing is blamed in a short MPI run that gives a rate", function()
    local why = replay("unusual-perf/mpi-few-steps", none)
    assert.equal("unknown", why.cause)
    has(why.missing, "benchlua explain")
  end)

  it(
    "of running threads, serial work is not told from uneven work",
    function() has(replay("guest/yama-2-serial").text, "serial or uneven") end
  )

  it(
    "for a while, a thread is not taken to be where it was in another phase",
    function() assert.same({}, replay("constructed-ptrace/openmpi-one-rank").where) end
  )

  it("of a later window, a long job at one count is not judged by its set-up", function()
    local results = recordings.open "long-perf/solver-checkpoint"
    results.runs = tables.filter(results.runs, function(run) return run.params.threads == 2 end)
    results.runs[1].window = nil
    local summary = analysis.summarize(results)
    assert.equal("unknown", summary.points[#summary.points].bottleneck.kind)
  end)

  it("at one count, those of the other are not read", function()
    local name = "constructed-perf/mpich-uneven"
    local why = replay(name, function(run) return run.params.np == 2 end)
    assert.same(replay(name, none).account, why.account)
  end)
end)

describe("the answer", function()
  it("says that a stranger may be doing a sleeper's work, if there is one", function()
    local CLAUSE = "other tasks, which may be doing its work"
    has(select(2, replay("lone-perf/asleep-beside-a-load", none)).bottleneck.evidence, CLAUSE)
    lacks(select(2, replay("lone-perf/asleep", none)).bottleneck.evidence, CLAUSE)
  end)

  it("names the rank with the most work, unless they take turns at having it", function()
    has(replay("constructed-perf/mpich-uneven").advice, "rank 1 has")
    has(replay("unusual-perf/uneven-by-turns").advice, "equal work in all")
  end)

  it("names the node that has the trouble, or that works alone", function()
    has(select(2, replay "nodes-perf/load-on-one").bottleneck.evidence, "on n2, ")
    local nodes = select(2, replay "nodes-perf/one-works").nodes
    has(nodes[1].lag, "while the other nodes mostly wait")
    assert.is_nil(nodes[2].lag)
  end)

  it(
    "says so if hardly a sample fell between MPI's start and end",
    function()
      has(replay("unusual-perf/mpi-few-steps").text, "the objective times only a part of the run")
    end
  )

  it("says that a rank's threads wait for each other, and not the rank for itself", function()
    local detail = replay("unusual-perf/hybrid-serial").rows[2].detail
    has(detail, "threads of rank 0 spin at an OpenMP barrier, while one thread runs pack_halo")
  end)

  it("names the program's call in which threads wait", function()
    has(replay("constructed-perf/llvm-serial").rows[2].detail, "barrier, in smooth_field")
    has(replay("python-perf/uneven-pool").rows[2].detail, "wait in Pool.map")
  end)

  it("names the chore that costs much, and not one that was merely seen", function()
    has(replay("chores-perf/new-threads").rows[2].detail, "starting threads")
    lacks(replay("chores-perf/tiny-steps-in-jobs").rows[2].detail, "starting threads")
  end)

  it("names none of a runtime's own workings", function()
    assert.is_nil(replay("java-perf/kept-trees").where[1].inside)
    for _, place in ipairs(replay("chores-perf/pool-fresh-workers").where) do
      assert.equal("[python]", place.library)
    end
  end)

  it("is the one that the tutorial prints", function()
    local why = replay "unusual-perf/tutorial"
    has(why.text, "the threads take turns at a lock")
    has(why.rows[2].detail, "critical section, in main (primes.c:17), while another runs is_prime")
  end)
end)

describe("a comparison", function()
  local function timed(name) return tables.merge(recordings.open(name), { extra = {} }) end

  local function last_change(old, new)
    local changes = compare.results(old, new).changes
    return changes[#changes]
  end

  local function between(old, new) return last_change(timed(old), timed(new)) end

  it("allows for all that a slight load costs threads which wait for each other", function()
    local change = between("constructed-perf/gomp-uneven", "stranger-perf/gomp-uneven")
    assert.is_true(change.loss < change.disturbance.reach and change.disturbance.reach < 0.3)
  end)

  it("minds no load that took next to nothing from the program", function()
    local case = "threads-serial-barrier"
    assert.is_nil(between("constructed-perf/" .. case, "stranger-perf/" .. case).disturbance)
    assert.is_nil(between("lone-perf/asleep", "lone-perf/asleep-beside-a-load").disturbance)
  end)

  it("knows no bound for a heavy load on one side", function()
    local case = "threads-uneven-join"
    local change = between("constructed-perf/" .. case, "crowded-perf/" .. case)
    assert.equal(math.huge, change.disturbance.reach)
  end)

  it("shrugs off a burst of load in one run of six, but not in one of three", function()
    local function reach(old)
      local change = compare.results(old, timed "constructed-ptrace/gomp-serial").changes[1]
      return change.disturbance.reach
    end
    local old = timed "constructed-perf/gomp-serial"
    assert.equal(math.huge, reach(old))
    local more = tables.append(tables.merge(old.runs), timed("constructed-ptrace/gomp-serial").runs)
    assert.is_true(reach(tables.merge(old, { runs = more })) < 0.1)
  end)
end)
