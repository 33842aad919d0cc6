-- srun as a launcher of MPI ranks, and what an allocation means for every launcher.

local nodes = require "benchlua.slurm.nodes"
local tables = require "benchlua.base.tables"

---Slurm honours a mask of CPUs only in a step that has its whole node, so these name none.
local BINDINGS = {
  free = { "--cpu-bind=none" },
  compact = { "--hint=nomultithread", "--distribution=block:block" },
  spread = { "--hint=nomultithread", "--distribution=cyclic:cyclic" },
  smt = { "--hint=multithread", "--distribution=block:block" },
}

---@param job benchlua.Job
local function flags(job)
  local words = tables.append({ "--cpus-per-task=" .. job.threads }, BINDINGS[job.placement])
  -- With --export=ALL,NAME=VALUE, an inherited value would win.
  words[#words + 1] = next(job.env) and "env" or nil
  for _, name in ipairs(tables.keys(job.env)) do
    words[#words + 1] = name .. "=" .. job.env[name]
  end
  return words
end

---Under salloc, benchlua itself stays on the login node.
local function allocation()
  if not os.getenv "SLURM_JOB_ID" then return nil end
  return os.getenv "SLURMD_NODENAME" and nodes.count() == 1 and "here" or "elsewhere"
end

---@type benchlua.Scheduler
return {
  allocation = allocation,
  launcher = { name = "srun", program = "srun", ranks = "-n", is_remote = true, flags = flags },
}
