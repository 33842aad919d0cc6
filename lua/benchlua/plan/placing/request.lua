-- What the command of one point asks for: its launcher, ranks, threads and placement.

local core = require "benchlua.core"
local counts = require "benchlua.model.counts"
local fault = require "benchlua.base.fault"
local grid = require "benchlua.model.grid"
local launch_line = require "benchlua.host.command.launch_line"
local launchers = require "benchlua.host.command.launchers"
local mpirun = require "benchlua.plan.placing.mpirun"
local placement = require "benchlua.model.placement"
local placing = require "benchlua.plan.placing"
local tables = require "benchlua.base.tables"
local template = require "benchlua.model.template"
local text = require "benchlua.base.text"

local requests = {}

---@class benchlua.Request : benchlua.Job
---@field launcher benchlua.Launcher? absent for a plain command
---@field command_with fun(flags: string[]): string|string[] the command, with a launcher's flags
---@field slots table<string, string>? variables that tell the launcher of a job's CPUs
---@field has_processes boolean? a plain command's workers are processes, and not threads

local function scheduler_launchers(plan) return { plan.scheduler and plan.scheduler.launcher } end

local function identify(plan, program, launch)
  return fault.check(launchers.identify(program, launch, scheduler_launchers(plan)))
end

---On a cluster with no mpirun, such as a Cray, the scheduler starts the ranks.
local function default_launcher(plan, launch)
  for _, program in ipairs { "mpirun", "mpiexec" } do
    if launchers.identify(program, launch, scheduler_launchers(plan)) then return { program } end
  end
  if plan.allocation or plan.is_batch then return { plan.scheduler.launcher.program } end
  return fault.raise "there is no mpirun or mpiexec on the PATH: load an MPI library, or name its `launcher`"
end

local function whole_count(what, value)
  local number = math.tointeger(tonumber(value))
  if number and number >= 1 then return number end
  local cause = "the number of %s must be a whole number of at least 1, but it is %s"
  return fault.raise(cause, what, value)
end

---The value that the command itself gives a variable, with `NAME=…` or MPICH's `-genv NAME …`.
local function set_in(command, name)
  local typed = text.command(mpirun.is(command) and mpirun.outline(command) or command)
  return (" " .. typed):match("[^$%w_{]" .. name .. "[= ]['\"]?(%w*)")
end

---OMP_NUM_THREADS may be a list such as "4,2", which begins with the outermost parallel region.
local function openmp_threads(command, launch)
  return (set_in(command, "OMP_NUM_THREADS") or launch.env.OMP_NUM_THREADS or ""):match "^%d+"
end

---@param command benchlua.Mpirun
local function of_mpirun(plan, command, launch)
  local start = command.launcher or default_launcher(plan, launch)
  local launcher, ranks = identify(plan, start[1], launch), whole_count("ranks", command.ranks)
  local own = tables.after(start, 1)
  local typed = launch_line.flags(own)
  if launch_line.ranks(typed) then
    fault.raise "mpirun: give the number of ranks as `ranks`, and not in `launcher`"
  end
  if plan.placement then launch_line.check_unplaced(own) end
  return {
    launcher = launcher,
    is_bound = launch_line.pins(typed),
    ranks = ranks,
    threads = whole_count("threads", command.threads or openmp_threads(command, launch) or 1),
    as_root = core.uid == 0 and not plan.user,
    command_with = function(flags)
      local count = { launcher.ranks, tostring(ranks) }
      return tables.chain(start, count, launch_line.without(flags, typed), command.program)
    end,
  }
end

---@param plan benchlua.Plan
---@param command string|string[]
---@return benchlua.LaunchLine?
function requests.launch_line(plan, command)
  local own = plan.scheduler and plan.scheduler.launcher.program
  return launch_line.find(
    command,
    function(name) return name == own or placement.is_mpirun(name) end
  )
end

