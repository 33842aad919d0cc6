-- The programs that start MPI ranks: which one a command names, and the flags that it takes.

local fault = require "benchlua.base.fault"
local hydra = require "benchlua.host.command.hydra"
local open_mpi = require "benchlua.host.command.open_mpi"
local process = require "benchlua.host.command.process"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local launchers = {}

---What is asked of a launcher.
---@class benchlua.Job
---@field placement string
---@field ranks integer
---@field threads integer of each rank
---@field env table<string, string> for the ranks
---@field site benchlua.Site? absent if the ranks run on other machines
---@field topology benchlua.Topology?
---@field layout benchlua.Layout? absent with no site, and for `free`
---@field is_managed boolean? a scheduler has granted the CPUs, and may count them otherwise
---@field is_bound boolean? the user's own flags say how the ranks are pinned
---@field as_root boolean?

---@class benchlua.Launcher
---@field name string
---@field says string? a pattern for what `--version` prints
---@field program string? or else the name by which it is known
---@field ranks string the flag for their number
---@field local_rank string? the variable that has a rank's number on its machine
---@field is_open_mpi boolean? it pins ranks unasked, and counts a job's tasks as its slots
---@field is_remote boolean? it is the scheduler's own, which starts the ranks wherever it likes
---@field flags fun(job: benchlua.Job): string[], benchlua.Layout? the words before the program,
---and the CPUs that they give each rank, if that is known

local PATIENCE = 60

local function of_open_mpi(version, says)
  return {
    name = "Open MPI " .. version,
    says = says,
    ranks = "-np",
    local_rank = open_mpi.LOCAL_RANK,
    is_open_mpi = true,
    flags = function(job) return open_mpi.flags(version, job) end,
  }
end

local function of_hydra(name, says, flags)
  return { name = name, says = says, ranks = "-np", local_rank = hydra.LOCAL_RANK, flags = flags }
end

---@type benchlua.Launcher[]
local KNOWN = {
  of_open_mpi(4, "%(Open ?%u+%) 4%."), -- as mpiexec, it is OpenRTE
  of_open_mpi(5, "%(Open MPI%) 5%."),
  of_hydra("MPICH", "HYDRA build details", hydra.mpich),
  of_hydra("Intel MPI", "Intel%(R%) MPI Library", hydra.intel),
}

---@param said string what a launcher's --version prints
---@return benchlua.Launcher? # nil if its flags are not known
function launchers.by_version(said)
  return tables.find(KNOWN, function(it) return said:find(it.says) end)
end

local function version_of(program, launch)
  local outcome, output, errors = process.capture {
    command = { program, "--version" },
    env = launch.env,
    cwd = program:find "/" and launch.cwd or nil,
    user = launch.user,
    timeout = PATIENCE,
  }
  if outcome.status == "not-started" then return nil, outcome.error end
  return output .. errors
end

local versions = {}

---@param program string
---@param launch table the variables, folder and user that it will have
---@param others benchlua.Launcher[] those that are known by their program's name
---@return benchlua.Launcher? # nil if it cannot be started. Raises if it is of no known kind.
---@return string? problem
function launchers.identify(program, launch, others)
  local named = tables.find(others, function(it) return it.program == program:match "[^/]*$" end)
  if named then return named end
  local key = table.concat({ program, launch.env.PATH or "", launch.cwd or "" }, "\0")
  versions[key] = versions[key] or { version_of(program, launch) }
  local said, problem = versions[key][1], versions[key][2]
  if not said then return nil, problem end
  local found = launchers.by_version(said)
  if found then return found end
  local names = tables.map(tables.chain(KNOWN, others), function(it) return it.name end)
  return fault.raise(
    "the launcher %s is not recognised: its --version says %s. benchlua knows the flags of %s",
    program,
    said:find "%S" and fault.show(said:match "%S[^\n]*") or "nothing",
    text.listed(names)
  )
end

return launchers
