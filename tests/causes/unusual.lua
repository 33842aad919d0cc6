-- Cases that are unusual in how they are started or measured, and not in their program.
-- sweep.lua describes a case's fields.

local core = require "benchlua.core"
local files = require "benchlua.base.files"
local inputs = require "tests.causes.inputs"
local lammps = require "tests.causes.lammps"
local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local function program(name) return text.shell_word(sandbox.cause(name)) end

local function judged_by(direction, pattern)
  return { metrics = { own = pattern }, [direction] = "own" }
end

-- Its loop is short beside MPI's start and end.
local function half_box(name, steps, fields, more)
  local melt = { length = 24, width = 6, filled = 11.9, steps = steps, closed = true }
  return lammps.case(name, melt, tables.merge(more, { fields = fields }))
end

-- Runs `before` and then `timed`, and prints this `value` of the latter's `seconds`.
local function self_timed(name, direction, value, before, timed, more)
  local command = [[%s; began=$(date +%%s.%%N); %s; date "+%%s.%%N $began" | awk -f result.awk]]
  return tables.merge({
    name = name,
    command = command:format(before, timed),
    files = { ["result.awk"] = ('{ seconds = $1 - $2; print "result", %s }'):format(value) },
    fields = judged_by(direction, "result (%S+)"),
    runs = 2,
  }, more)
end

-- The serial phase is no cause of the result, and nothing tells where it ends.
local function after_serial(name, direction, value, count, strength)
  local serial = program "phases" .. " serial-start 1 100 0.6"
  local locked = ("%s mutex %s %d 0.6"):format(program "locks", count, strength)
  return self_timed(name, direction, value, serial, locked, { cause = "unknown", also = "lock" })
end

local BRIEF_MPI = ("%s-np {np} %s repeated 1 0 0.1"):format(inputs.MPIRUN, program "ranks-openmpi")

local UNEVEN = { cause = "imbalance", guilty = "PairLJCut" }
local RATE = judged_by("maximize", "(%S+) timesteps/s")
local PRIMES = assert(files.read(sandbox.root .. "/scripts/primes.c"))

return {
  half_box("mpi-own-timer", 450, judged_by("minimize", "Loop time of (%S+)"), UNEVEN),
  half_box("mpi-own-rate", 450, RATE, UNEVEN),
  half_box("mpi-few-steps", 1, RATE, { cause = "unknown" }),
  self_timed("mpi-timed-whole", "minimize", "seconds", ":", BRIEF_MPI, { cause = "startup" }),
  after_serial("late-timer", "minimize", "1000 * seconds", "{threads}", 90),
  after_serial("late-timer-no-axis", "minimize", "seconds", "2", 90),
  after_serial("late-rate", "maximize", "1 / seconds", "{threads}", 25),
  {
    name = "hybrid-serial",
    cause = "serial",
    guilty = "pack_halo",
    command = inputs.MPIRUN_SHARED_MEMORY
      .. ("--bind-to none -np 1 %s serial {threads} 60 0.8"):format(program "hybrid"),
    runs = 2,
  },
  {
    name = "hybrid-listener",
    command = inputs.MPIRUN_SHARED_MEMORY
      .. ("--bind-to none -np 1 %s listener 1 0 0.6"):format(program "hybrid"),
    runs = 1,
  },
  {
    name = "mpi-synced-file",
    cause = "disk",
    guilty = "save_state",
    command = ("mpirun.mpich -np {np} %s synced-file 1 60 0.5"):format(program "ranks-mpich"),
    runs = 2,
  },
  {
    -- A trial run, in which MPI's start costs a little more than what a real one would lose.
    name = "mpi-short-uneven",
    cause = "imbalance",
    guilty = "compute_forces",
    command = inputs.MPIRUN
      .. ("-np {np} %s uneven-halo 1 100 0.62"):format(program "ranks-openmpi"),
    runs = 2,
  },
  {
    -- Each region has twice as many threads as the count, and they wait for those that queue.
    name = "spinning-crowd",
    cause = "oversubscribed",
    command = program "pieces" .. " regions $((2 * {threads})) 2000 0.15",
    env = { OMP_WAIT_POLICY = "active", GOMP_SPINCOUNT = "infinite" },
    runs = 2,
  },
  {
    -- Its stacks are those of a machine with 8 CPUs, on which some thread nearly always works.
    name = "remote-calls",
    command = program "queues" .. " remote-calls 8 60 0.8",
    runs = 1,
  },
  {
    -- The script does a little itself, and its child nothing but wait.
    name = "script-awaits-reply",
    cause = "waiting",
    guilty = "await_reply",
    command = ("n=0; while [ $n -lt 20000 ]; do n=$((n + 1)); done; %s await-reply 1 100; :"):format(
      program "queues"
    ),
    runs = 2,
  },
  {
    name = "uneven-by-turns",
    cause = "imbalance",
    guilty = "uneven_turns",
    command = ("mpirun.mpich -np {np} %s uneven-turns 1 100 0.9"):format(program "ranks-mpich"),
    runs = 2,
  },
  {
    -- Most of them end before any sample has seen them.
    name = "brief-jobs-on-one-cpu",
    cause = "pinning",
    also = "oversubscribed",
    command = ("seq 60 | taskset -c %d xargs -P {threads} -I @ %s even 1 0 0.01"):format(
      core.cpus()[1],
      program "openmp"
    ),
    runs = 2,
  },
  {
    -- The work is even, but one thread is late at every barrier.
    name = "barriers-beside-a-load",
    cause = "neighbor",
    command = program "openmp" .. " uneven {threads} 0 0.6",
    env = { OMP_PROC_BIND = "true", OMP_WAIT_POLICY = "active" },
    neighbors = 1,
    runs = 2,
  },
  {
    name = "two-thousand-threads",
    cause = "lock",
    guilty = "locked",
    command = text.shell_word(sandbox.workload "limited") .. " locked 2000 100 1.5",
    runs = 1,
  },
  {
    name = "tutorial",
    cause = "lock",
    guilty = "main",
    files = { ["primes.c"] = PRIMES },
    setup = "gcc -O2 -g -fopenmp primes.c -o primes",
    command = "OMP_NUM_THREADS={threads} ./primes",
  },
}
