-- Says in one sentence which stacks are missing, and why.

local core = require "benchlua.core"
local files = require "benchlua.base.files"
local lfs = require "lfs"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local refusal = {}

local CAP_SYS_PTRACE = 1 << 19

local function yama() return tonumber(files.read "/proc/sys/kernel/yama/ptrace_scope" or "") or 0 end

local function is_privileged()
  local mask = (files.read "/proc/self/status" or ""):match "\nCapEff:%s*(%x+)"
  return tonumber(mask or "0", 16) & CAP_SYS_PTRACE ~= 0
end

refusal.UNASKED = "running threads have no stacks, so spinning counts as work: perf events are "
  .. "denied, and benchlua stops no program that it has not started. `--ptrace` would name their "
  .. "code, but a stop can cut a large read or write short"

---Why the sampler has left most running threads alone.
refusal.SPARED = {
  call = "they may be in calls that ptrace would cut short, and perf events are denied",
  waits = "they block in calls that ptrace might cut short, and perf events are denied",
  signals = "ptrace could let an ignored signal break another thread's call, and perf events are denied",
  sanitizer = "LeakSanitizer fails under ptrace, and perf events are denied",
  memory = "perf events have used up the memory that may be locked (see `ulimit -l` and "
    .. "kernel.perf_event_mlock_kb)",
  foreign = "benchlua has not started them, and perf events are denied (see `ptrace = true`)",
}

local OBSTACLES = {
  processor = "benchlua can read them only on x86-64 and aarch64",
  seccomp = "a seccomp filter forbids ptrace, as some containers do (Docker allows it with "
    .. "--cap-add SYS_PTRACE)",
  yama2 = "kernel.yama.ptrace_scope is 2, which lets only root use ptrace",
  yama3 = "kernel.yama.ptrace_scope is 3, which forbids ptrace",
}

local function barred_by_yama()
  local scope = yama()
  return scope >= 3 and OBSTACLES.yama3
    or scope == 2 and not is_privileged() and OBSTACLES.yama2
    or nil
end

---What bars ptrace on this machine, and with it the stacks of blocked threads.
---@return string?
function refusal.of_ptrace()
  local failure = core.sampler_obstacle "ptrace"
  return failure and (OBSTACLES[failure] or OBSTACLES.seccomp) or barred_by_yama()
end

---The same as a sentence, for where perf events are denied too.
---@param is_outsider boolean? benchlua has not started the program
---@return string?
function refusal.obstacle(is_outsider)
  local reason = refusal.of_ptrace() or is_outsider and refusal.of_outsiders()
  return reason and "there are no stacks, only the threads' states, because " .. reason or nil
end

---What bars the stacks of all programs that benchlua has not started, if anything does.
---@return string?
function refusal.of_outsiders()
  if yama() ~= 1 or is_privileged() then return nil end
  return "kernel.yama.ptrace_scope is 1, which lets benchlua trace only what it has started"
end

---@param pid integer
---@return boolean
function refusal.descends_from_us(pid)
  local own = assert(math.tointeger(lfs.symlinkattributes("/proc/self", "target")))
  return tables.has(core.pids(own), pid)
end

local function reason_for(thread, errno)
  local path = ("/proc/%d/task/%d/status"):format(thread.pid, thread.tid)
  local status, owner = files.read(path) or "", lfs.attributes(path, "uid")
  local tracer = core.scan(status, "TracerPid") or 0
  if lfs.attributes("/proc/self/task/" .. tracer) then return nil end
  if tracer > 0 then
    local name = (files.read("/proc/" .. tracer .. "/comm") or "?"):gsub("\n$", "")
    return ("a debugger or tracer (%s, pid %d) is attached to it"):format(text.line(name), tracer)
  end
  if not is_privileged() then
    local real, effective = core.scan(status, "Uid")
    if real ~= effective then return "it is a setuid program, which only root may trace" end
    if real and real ~= core.uid then return "it belongs to another user" end
    if owner and owner ~= core.uid then
      return "it has privileges or has made itself undumpable, so that only root may trace it"
    end
    local barred = refusal.of_outsiders()
    if barred and not refusal.descends_from_us(thread.pid) then return barred end
  end
  return errno and (barred_by_yama() or ("the kernel refused them (error %d)"):format(errno))
end

---@param thread benchlua.LiveThread
---@param errno integer? given as the reason, if no other is found
---@param only_blocked boolean? it has its stack while it runs
---@return string? # nil if there is no reason, or it is benchlua itself that holds the thread
function refusal.explain(thread, errno, only_blocked)
  local program, reason = text.line(thread.program or "a program"), reason_for(thread, errno)
  return reason
    and ("stacks of %s are missing%s, because %s"):format(
      program,
      only_blocked and " where it is blocked" or "",
      reason
    )
end

return refusal
