---@meta
-- Declarations of the C core: supervisors, and the trees under them.

---@class benchlua.core
local core = {}

---A process and its descendants, parents first. Empty if it is gone.
---@param pid integer
---@return integer[]
function core.pids(pid) end

---@class benchlua.Conditions
---@field stdin file*? each stream is /dev/null unless given
---@field stdout file*?
---@field stderr file*?
---@field grace number?
---@field timeout number?
---@field cpus integer[]?
---@field user benchlua.User?
---@field announce boolean? report the start, too
---@field linger boolean? leave what the command leaves running until `stop`
---@field terminate boolean? begin a stop with SIGTERM
---@field trim benchlua.Trim?

---@class benchlua.Order : benchlua.Conditions
---@field argv string[]
---@field variables string[] "NAME=value", over benchlua's own environment
---@field folder string

---@class benchlua.Report
---@field done boolean? nothing of the tree is left
---@field error string? why the command did not start
---@field errno integer?
---@field step ("fork"|"streams"|"cpus"|"user"|"cwd"|"exec")? where
---@field pid integer?
---@field started number?
---@field timed_out boolean?
---@field stopped boolean?
---@field survivors integer? processes that SIGKILL did not end
---@field wall number? this and the rest are set once the main process has ended
---@field exit_code integer?
---@field signal integer?
---@field signal_name string? "SEGV"
---@field user number?
---@field sys number?
---@field max_rss integer?
---@field minor_faults integer?
---@field major_faults integer?
---@field waits integer? voluntary context switches
---@field preemptions integer? involuntary ones
---@field leftovers integer?

---@class benchlua.Supervisor
local Supervisor = {}

---@param order benchlua.Order
---@return boolean?, string?
function Supervisor:start(order) end

---@param deadline number?
---@return benchlua.Report|false|nil # false if there is none yet, nil if the supervisor is gone
function Supervisor:next(deadline) end

---Begins the stopping sequence, and returns at once.
function Supervisor:stop() end

---Skips to SIGKILL.
function Supervisor:kill() end

---Stops what still runs, and waits for it.
function Supervisor:close() end

---@return benchlua.Supervisor?
---@return integer|string pid_or_message
function core.supervisor() end
