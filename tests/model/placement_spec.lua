local cpulist = require "benchlua.base.cpulist"
local placement = require "benchlua.model.placement"
local tables = require "benchlua.base.tables"
local topologies = require "tests.support.topologies"

local function shown(machine, allowed, name, ranks, threads)
  local topology, cpus = topologies.load(machine)
  local site = placement.site(topology, allowed and cpulist.parse(allowed) or cpus)
  local layout = placement.layout(name, site, ranks, threads)
  return layout and table.concat(tables.map(layout, cpulist.format), " ")
end

describe("a placement", function()
  for _, case in ipairs {
    { "SMALL", false, "compact", 1, 5, "0-4" },
    { "SMALL", false, "spread", 1, 4, "0-1,4-5" },
    { "SMALL", false, "smt", 1, 3, "0-1,8" },
    { "SMALL", false, "spread", 3, 2, "0-1 2-3 4-5" }, -- no rank lies on two sockets
    { "SMALL", false, "smt", 2, 2, "0,8 1,9" },
    { "SMALL", false, "compact", 1, 9, nil },
    { "SMALL", false, "spread", 3, 3, nil },
    { "SMALL", false, "smt", 1, 17, nil },
    { "SMALL", false, "free", 1, 2, nil },
    { "SMALL", "3-7", "compact", 1, 4, "4-7" }, -- the socket that has room
    { "SMALL", "3-7", "spread", 1, 4, "3-6" },
    { "SMALL", "0,9,2,10", "smt", 1, 2, "2,10" },
    { "SMALL", "8-9,1", "compact", 2, 1, "1 8" },
    { "EPYC", false, "spread", 2, 1, "0 128" }, -- sockets before NUMA nodes
    { "EPYC", false, "spread", 4, 1, "0 32 128 160" },
    { "EPYC", false, "spread", 2, 4, "0,32,64,96 128,160,192,224" },
    { "EPYC", false, "compact", 1, 256, "0-255" },
    { "EPYC", false, "smt", 1, 512, "0-511" },
    { "POWER", false, "compact", 3, 1, "0 8 16" },
    { "POWER", false, "smt", 1, 9, "0-8" },
    { "SHARED_MEMORY", false, "spread", 1, 4, "0,3,6,9" },
  } do
    local machine, allowed, name, ranks, threads, expected = table.unpack(case, 1, 6)
    local title = "%s gives %d × %d on %s, within %s, the CPUs %s"
    it(
      title:format(name, ranks, threads, machine, allowed or "all", expected),
      function() assert.equal(expected, shown(machine, allowed, name, ranks, threads)) end
    )
  end

  it("takes each CPU for a core where the topology is not known", function()
    local site = placement.site(nil, { 2, 5, 7 })
    assert.same({ { 2 }, { 5 } }, placement.layout("spread", site, 2, 1))
    assert.is_false(site.is_whole)
  end)

  it("counts a core once where a node of fast memory has the same CPUs", function()
    local topology = { cores = { "0", "1", "2", "3" }, numa = { "0-3", "0-1", "0-1", "2-3" } }
    local site = placement.site(topology, { 0, 1, 2, 3 })
    assert.same({ { 0, 2 } }, placement.layout("spread", site, 1, 2))
  end)

  it("keeps its promise on any machine, within any CPUs", function()
    math.randomseed(14)
    for try = 1, 240 do
      local topology, all = topologies.load(topologies.ALL[try % #topologies.ALL + 1])
      local share = try % 5 == 0 and 1 or math.random()
      local allowed = tables.filter(all, function(cpu) return cpu == 1 or math.random() < share end)
      local site, is_allowed = placement.site(topology, allowed), tables.set(allowed)
      local cores = placement.touched(topology.cores, allowed)
      local threads = math.random(math.min(cores, 9))
      local ranks = math.random(cores // threads)
      local used, about = {}, ("%d × %d in %s"):format(ranks, threads, cpulist.format(allowed))
      for _, name in ipairs { "compact", "spread", "smt" } do
        used[name] = {}
        for _, cpus in ipairs(placement.layout(name, site, ranks, threads)) do
          assert.equal(
            threads,
            #tables.filter(cpus, function(cpu) return is_allowed[cpu] end),
            about
          )
          tables.append(used[name], cpus)
        end
        assert.equal(ranks * threads, #cpulist.parse(used[name]), about)
      end
      local function touched(part, name) return placement.touched(topology[part], used[name]) end
      assert.equal(ranks * threads, touched("cores", "compact"), about)
      assert.equal(ranks * threads, touched("cores", "spread"), about)
      assert.is_true(touched("sockets", "compact") <= touched("sockets", "spread"), about)
      if threads == 1 or ranks == 1 or share == 1 then
        local sockets = placement.touched(topology.sockets, allowed)
        assert.equal(math.min(ranks * threads, sockets), touched("sockets", "spread"), about)
      end
      if share == 1 then
        assert.equal(math.ceil(ranks * threads / (#all // cores)), touched("cores", "smt"), about)
        local nodes = math.min(ranks * threads, #topology.numa)
        assert.equal(nodes, touched("numa", "spread"), about)
      end
      assert.is_nil(placement.layout("compact", site, 1, cores + 1))
      assert.is_table(placement.layout("smt", site, 1, #allowed))
    end
  end)
end)
