-- Runs collectors in a process of their own, for `--ptrace` on a workload that outlives benchlua.
-- If benchlua were stopped or killed while it held a thread, the thread would stay stopped, or its
-- system call would fail. This process gets no signals from the terminal, and always lets go
-- cleanly.

local agents = require "benchlua.collect.agents"
local core = require "benchlua.core"
local procfs = require "benchlua.host.proc.procfs"

local sampler_process = {}

---The name lacks "benchlua", so that `pkill -9 benchlua` lets this process finish.
local NAME = "stack-sampler"

---A held thread needs a CPU in order to be let go, and gets GRACE seconds for that.
local GRACE, LOOK_GAP = 10, 0.01

---Serves as a scope's `relay`.
---@param groups benchlua.CollectorGroup[]
---@param run table the collectors' `self.run`
---@return benchlua.RunningGroup
function sampler_process.start(groups, run)
  local order = {
    command = { "/proc/self/exe", "sampler" },
    count = 1,
    log = "sampler.log",
    name = NAME,
    silence = "the process that samples did not answer",
    grace = GRACE,
  }
  return agents.start(order, groups, run)
end

function sampler_process.serve()
  do
    local name <close> = assert(io.open("/proc/self/comm", "w"))
    name:write(NAME)
  end
  agents.serve(function() return { run = { own_process = true } } end)
  local deadline = core.now() + GRACE
  while procfs.tids(core.pid)[2] and core.now() < deadline do
    core.sleep_until(core.now() + LOOK_GAP)
  end
end

return sampler_process
