-- Finds a workload's processes on a node. slurmstepd starts them, so they are not benchlua's
-- descendants. They are recognised by BENCHLUA_RUN_DIR in their environment.

local files = require "benchlua.base.files"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local tree = {}

local function belongs(pid, run)
  local environment = "\0" .. (files.read("/proc/" .. pid .. "/environ") or "")
  if not environment:find("\0BENCHLUA_RUN_DIR=" .. run.run_dir .. "\0", 1, true) then
    return false
  end
  local node = environment:match "\0SLURMD_NODENAME=([^\0]*)" -- several nodes can share a machine
  return (not node or text.file_name(node) == run.node)
    and files.read("/proc/" .. pid .. "/comm") ~= "srun\n"
end

local function processes() return tables.map(files.list "/proc", math.tointeger) end

---Processes that exist at the start are examined only once. Newer ones are examined at every call,
---because a task gets its environment only at exec, and its prolog can delay that for long.
---@param run {node: string, run_dir: string}
---@return fun(): integer[]
function tree.finder(run)
  local strangers = tables.filter(processes(), function(pid) return not belongs(pid, run) end)
  local is_old, is_own = tables.set(strangers), {}
  return function()
    local present = processes()
    local pids = tables.filter(
      present,
      function(pid) return is_own[pid] or not is_old[pid] and belongs(pid, run) end
    )
    is_old = tables.set(tables.filter(present, function(pid) return is_old[pid] end))
    is_own = tables.set(pids)
    table.sort(pids)
    return pids
  end
end

return tree
