-- srun as a launcher of MPI ranks, and what an allocation means for every launcher.

local nodes = require "benchlua.run.slurm.nodes"
local tables = require "benchlua.base.tables"

---Slurm honours a CPU mask only in a step that has its whole node, so these flags give no mask.
local BINDINGS = {
  free = { "--cpu-bind=none" },
  compact = { "--hint=nomultithread", "--distribution=block:block" },
  spread = { "--hint=nomultithread", "--distribution=cyclic:cyclic" },
  smt = { "--hint=multithread", "--distribution=block:block" },
}

---By default, free ranks get one hardware thread for each of their threads, which is only half as
---many cores. Inside a job, --overcommit stops --cpus-per-task from implying --exact, so the step
---gets all the job's CPUs. Omitting --cpus-per-task does not help, as srun inherits it from Slurm
---23.11 on. Outside a job, srun makes its own, which must have a core for each thread.
local function room_of_free_ranks(job)
  return job.is_managed and "--overcommit" or "--threads-per-core=1"
end

---@param job benchlua.Job
local function flags(job)
  local words = { "--cpus-per-task=" .. job.threads }
  if not job.is_bound then
    words[2] = job.placement == "free" and room_of_free_ranks(job) or nil
    tables.append(words, BINDINGS[job.placement])
  end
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

---One number for each node, from a variable such as "4(x2),1".
local function per_node(name)
  local numbers = {}
  for number, rest in (os.getenv(name) or ""):gmatch "(%d+)([^,]*)" do
    for _ = 1, tonumber(rest:match "%d+" or 1) do
      numbers[#numbers + 1] = tonumber(number)
    end
  end
  return numbers
end

---Open MPI gets one slot for each of the job's tasks, and `sbatch -c N` has only one task. Ranks
---beyond the slots yield their CPU whenever they wait, so spare CPUs are declared as more tasks.
local function slots(ranks)
  local tasks, cpus = per_node "SLURM_TASKS_PER_NODE", per_node "SLURM_JOB_CPUS_PER_NODE"
  local lacking = ranks
  for _, count in ipairs(tasks) do
    lacking = lacking - count
  end
  if lacking <= 0 or not tasks[1] or #tasks ~= #cpus then return {} end
  repeat
    local before = lacking
    for node = 1, #tasks do
      local more = lacking > 0 and tasks[node] < cpus[node] and 1 or 0
      tasks[node], lacking = tasks[node] + more, lacking - more
    end
  until lacking == before
  return { SLURM_TASKS_PER_NODE = table.concat(tasks, ",") }
end

---@type benchlua.Scheduler
return {
  allocation = allocation,
  slots = slots,
  launcher = { name = "srun", program = "srun", ranks = "-n", is_remote = true, flags = flags },
}
