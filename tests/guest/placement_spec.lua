local cpulist = require "benchlua.base.cpulist"
local guest = require "tests.support.guest"
local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local MIX = [[scale = { "ranks", "threads" }, collectors = { "threads" }, sweep = {
  ranks = { %d }, threads = { %d }, place = bench.placements { %s } }, ]]

-- What tests/workloads/whereabouts.c printed: the CPUs of each thread, in order.
local function threads_in(output)
  local lists = {}
  for list in output:gmatch "Cpus_allowed_list:%s*(%S+)" do
    lists[#lists + 1] = list
  end
  table.sort(lists, function(a, b) return cpulist.parse(a)[1] < cpulist.parse(b)[1] end)
  return table.concat(lists, " ")
end

local function placed(fields, prefix)
  local results, seen = guest.experiment(fields, prefix), {}
  for _, run in ipairs(results.runs) do
    seen[run.params.place] = threads_in(results.box:read("out/" .. run.dir .. "/stdout"))
  end
  local summary = results.box:json "out/summary.json"
  local function of_placement(warning) return warning.kind == "placement" and warning.text or nil end
  assert.same({}, tables.map(summary.warnings, of_placement))
  return seen, summary.choice[1], results.box
end

local PROGRAM = text.lua(sandbox.workload "whereabouts")

local function through(launcher)
  return ("command = bench.mpirun { %s, launcher = %q }"):format(PROGRAM, launcher)
end

-- CPUs 0-7 are the first socket, and each even CPU shares its core with the next.
describe("a placement #guest", function()
  it("gives each OpenMP thread its own core or hardware thread", function()
    local command = ('command = { %s }, env = { OMP_NUM_THREADS = "{threads}" }'):format(PROGRAM)
    assert.same(
      { free = "0-15 0-15 0-15 0-15", compact = "0 2 4 6", spread = "0 2 8 10", smt = "0 1 2 3" },
      (
        placed(
          MIX:format(1, 4, '"free", "compact", "spread", "smt"'):gsub('"ranks", ', "") .. command
        )
      )
    )
  end)

  it(
    "is carried out by Open MPI's own mapping",
    function()
      assert.same(
        { compact = "0-1 2-3 4-5 6-7", spread = "0-1 2-3 8-9 10-11", smt = "0 1 2 3" },
        (placed(MIX:format(2, 2, '"compact", "spread", "smt"') .. through "mpirun.openmpi"))
      )
    end
  )

  it(
    "is carried out by MPICH",
    function()
      assert.same(
        { compact = "0 2 4 6", spread = "0 2 8 10", smt = "0 1 2 3" },
        (placed(MIX:format(2, 2, '"compact", "spread", "smt"') .. through "mpirun.mpich"))
      )
    end
  )

  it("gives Open MPI more ranks than there are cores", function()
    local seen = placed(MIX:format(9, 1, '"smt"') .. through "mpirun.openmpi")
    assert.same({ smt = "0 1 2 3 4 5 6 7 8" }, seen)
  end)

  for _, launcher in ipairs { "mpirun.openmpi", "mpirun.mpich" } do
    it("keeps to odd CPUs that were inherited, also when it is copied: " .. launcher, function()
      local fields = MIX:format(2, 2, '"spread"') .. through(launcher)
      local seen, choice, box = placed(fields, "taskset -c 3,5-6,9-11,15 ")
      assert.same({ spread = "3 5 9 10" }, seen)
      assert.equal(seen.spread, threads_in(sandbox.exits(0, box:sh(choice.command)).out))
    end)
  end

  for start, expected in pairs {
    ["mpirun.openmpi -np 2"] = "6-7 8-9",
    ["mpirun.openmpi -np 3 --map-by socket"] = "6-7 6-7 8-11",
    ["mpirun.openmpi -np 1 --map-by slot:PE=2"] = "8-11",
    ["mpirun.mpich -np 3 -bind-to hwthread"] = "8 9 10",
  } do
    it("is not needed to keep a launcher's own binding within `cpus`: " .. start, function()
      local cpus = start:find "-np 2$" and "6-9" or "6-11"
      local fields = "command = '%s grep Cpus_allowed_list /proc/self/status', cpus = %q"
      local results = guest.experiment(fields:format(start, cpus))
      assert.equal(expected, threads_in(results.box:read("out/" .. results.run.dir .. "/stdout")))
    end)
  end

  it("keeps Open MPI to a cgroup's CPUs", function()
    local group <close> = guest.cgroup { ["cpuset.cpus"] = "4-13" }
    local seen = placed(MIX:format(3, 1, '"compact"') .. through "mpirun.openmpi", group.enter)
    assert.same({ compact = "8 10 12" }, seen)
  end)
end)
