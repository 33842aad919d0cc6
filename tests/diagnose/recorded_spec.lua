local analysis = require "benchlua.report.summary"
local places = require "benchlua.diagnose.stacks.places"
local profile = require "benchlua.diagnose.stacks.profile"
local recordings = require "tests.corpus.recordings"
local sandbox = require "tests.support.sandbox"
local stacks = require "benchlua.store.stacks"
local tables = require "benchlua.base.tables"
local tally_of = require("benchlua.diagnose.stacks.tally").of
local weights = require "benchlua.diagnose.stacks.weights"

local has = sandbox.has

local function why_of(name)
  return analysis.summarize(recordings.open("earlier/" .. name)).scaling[1].why
end

describe("the recorded samples of", function()
  for _, case in ipairs {
    { "omp-uneven", 2, "imbalance", 0.35, "factor_triangle", 19, "schedule(dynamic)" },
    { "omp-lock", 2, "lock", 0.37, "insert_into_table", 30, "an OpenMP lock" },
    { "one-line", 2, "sharing", 0.59, "count_matches", 33, "cache lines" },
    { "mutex-64", 64, "lock", 0.97, "update_index", 14, "a mutex" },
    { "mutex-128", 128, "lock", 0.99, "update_index", 14, "a mutex" },
    { "python-threads", 2, "lock", 0.49, "_PyEval_EvalFrameDefault", nil, "(GIL)" },
    {
      "lammps-half-box",
      2,
      "imbalance",
      0.33,
      "LAMMPS_NS::PairLJCut::compute",
      nil,
      "rank 1 waits in MPI_Send",
    },
    { "mpirun-zstd", 2, "pinning", 0.46, nil, nil, "--bind-to none" },
  } do
    local name, count, cause, share, place, line, words = table.unpack(case, 1, 7)
    it(("%s give %s"):format(name, cause), function()
      local why = why_of(name)
      assert.same({ count, cause }, { why.count, why.cause })
      assert.near(share, why.share, 0.03)
      if place then assert.same({ place, line }, { why.where[1].name, why.where[1].line }) end
      has(why.text .. why.rows[2].detail .. why.advice, words)
    end)
  end

  it(
    "more threads than CPUs promise no speedup",
    function() sandbox.lacks(why_of("mutex-64").advice, "could reach") end
  )

  -- The thread that waits the most is copied, as if the program had that many like it.
  local function widened(name, count)
    local results = recordings.open("earlier/" .. name)
    local sampled = tables.filter(results.extra, function(run) return run.purpose == "stacks" end)
    local path = ("%s/explain/%s/stacks.jsonl"):format(results.dir, sampled[#sampled].dir)
    local waiters =
      tally_of({ profile.new { { recording = stacks.read(path) } } }, 2).charges.imbalance.waiters
    local waiter, recording = weights.largest(waiters), stacks.read(path)
    local id, first = nil, #recording.threads + 1
    for each, thread in ipairs(recording.threads) do
      id = thread.tid == waiter.tid and thread.program == waiter.program and each or id
    end
    for copy = first, first + count - 3 do
      local own = waiter.rank and { pid = -copy, rank = copy } or {}
      recording.threads[copy] = tables.merge(recording.threads[id], own, { tid = -copy })
    end
    for _, moment in ipairs(recording.moments) do
      for index = 1, #moment.changes, 2 do
        for copy = first, moment.changes[index] == id and #recording.threads or 0 do
          tables.append(moment.changes, { copy, moment.changes[index + 1] })
        end
      end
    end
    return tally_of({ profile.new { { recording = recording } } }, count)
  end

  for _, count in ipairs { 64, 128 } do
    for name, place in pairs {
      ["omp-uneven"] = "factor_triangle",
      ["lammps-half-box"] = "LAMMPS_NS::PairLJCut::compute",
    } do
      it(("%s blame the same function when %d wait for one"):format(name, count - 1), function()
        local tally, costs = widened(name, count), {}
        for cause, charge in pairs(tally.charges) do
          costs[cause] = (charge.spinning + charge.idle) / (count * tally.seconds)
        end
        assert.equal("imbalance", weights.largest(costs))
        assert.is_true(costs.imbalance > 0.6 and costs.imbalance < 0.8)
        assert.equal(place, places.of(tally.charges.imbalance.runs)[1].name)
      end)
    end
  end
end)
