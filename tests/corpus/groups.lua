-- The labelled cases, in groups that are scored apart.
--
-- A case's `trial` is the module of tests/causes that runs it. A group has these fields:
--   name, cases  A case's recording is called GROUP/CASE.
--   denied       benchlua is denied perf events, so it samples with ptrace where it may.
--   only         The names of the cases that the corpus holds, if not all.
--   machine      "guest", or "gone" for recordings that cannot be made again.

local bottleneck_cases = require "tests.support.bottleneck_cases"
local lammps = require "tests.causes.lammps"
local long_jobs = require "tests.causes.long_jobs"
local quick = require "tests.causes.quick"
local served = require "tests.causes.served"
local sweep = require "tests.causes.sweep"
local tables = require "benchlua.base.tables"
local watched = require "tests.causes.watched"

local function with(fields, cases)
  return tables.map(cases, function(case) return tables.merge(case, fields) end)
end

local function swept(cases) return with({ trial = sweep }, cases) end

local function bottlenecks(cases)
  return tables.map(cases, function(case)
    local name = case.name:gsub("%W+", "-"):lower()
    return tables.merge(case, { name = name, cause = case.kind, trial = quick })
  end)
end

local SERVERS = tables.map(require "tests.support.server_cases", function(case)
  local name, side, cause, make = table.unpack(case)
  return { name = name, side = side, cause = cause, make = make, trial = served }
end)

local CONSTRUCTED = swept(require "tests.causes.constructed")
local BESIDE_A_STRANGER = with({ stranger = true }, CONSTRUCTED)
local TUNED = swept(require "tests.causes.real_tuned")
local UNSEEN = swept(require "tests.causes.unseen.cases")
local UNSEEN2 = swept(require "tests.causes.unseen.second.cases")
local HELD_OUT = swept(require "tests.causes.real_held_out")
local JAVA, NODE = swept(require "tests.causes.java"), swept(require "tests.causes.node")
local PYTHON = swept(require "tests.causes.python")
local CHORES = swept(require "tests.causes.chores")
local GO = swept(require "tests.causes.go")
local GUILTY_IN_SERVERS = {
  ["postgres-counts"] = "ExecutorRun",
  ["postgres-hot-row"] = "ProcSleep",
  ["postgres-advisory-lock"] = "ProcSleep",
}
local SAMPLED_SERVERS = tables.map(
  SERVERS,
  function(case)
    return tables.merge(case, { explain = true, guilty = GUILTY_IN_SERVERS[case.name] })
  end
)
local WATCHED = with({ trial = watched }, watched.CASES)

-- Made by `benchlua run --explain` before the corpus began.
local EARLIER = swept {
  { name = "omp-uneven", cause = "imbalance", guilty = "factor_triangle" },
  { name = "omp-lock", cause = "lock", guilty = "insert_into_table" },
  { name = "one-line", cause = "sharing", guilty = "count_matches" },
  { name = "mutex-64", cause = "lock", guilty = "update_index", counts = { 1, 64 } },
  { name = "mutex-128", cause = "lock", guilty = "update_index", counts = { 1, 128 } },
  { name = "python-threads", cause = "lock" },
  { name = "lammps-half-box", cause = "imbalance", guilty = "PairLJCut::compute" },
  { name = "mpirun-zstd", cause = "pinning" },
}

-- Other tasks took over half a CPU from these by accident, so `neighbor` is right too.
local function crowded(cases) return with({ also = "neighbor", trial = sweep }, cases) end

local CROWDED_PTRACE = crowded {
  { name = "threads-serial-start", cause = "serial", guilty = "parse_input" },
  { name = "threads-serial-barrier", cause = "serial", guilty = "merge_results" },
  { name = "threads-serial-pool", cause = "serial", guilty = "plan_batch" },
}

local CROWDED_PERF = crowded {
  { name = "threads-uneven-join", cause = "imbalance", guilty = "sort_bucket" },
  { name = "openblas-dgemm", cause = "neighbor" },
  { name = "openblas-dgemv", cause = "bandwidth" },
  { name = "java-vector", cause = "lock" },
  { name = "fio-synced-writes", cause = "disk" },
  { name = "watched-paced", cause = "waiting", guilty = "await_frame" },
  { name = "watched-syncing", cause = "disk", guilty = "save_checkpoint" },
}

-- One command with no count axis.
local LONE = swept {
  { name = "asleep", cause = "waiting", guilty = "sleep", command = "sleep 0.6" },
  { name = "asleep-beside-a-load", cause = "waiting", command = "sleep 0.6", neighbors = 1 },
}

