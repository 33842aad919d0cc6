-- What the stacks collector costs: a program's time, its own CPU time, and its memory and files.

package.path = "./?.lua;" .. package.path
local bench = require "benchlua"
local collectors = require "benchlua.plan.collectors"
local core = require "benchlua.core"
local figures = require "tests.support.figures"
local lfs = require "lfs"
local random = require "benchlua.base.random"
local sandbox = require "tests.support.sandbox"
local stacks_file = require "benchlua.store.stacks"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local ROUNDS = tonumber(os.getenv "ROUNDS") or 15
local STACKED, box, runs = sandbox.workload "stacked", sandbox.new(), 0

-- A barrier every few microseconds, so that whatever delays one thread delays all.
local OPENMP = [[
#include <omp.h>
#include <stdio.h>
__attribute__((noinline)) double work(double x) {
  for (int i = 0; i < 3000; i++) x = x * 1.0000001 + 1e-9;
  return x;
}
int main(void) {
  double sum = 0, waited = 0, began = omp_get_wtime();
#pragma omp parallel reduction(+ : sum, waited)
  for (int step = 0; step < 110000; step++) {
    sum += work(step);
    double arrived = omp_get_wtime();
#pragma omp barrier
    waited += omp_get_wtime() - arrived;
  }
  double time = omp_get_wtime() - began;
  printf("Loop time of %f, waited %f, sum %g\n", time, waited / time / omp_get_max_threads(), sum);
}]]

local LAMMPS = [[
units lj
lattice fcc 0.8442
region box block 0 12 0 12 0 12
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 1.44 87287 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0 2.5
neigh_modify every 20 delay 0 check no
fix 1 all nve
run 400
]]

local WITHOUT_PERF = collectors.configure("stacks", { perf = false })

local function run(command, list, env)
  runs = runs + 1
  local dir = box:path("run" .. runs)
  local record = bench.run_test(command, list, "output", dir, { cwd = box.dir, env = env })
  return record, bench.read(dir .. "/output.out"), bench.read(dir .. "/stacks.folded")
end

-- Points by which the samples outside `work` exceed the waiting that the program timed itself.
local function bias(output, folded)
  local all, waiting = 0, 0
  for path, weight in folded:gmatch "([^\n]*) (%d+)\n" do
    all, waiting = all + weight, waiting + (path:find ";work$" and 0 or weight)
  end
  return 100 * (waiting / all - output:match "waited ([%d.]+)")
end

local WAYS = {
  { name = "perf events", collectors = { "stacks" }, target = { at_most = 1.01 } },
  {
    name = "perf events, at the pace of an extra run",
    collectors = { collectors.configure("stacks", { quick = 300 }) },
    is_quick = true,
  },
  {
    name = "ptrace",
    collectors = { WITHOUT_PERF },
    target = { at_most = 1.05, aim = 1.01 },
  },
  {
    name = "ptrace, at the pace of an extra run",
    collectors = { collectors.configure("stacks", { quick = 300, perf = false }) },
    is_quick = true,
  },
  {
    name = "perf record -F 100 --call-graph dwarf",
    before = "perf record -q -N -F 100 --call-graph dwarf -o perf.data ",
  },
  { name = "a second plain run" },
}

-- Each is judged by the program's own timer, so that perf's start and its writing do not count.
-- Each lies between two plain runs, and is held against their mean.
local function slowdown(name, command)
  local has_perf = box:sh("perf record -o perf.data true").status == 0
  local ways = tables.map(WAYS, function(way)
    local is_there = has_perf or way.name:find "^perf" == nil
    return is_there and tables.merge(way, { ratios = {}, rates = {}, biases = {} }) or nil
  end)
  local function timed(way)
    local record, output, folded = run((way.before or "") .. command, way.collectors or {})
    return tonumber(output:match "Loop time of ([%d.]+)"), record, output, folded
  end
  local before = timed {}
  for round = 1, ROUNDS do
    for _, way in ipairs(ways) do
      local time, record, output, folded = timed(way)
      local after = timed {}
      way.ratios[round], before = 2 * time / (before + after), after
      way.rates[round] = folded and record.metrics["stacks.samples"] / record.wall
      way.biases[round] = way.is_quick and output:find "waited" and bias(output, folded) or nil
    end
  end
  figures.title(("%s on all CPUs, against plain runs: the median of %d"):format(name, ROUNDS))
  for _, way in ipairs(ways) do
    figures.row(way.name, stats.median(way.ratios), way.target)
    if way.rates[1] then figures.row("  moments a second", stats.median(way.rates)) end
    if way.biases[1] then
      local error = math.abs(stats.mean(way.biases))
      figures.row(
        "  error of the sampled share of waiting, points",
        error,
        { at_most = 5, aim = 2 }
      )
    end
  end
end

local function many_threads()
  local record = run({ STACKED, "crowds", "1", "999" }, { "stacks" }, { STAY = 10 })
  figures.title "1,000 threads for 10 s"
  figures.row("threads seen", record.metrics["stacks.threads"], { at_least = 1000 })
  figures.row(
    "the sampler's share of one CPU, %",
    100 * record.metrics["stacks.cpu"] / record.wall,
    { at_most = 10, aim = 5 }
  )
  figures.row("moments a second", record.metrics["stacks.samples"] / record.wall)
