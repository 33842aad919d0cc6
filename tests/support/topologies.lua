-- Other machines' topologies, from hwloc's synthetic descriptions.

local cpulist = require "benchlua.base.cpulist"
local json = require "benchlua.base.json"
local sandbox = require "tests.support.sandbox"

local topologies = {}

-- In the first three, as on most x86 servers, a core's second thread is numbered after all firsts.
topologies.SMALL = "pack:2 numa:1 core:4 pu:2(indexes=2*8:1*2)"
topologies.EPYC = "pack:2 numa:4 core:32 pu:2(indexes=2*256:1*2)"
topologies.ODD = "pack:3 numa:2 core:5 pu:2(indexes=2*30:1*2)"
topologies.POWER = "pack:2 numa:1 core:10 pu:8"
topologies.FLAT = "pack:1 core:6 pu:1"
topologies.SHARED_MEMORY = "numa:1 pack:4 core:3 pu:1"

topologies.ALL = { "SMALL", "EPYC", "ODD", "POWER", "FLAT", "SHARED_MEMORY" }

local loaded = {}

-- Returns the topology and all its CPUs.
function topologies.load(name)
  if not loaded[name] then
    local box = sandbox.new()
    box:write(
      "x.lua",
      'print(require("benchlua.base.json").encode(require("benchlua.core").topology()))'
    )
    local command = ("HWLOC_SYNTHETIC='%s' benchlua x.lua"):format(topologies[name])
    loaded[name] = assert(json.decode(sandbox.exits(0, box:sh(command)).out))
  end
  return loaded[name], cpulist.parse(table.concat(loaded[name].cores, ","))
end

return topologies
