-- Finds a workload's processes on a node. slurmstepd starts them, so no tree of ours holds them;
-- but they carry the run's folder in their environment.

local files = require "benchlua.base.files"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local tree = {}

---A process is looked at this many times, as it may be seen before its exec.
local LOOKS = 5

local function belongs(pid, run)
  local environment = "\0" .. (files.read("/proc/" .. pid .. "/environ") or "")
  if not environment:find("\0BENCHLUA_RUN_DIR=" .. run.run_dir .. "\0", 1, true) then
    return false
  end
  local node = environment:match "\0SLURMD_NODENAME=([^\0]*)" -- several nodes can share a machine
  return (not node or text.file_name(node) == run.node)
    and files.read("/proc/" .. pid .. "/comm") ~= "srun\n"
end

---@param run {node: string, run_dir: string}
---@return fun(): integer[]
function tree.finder(run)
  local known
  local function find()
    local looks = {}
    local pids = tables.map(files.list "/proc", function(name)
      local pid = math.tointeger(name)
      if not pid then return nil end
      -- What was there before the run is no part of it.
      local count = known and (known[pid] or 0) or LOOKS
      looks[pid] = (count == true or count < LOOKS and belongs(pid, run)) or count + 1
      return looks[pid] == true and pid or nil
    end)
    known = looks
    table.sort(pids)
    return pids
  end
  find()
  return find
end

return tree
