-- The workload that is a Slurm step: a local command that is only a launcher for work on nodes.

local caps = require "benchlua.model.caps"
local fault = require "benchlua.base.fault"
local nodes = require "benchlua.run.slurm.nodes"
local placement = require "benchlua.model.placement"
local programs = require "benchlua.host.command.programs"
local tables = require "benchlua.base.tables"
local values = require "benchlua.base.values"
local wrap = require "benchlua.run.workload.wrap"

local step = {}

local OPTIONS = {
  partition = values.text,
  nodes = values.integer(1, caps.points),
  -- Slurm's own spellings, such as "1:30:00", pass through. Other durations are converted, as Slurm
  -- would read a bare number as minutes.
  time = function(value)
    if type(value) == "string" and value:find "^%d[%d-]*[:-][%d:]+$" then return value end
    local seconds = math.ceil(values.interval(value))
    return ("%d:%02d"):format(seconds // 60, seconds % 60)
  end,
  exclusive = values.boolean,
  args = values.list_of(values.word),
}

step.fields = { slurm = function(value) return values.fields(value, OPTIONS) end }

---@param plan benchlua.Plan
---@return table
function step.stored(plan) return { slurm = plan.slurm } end

local SPANS_NODES = nodes.count() > 1

local NOT_ON_A_NODE = "salloc has left benchlua on this machine, and only what srun or mpirun "
  .. "starts runs on the nodes. bench.cpus() and the folder's `machine` are not a node's, "
  .. "unless you start benchlua with sbatch"

local function has_mpirun(names) return tables.find(names, placement.is_mpirun) ~= nil end

local function has_srun(names) return tables.set(names)["srun"] end

local function runs_srun(command)
  return type(command) ~= "function" and has_srun(programs.of(command.launcher or command))
end

local function spreads(names)
  return os.getenv "SLURM_JOB_ID" and (has_srun(names) or SPANS_NODES and has_mpirun(names))
end

local function is_for_nodes(collector) return collector.on_each_node end

---A load acts only on this node, so it is refused if the work may run on others.
---@param plan benchlua.Plan
function step.check(plan)
  local spans = SPANS_NODES or not plan.rounds_are_jobs and runs_srun(plan.command)
  if plan.is_batch then spans = (plan.slurm and plan.slurm.nodes or 1) > 1 end
  if spans and (plan.sweep.load or plan.burn) then
    fault.about("load", "it would act on this node only, and the work may run on others")
  end
  local is_beside = os.getenv "SLURM_JOB_ID" and not os.getenv "SLURMD_NODENAME"
  if is_beside and not plan.rounds_are_jobs then table.insert(plan.warnings, NOT_ON_A_NODE) end
end

---@param inner benchlua.Workload
---@return benchlua.Workload
function step.new(_, inner)
  local workload, through_srun = wrap(inner), nil

  function workload.prepare(_, launch, ...)
    through_srun = runs_srun(launch.command)
    launch.terminate = through_srun -- one SIGINT only makes srun print its status
    local scopes = inner:prepare(launch, ...)
    scopes[1].takes = function(collector) return not is_for_nodes(collector) end
    local on_nodes = { run = {}, takes = is_for_nodes, relay = nodes.start, has_work = spreads }
    return tables.append(scopes, { on_nodes })
  end

  function workload.finish(_, run)
    inner:finish(run)
    local seen = programs.seen(run)
    local may_spread = SPANS_NODES and (not seen[1] or has_mpirun(seen))
    run.remote = run.remote or through_srun or has_srun(seen) or may_spread
    if through_srun or SPANS_NODES then run.launcher = nil end -- collectors can follow it there
    run.host = os.getenv "SLURM_JOB_ID" and nodes.own_name()
  end

  return workload
end

return step
