-- Open MPI prints the map that it would use on a synthetic machine, and that must be the layout.

local cpulist = require "benchlua.base.cpulist"
local hydra = require "benchlua.host.command.hydra"
local launchers = require "benchlua.host.command.launchers"
local open_mpi = require "benchlua.host.command.open_mpi"
local placement = require "benchlua.model.placement"
local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local topologies = require "tests.support.topologies"

local MIXES = { { 1, 1 }, { 2, 3 }, { 3, 2 }, { 5, 1 }, { 8, 2 }, { 12, 5 }, { 16, 16 }, { 64, 8 } }

-- Version 4 draws each hardware thread, as in [BB/..][../..]. Version 5 lists cores or threads.
local function cpus_of(binding, topology)
  local cpus, in_order = {}, {}
  for _, core in ipairs(topology.cores) do
    tables.append(in_order, cpulist.parse(core))
  end
  for at in (binding:match ":(%[[.B/%[%]]+)$" or ""):gsub("[^.B]", ""):gmatch "()B" do
    cpus[#cpus + 1] = in_order[at]
  end
  for unit, list in binding:gmatch "%[(%a+):L([%d,-]+)%]" do
    for _, id in ipairs(cpulist.parse(list)) do
      tables.append(cpus, unit == "core" and cpulist.parse(topology.cores[id + 1]) or { id })
    end
  end
  return cpulist.parse(cpus)
end

local function mapped(program, machine, job, flags)
  local command =
    "HWLOC_THISSYSTEM=1 HWLOC_SYNTHETIC='%s' %s --display-map --do-not-launch -np %d %s true"
  local result =
    sandbox.new():sh(command:format(topologies[machine], program, job.ranks, text.command(flags)))
  local layout = {}
  for binding in result.out:gmatch "Process rank: %d+ Bound: ([^\n]*)" do
    layout[#layout + 1] = cpus_of(binding, job.topology)
  end
  return placement.key(layout), result.err
end

local function job_on(machine, allowed, name, ranks, threads)
  local topology, cpus = topologies.load(machine)
  local site = placement.site(topology, allowed and cpulist.parse(allowed) or cpus)
  local job =
    { placement = name, ranks = ranks, threads = threads, site = site, topology = topology }
  job.layout = placement.layout(name, site, ranks, threads)
  -- When it launches nothing, it counts no slots.
  return tables.merge(job, { env = {}, as_root = true, is_managed = true })
end

-- BENCHLUA_TEST_MPIRUN names one more, such as Open MPI 5's.
for _, program in ipairs { "mpirun", os.getenv "BENCHLUA_TEST_MPIRUN" } do
  describe("the flags for " .. program, function()
    local function flags_of(job) return launchers.identify(program, { env = {} }, {}).flags(job) end

    for _, machine in ipairs { "SMALL", "EPYC", "ODD" } do
      it("are mapped as planned on " .. topologies[machine], function()
        local compared = 0
        for _, name in ipairs { "compact", "spread", "smt" } do
          for _, mix in ipairs(MIXES) do
            local job = job_on(machine, nil, name, mix[1], mix[2])
            local flags, layout = {}, nil
            if job.layout then
              flags, layout = flags_of(job)
            end
            if tables.set(flags)["--map-by"] then
              local seen, said = mapped(program, machine, job, flags)
              local about = ("%d ranks, %s\n%s"):format(job.ranks, text.command(flags), said)
              assert.equal(placement.key(layout), seen, about)
              compared = compared + 1
            end
          end
        end
        assert.is_true(compared >= 9)
      end)
    end

    it("have each rank pin itself where its own mapping would differ", function()
      for _, case in ipairs {
        { job_on("SMALL", "2-7", "compact", 2, 2), "pick 4-5 6-7;" },
        { job_on("SMALL", nil, "compact", 2, 3), "pick 0-2 3-5;" },
        { job_on("SMALL", nil, "spread", 1, 2), "taskset -c 0,4" },
      } do
        local flags = text.command((flags_of(case[1])))
        sandbox.has(flags, "--bind-to none")
        sandbox.has(flags, case[2])
      end
    end)
  end)
end

describe("the flags for Open MPI", function()
  it("count hardware threads as slots, so that ranks on them do not yield", function()
    for _, version in ipairs { 4, 5 } do
      local flags = text.command((open_mpi.flags(version, job_on("SMALL", nil, "free", 12, 1))))
      sandbox.has(flags, "--use-hwthread-cpus")
      sandbox.lacks(flags, "yield")
    end
  end)
end)

describe("the flags for Intel MPI", function()
  local function flags_of(job) return text.command((hydra.intel(job))) end

  it(
    "give each rank a mask of its CPUs, or have it pin itself where a mask is too short",
    function()
      local job = { placement = "spread", layout = { { 0, 2 }, { 8, 63 } }, env = {} }
      sandbox.has(flags_of(job), "I_MPI_PIN_DOMAIN '[0x5,0x8000000000000100]'")
      job.layout[2] = { 63, 64 }
      assert.matches(
        "^%-genv I_MPI_PIN off sh %-c .*$MPI_LOCALRANKID.*pick 0,2 63%-64;",
        flags_of(job)
      )
    end
  )

  it(
    "turn its own pinning off for free ranks, and keep them out of the scheduler",
    function()
      assert.equal(
        "-launcher fork -hosts localhost -genv I_MPI_PIN off",
        flags_of(job_on("SMALL", nil, "free", 2, 1))
      )
    end
  )

  it("name no CPUs on other nodes, and refuse what it would not carry out there", function()
    local job = { placement = "compact", ranks = 4, threads = 2, env = {}, is_managed = true }
    sandbox.has(flags_of(job), "I_MPI_PIN_CELL core -genv I_MPI_PIN_DOMAIN 2:compact")
    job.placement = "spread"
    assert.error_matches(function() flags_of(job) end, "cannot spread ranks of several threads")
  end)
end)