local groups = {
  { name = "constructed-perf", cases = CONSTRUCTED },
  { name = "constructed-ptrace", cases = CONSTRUCTED, denied = true },
  {
    name = "stranger-perf",
    cases = BESIDE_A_STRANGER,
    only = [[threads-serial-barrier gomp-serial threads-uneven-pool gomp-uneven mpich-uneven
      mpich-large-messages threads-mutex gomp-critical gomp-one-line threads-taskset threads-paced
      gomp-even openmpi-one-rank threads-nested]],
  },
  {
    name = "stranger-ptrace",
    cases = BESIDE_A_STRANGER,
    denied = true,
    only = "gomp-serial threads-uneven-pool threads-mutex gomp-even",
  },
  { name = "crowded-perf", cases = CROWDED_PERF, machine = "gone" },
  { name = "crowded-ptrace", cases = CROWDED_PTRACE, machine = "gone" },
  { name = "lone-perf", cases = LONE },
  { name = "unusual-perf", cases = swept(require "tests.causes.unusual") },
  { name = "nodes-perf", cases = require("tests.causes.nodes").CASES },
  { name = "tuned-perf", cases = TUNED },
  {
    name = "tuned-ptrace",
    cases = TUNED,
    denied = true,
    only = [[lammps-half-box lammps-tiny-tcp python-threads java-vector xz-uneven-blocks
      make-generated-header magick-blur-to-png fio-synced-writes openblas-dgemm]],
  },
  { name = "python-perf", cases = PYTHON },
  { name = "python-ptrace", cases = PYTHON, denied = true },
  { name = "chores-perf", cases = CHORES },
  {
    name = "chores-ptrace",
    cases = CHORES,
    denied = true,
    only = "gomp-tiny-regions tiny-steps pool-large-results gomp-short-uneven",
  },
  { name = "java-perf", cases = JAVA },
  { name = "java-ptrace", cases = JAVA, denied = true, only = "monitor kept-trees" },
  { name = "node-perf", cases = NODE },
  { name = "node-ptrace", cases = NODE, denied = true, only = "atomics-mutex" },
  {
    name = "go-perf",
    cases = GO,
    only = [[mutex-per-task serial slow-stage quick-stage uneven tiny-messages small-items
      tiny-tasks garbage serial-trees]],
  },
  {
    name = "go-ptrace",
    cases = GO,
    denied = true,
    only = "mutex slow-stage uneven tiny-messages garbage",
  },
  { name = "idioms-perf", cases = swept(require "tests.causes.idioms") },
  { name = "held-out-perf", cases = HELD_OUT },
  {
    name = "held-out-ptrace",
    cases = HELD_OUT,
    denied = true,
    only = "scalapack-lu-tcp ruby-threads sysbench-mutex lbzip2 fasttree sysbench-set-rate",
  },
  { name = "unseen-perf", cases = UNSEEN },
  { name = "unseen-ptrace", cases = UNSEEN, denied = true, only = "" },
  { name = "unseen2-perf", cases = UNSEEN2 },
  { name = "unseen2-ptrace", cases = UNSEEN2, denied = true, only = "" },
  { name = "lammps-perf", cases = swept(lammps.TIMED) },
  { name = "lammps-ptrace", cases = swept(lammps.TIMED), denied = true, only = "timers-half-box" },
  { name = "long-perf", cases = swept(long_jobs.CONSTRUCTED) },
  { name = "servers-unsampled", cases = SERVERS },
  {
    name = "servers-perf",
    cases = SAMPLED_SERVERS,
    only = [[redis-runs-a-script redis-syncs-each-write redis-one-connection postgres-hot-row
      postgres-counts pgbench-shares-the-cpus nginx-one-worker-compresses wrk-builds-slow-requests
      gunicorn-too-few-workers]],
  },
  { name = "servers-ptrace", cases = SAMPLED_SERVERS, denied = true },
  { name = "watch-perf", cases = WATCHED },
  { name = "watch-denied", cases = WATCHED, denied = true },
  { name = "watch-ptrace", cases = with({ flags = "--ptrace" }, WATCHED), denied = true },
  { name = "bottlenecks-constructed", cases = bottlenecks(bottleneck_cases.constructed) },
  { name = "bottlenecks-real", cases = bottlenecks(bottleneck_cases.real) },
  { name = "guest", cases = require "tests.causes.emulated", machine = "guest" },
  { name = "earlier", cases = EARLIER, machine = "gone" },
}

for _, group in ipairs(groups) do
  groups[group.name] = group
end

return groups