---Without OMP_NUM_THREADS, a rank's threads are the product of the counts that do not count ranks.
local function threads_of_a_rank(plan, params, typed)
  local is_parsed, line = pcall(requests.launch_line, plan, typed)
  local names, product = tables.set(grid.count_axes(plan)), 1
  names["threads"] = type(params.threads) == "number" or nil
  local ranks = is_parsed and line and not line.ranks:find "^%d+$" and line.ranks
  for name in pairs(names) do
    local counts_ranks = ranks and template.mentions(ranks, name)
      or not ranks and counts.is_of_processes(name)
    product = product * (counts_ranks and 1 or params[name])
  end
  return product
end

local function of_launch_line(plan, params, typed, command, line, launch)
  local threads = openmp_threads(command, launch) or threads_of_a_rank(plan, params, typed)
  return {
    launcher = identify(plan, line.launcher, launch),
    ranks = whole_count("ranks", line.ranks),
    threads = whole_count("threads", threads),
    command_with = function(flags)
      return launch_line.insert(command, line, launch_line.without(flags, line.flags))
    end,
  }
end

local function of_plain(plan, params, command, name)
  local is_usual = tables.set(counts.NAMES)
  local usual = tables.map(plan.axes, function(it) return is_usual[it.name] and it.name or nil end)
  if plan.tune then -- a tuning has no `scale`, so the knobs' names must tell
    if not usual[1] then
      fault.raise "a placement needs a knob that counts workers, such as `threads`"
    end
    plan = tables.merge(plan, { counts = usual })
  end
  local names = grid.count_axes(plan)
  if not names[1] or not plan.counts and usual[2] then
    fault.raise "a placement needs the number of workers: name the axes that count them in `scale`"
  end
  local count = grid.count(plan, params)
  return {
    ranks = 1,
    threads = name == "free" and count or whole_count("workers", count),
    has_processes = names[2] ~= nil or counts.is_of_processes(names[1]),
    command_with = function() return command end,
  }
end

---The OpenMP variables that the placement needs, apart from those that the user sets.
local function variables_of(request, command, launch)
  local env = { OMP_NUM_THREADS = request.launcher and tostring(request.threads) }
  -- Processes that share their CPUs are not bound, as each would put its first thread on the same
  -- CPU.
  if request.placement ~= "free" and request.threads > 1 and not request.has_processes then
    env.OMP_PLACES, env.OMP_PROC_BIND = request.placement == "smt" and "threads" or "cores", "close"
  end
  for name in pairs(env) do
    if launch.env[name] or set_in(command, name) then env[name] = nil end
  end
  return env
end

---Works out what a point asks for. The request has a `site` only if its CPUs are known here.
---@param plan benchlua.Plan
---@param params benchlua.Params
---@param typed benchlua.CommandLine the command
---@param command benchlua.CommandLine the same, filled in
---@param launch table its variables, CPUs, folder and user
---@return benchlua.Request
function requests.at(plan, params, typed, command, launch)
  local name = plan.placement and params[plan.placement] or "free"
  local line = not mpirun.is(command) and requests.launch_line(plan, command --[[@as string]])
  local request = mpirun.is(command) and of_mpirun(plan, command --[[@as benchlua.Mpirun]], launch)
    or line and of_launch_line(plan, params, typed, command, line, launch)
    or of_plain(plan, params, command, name)
  local allocation, launcher = plan.allocation, request.launcher
  local is_remote = launcher
    and (allocation == "elsewhere" or launcher.is_remote and not allocation)
  request.placement, request.is_managed = name, allocation ~= nil
  if not (is_remote or plan.is_batch) then
    request.site, request.topology = placing.site(launch.cpus or core.cpus())
  end
  if allocation and launcher and launcher.is_open_mpi then
    request.slots = plan.scheduler.slots(request.ranks)
  end
  request.env = variables_of(request, command, launch)
  return request --[[@as benchlua.Request]]
end

return requests
