-- What benchlua can measure and use on this machine. Each is tried, where that changes nothing.

local cgroup = require "benchlua.host.proc.cgroup"
local collectors = require "benchlua.plan.collectors"
local files = require "benchlua.base.files"
local format = require "benchlua.base.format"
local gauge = require "benchlua.host.load.gauge"
local kernel = require "benchlua.host.proc.kernel"
local launchers = require "benchlua.host.command.launchers"
local meter = require "benchlua.host.load.meter"
local process = require "benchlua.host.command.process"
local refusal = require "benchlua.collect.stacks.refusal"
local sources = require "benchlua.collect.stacks.sources"
local try_collector = require "benchlua.cli.try_collector"

local abilities = {}

---Seconds for a program to print its version.
local PATIENCE = 10

---Before this version, a step with --overlap does not share the job's memory.
local OLDEST_SLURM = 22.05

local function setting(name) return tonumber(files.read("/proc/sys/kernel/" .. name) or "") end

local function threads()
  local collector = collectors.configure "threads"
  local problem = try_collector(collector)
  if problem then
    local admin = collector.unable and "install a kernel with CONFIG_SCHED_INFO" or nil
    return { status = "no", detail = problem, admin = admin }
  end
  return { status = "yes", detail = "each thread's running, queueing and waiting" }
end

local function stacks_by_perf()
  local barred = refusal.of_ptrace()
  local outsiders = refusal.of_outsiders()
  local detail = "from perf events, which stop nothing"
  if not (barred or outsiders) then return { status = "yes", detail = detail } end
  local whose = barred and "blocked threads have none"
    or "`benchlua watch` has none of blocked threads"
  return {
    status = "partly",
    detail = ("%s; but %s: %s"):format(detail, whose, barred or outsiders),
  }
end

local function stacks()
  local source, obstacle = sources.choose {}
  if source == "perf" then return stacks_by_perf() end
  local paranoid = setting "perf_event_paranoid" or 0
  local admin = paranoid > 2 and ("lower kernel.perf_event_paranoid from %d to 2"):format(paranoid)
    or nil
  if obstacle then return { status = "no", detail = obstacle, admin = admin } end
  local outsiders = refusal.of_outsiders()
  local watch = outsiders and "has none: " .. outsiders
    or "has those of running threads only with --ptrace"
  local detail = "from ptrace, as perf events are denied; `benchlua watch` " .. watch
  return { status = "partly", detail = detail, admin = admin }
end

local function counters()
  local collector = collectors.configure "counters"
  local problem, paranoid = try_collector(collector), setting "perf_event_paranoid"
  if not problem then
    return { status = "yes", detail = "cycles, instructions and cache misses" }
  end
  local is_barred = problem:find "perf_event_paranoid" and paranoid and paranoid > 1
  return {
    status = next(collector.files or {}) and "partly" or "no",
    detail = problem,
    admin = is_barred and ("lower it from %d to 1"):format(paranoid) or nil,
  }
end

local function load(here)
  local best <close> = meter.open("auto", here.cpus)
  local source = gauge.choose { mode = "hold", source = "auto", cpus = here.cpus } or best.source
  local detail = ("`hold` steers by the %s meter"):format(source)
  -- From Linux 7.2 on, short idle times are sampled at the tick and not measured.
  local is_sampled = source == "ticks" or source == "idle" and kernel.is_at_least(here.kernel, 7, 2)
  if not is_sampled then return { status = "yes", detail = detail } end
  return {
    status = "partly",
    detail = detail .. ", which this kernel only samples, so the level wavers",
    user = "use `add`, which is exact",
  }
end

local function pressure()
  if not try_collector(collectors.configure "pressure") then
    return { status = "yes", detail = "the time that tasks stall on CPU, memory and I/O" }
  end
  local detail = "this kernel has no /proc/pressure"
  return { status = "no", detail = detail, admin = "boot it with psi=1" }
end

local function limits(here)
  if not cgroup.own_folders("cpu")[1] then
    local detail = "no cgroup is mounted, so a CPU quota would go unnoticed"
    return { status = "no", detail = detail, admin = "mount /sys/fs/cgroup" }
  end
  local free = cgroup.free_memory()
  free = free and free < (here.memory or math.huge) and free or nil
  local detail = ("the cgroup has %s and %s"):format(
    here.quota and ("a quota of %g CPUs"):format(here.quota) or "no CPU quota",
    free and format.bytes(free) .. " of memory left" or "no memory limit"
  )
  local is_tight = here.quota and here.quota < #here.cpus
  local user = is_tight and "ask for a larger quota, as more busy threads are throttled"
  return { status = "yes", detail = detail, user = user or nil }
end

---@return string? output nil if there is no such program
---@return string? problem why it failed
local function version_of(program)
  local outcome, output, errors =
    process.capture { command = { program, "--version" }, timeout = PATIENCE }
  if outcome.status == "not-started" then return nil end
  local said = output .. errors
  if outcome.status == "ok" then return said end
  return said, ("`%s --version` failed: %s"):format(program, said:match "[^\n]+" or outcome.error)
end

local function mpi()
  local said, problem = version_of "mpirun"
  if not said then
    return { status = "no", detail = "no mpirun is on the PATH", user = "load an MPI module" }
  end
  if problem then return { status = "no", detail = problem } end
  local hydra = said:match "^HYDRA.-Version:%s*(%S+)"
  local name = hydra and "mpirun (MPICH's Hydra) " .. hydra or said:match "[^\n]+" or "mpirun"
  if launchers.by_version(said) then return { status = "yes", detail = "found " .. name } end
  return {
    status = "partly",
    detail = ("found %s, whose flags bench.mpirun and placements do not know"):format(name),
    user = "write the launcher's flags in the command",
  }
end

local function slurm()
  local said, problem = version_of "srun"
  if not said then return { status = "no", detail = "no srun is on the PATH" } end
  if problem then return { status = "no", detail = problem } end
  local version, job = said:match "%d+%.%d+", os.getenv "SLURM_JOB_ID"
  local finding =
    { status = "yes", detail = "found Slurm " .. (version or "of an unknown version") }
  if version and tonumber(version) < OLDEST_SLURM then
    finding.status, finding.admin = "partly", "upgrade it"
    finding.detail = ("%s; collectors on a job's nodes need %.2f"):format(
      finding.detail,
      OLDEST_SLURM
    )
  end
  if not (job and os.getenv "SLURMD_NODENAME") then
    finding.user = "check a compute node with `srun benchlua doctor`"
  end
  return finding
end

---@type benchlua.Check[]
abilities.CHECKS = {
  { name = "threads", look = threads },
  { name = "stacks", look = stacks },
  { name = "counters", look = counters },
  { name = "load", look = load },
  { name = "pressure", look = pressure },
  { name = "limits", look = limits },
  { name = "MPI", look = mpi },
  { name = "Slurm", look = slurm },
}

return abilities
