local core = require "benchlua.core"
local cpulist = require "benchlua.base.cpulist"
local files = require "benchlua.base.files"
local sandbox = require "tests.support.sandbox"
local exits = sandbox.exits

describe("the folder knows the machine #asan:", function()
  it("its sockets, NUMA nodes, caches and cores", function()
    local box = sandbox.new()
    local large = 'HWLOC_SYNTHETIC="pack:2 numa:2 l3:2(size=8MiB) core:32 pu:2"'
    exits(0, box:sh(large .. " benchlua run -r 1 --collect none --out out true"))
    local topology = box:json("out/experiment.json").machine.topology
    assert.same({ "0-255", "256-511" }, topology.sockets)
    assert.same({ "0-127", "128-255", "256-383", "384-511" }, topology.numa)
    assert.same(
      { 8, "64-127", 8 << 20 },
      { #topology.caches, topology.caches[2], topology.cache_size }
    )
    assert.same({ 256, "510-511" }, { #topology.cores, topology.cores[256] })
  end)

  it("the CPUs that a run's threads were really allowed", function()
    local box, cpus = sandbox.new(), core.cpus()
    if #cpus < 2 then return pending "it needs two CPUs" end
    local command = ("'sleep 600 & taskset -c %d seen threads 3; kill $!; wait'"):format(cpus[2])
    exits(0, box:sh("benchlua run -r 1 --out out " .. command))
    local threads = {}
    for _, entry in ipairs(box:runs()[1].collectors.threads.details.allowed) do
      threads[entry.cpus] = entry.threads
    end
    assert.same({ [cpulist.format(cpus)] = 2, [tostring(cpus[2])] = 1 }, threads)
  end)
end)

describe("a copy of a built-in collector runs, under another name and outside the tree:", function()
  for _, file in ipairs(files.list(sandbox.root .. "/collectors")) do
    it(file, function()
      local box, name = sandbox.new(), file:gsub("%.lua$", "")
      local source = files.read(sandbox.root .. "/collectors/" .. file)
      box:write("mine.lua", (source:gsub('name = "' .. name .. '"', 'name = "mine"', 1)))
      local options = name == "snapshot" and "{ files = { '/proc/uptime' } }" or "{}"
      local script = [[for _, each in ipairs { "mine.lua", %q } do
        bench.experiment { command = "sleep 0.3", runs = 1, collectors = { bench.collector(each, %s) } }
      end]]
      exits(0, box:script(script:format(name, options)))
      local copy, original = box:runs("out")[1], box:runs("out-2")[1]
      for member, record in pairs(original.collectors) do
        local copied = copy.collectors[member == name and "mine" or member]
        assert.is_nil(copied.error)
        assert.equal(record.samples > 0, copied.samples > 0)
      end
    end)
  end
end)