end

-- Stands in for the C core: every thread is somewhere else at every moment, in 3,000 call paths of
-- 20 frames with 200 instructions and 20 lines each. Few of them are hot, as in real programs.
local function simulated_core()
  local dice, fake = random.new(1), {}
  function fake.order() return true end
  function fake.ready() return true, 0 end
  function fake.cpu_time() return 0, 0 end
  function fake.close() return 0 end
  local callers = {}
  for path = 1, 3000 do
    callers[path] = ""
    for depth = 2, 20 do
      callers[path] = callers[path] .. string.pack("I4", (path >> depth // 2) << 8 | depth)
    end
  end
  function fake.snapshot()
    local path = math.floor(3000 ^ dice:uniform())
    local sites = string.pack("I4", 1 << 24 | path << 8 | dice:integer(200)) .. callers[path]
    return "running", { name = "solver", program = 1, whole = true, sites = sites }
  end
  function fake.describe(_, id)
    local start = id < 1 << 24 and id or id & ~0xff
    return {
      { file = ("/home/user/solver/src/part_%d.cpp"):format(start >> 12), line = id % 20 + 1 },
      path = "/usr/lib/libsolver.so.1",
      symbol = ("Solver::Stage::step_%d"):format(start),
      start = start,
      address = id,
      is_return = id < 1 << 24,
    }
  end
  return fake
end

-- What the real core takes for one running thread's sample, in the collector's own thread.
local CORE_COST = 25e-6

-- The real collector, on a clock that jumps over its waits. It pays for its own CPU time.
local function hour(threads)
  local crowd <close> = bench.spawn { STACKED, "crowds", "0", tostring(threads), cwd = box.dir }
  sandbox.wait_for("the threads", function() return #bench.tids(crowd.pid) > threads end)
  local clock, peak, polls, thread_time = 0, 0, 0, bench.thread_time
  local function now() return clock end
  local real = { core.sampler, core.now, bench.sleep, bench.thread_time }
  core.sampler, core.now, bench.now = simulated_core, now, now
  bench.sleep, bench.thread_time =
    function(seconds) clock = clock + seconds end,
    function() return thread_time() + polls * threads * CORE_COST end

  local stacks = collectors.configure "stacks"
  stacks.run = { name = "hour", pids = function() return { crowd.pid } end }
  stacks.outdir, stacks.metrics = box.dir, {}
  collectgarbage("generational", 5) -- as in a collector's thread
  collectgarbage()
  local before = collectgarbage "count"
  local began = os.clock()
  stacks:start()
  assert(stacks.sampler.source == "perf", "this part needs perf events")
  while clock < 3600 do
    stacks:poll()
    polls = polls + 1
    clock, peak = clock + stacks:pace(), math.max(peak, collectgarbage "count")
  end
  stacks.run.started = 0
  stacks:stop()
  peak = math.max(peak, collectgarbage "count")
  core.sampler, core.now, bench.sleep, bench.thread_time = table.unpack(real)
  bench.now = core.now

  local bytes = lfs.attributes(box:path "hour.jsonl", "size")
    + lfs.attributes(box:path "hour.folded", "size")
  figures.title(("One simulated hour of %d busy threads"):format(threads))
  figures.row("files, MB", bytes / 1e6, { at_most = 100, aim = 20 })
  figures.row(
    "peak of the collector's Lua memory, MB",
    (peak - before) * 1024 / 1e6,
    { at_most = 100, aim = 20 }
  )
  figures.row(
    "peak memory of the whole process so far, MB",
    bench.scan(bench.read "/proc/self/status", "VmHWM") * 1024 / 1e6,
    { at_most = 100 }
  )
  figures.row("samples a second of each thread", stacks.metrics.samples / 3600, { at_least = 10 })
  figures.row("the share of one CPU that its Lua takes, %", (os.clock() - began) / 36)
  stacks = nil -- luacheck: ignore 311
  collectgarbage()
  before = collectgarbage "count"
  local recording = assert(stacks_file.read(box:path "hour.jsonl"))
  figures.row(
    "memory to read it for the answer, MB",
    (collectgarbage "count" - before) * 1024 / 1e6,
    { at_most = 100 }
  )
  figures.row("  moments that this keeps", #recording.moments)
end

local PARTS = {
  openmp = function()
    box:write("loop.c", OPENMP)
    sandbox.exits(0, box:sh "cc -O2 -g -fopenmp loop.c -o loop")
    slowdown("An OpenMP loop", "./loop")
  end,
  lammps = function()
    box:write("melt.in", LAMMPS)
    slowdown("LAMMPS", "mpirun.openmpi --allow-run-as-root lmp -in melt.in -log none")
  end,
  threads = many_threads,
  hour = function() hour(128) end,
}

-- The hour comes first, so that the peak memory of the process is its own.
for part in (os.getenv "PARTS" or "hour openmp lammps threads"):gmatch "%S+" do
  PARTS[part]()
end
figures.finish()
