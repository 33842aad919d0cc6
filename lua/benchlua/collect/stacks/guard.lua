-- Tells the ptrace source which threads to be cautious of, from the calls that they were seen in.
-- core/sampler/sources/guard.c makes the checks that must be fresh.

local files = require "benchlua.base.files"
local lfs = require "lfs"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local guard = {}

---These are the values of `enum caution` in guard.h.
local CALL, KERNEL, WAITS, FRAGILE, SANITIZER, RETRIES, PARENT = 1, 2, 4, 8, 16, 32, 64

---A call that a thread was seen in is remembered for so many moments.
local REMEMBERED = 100

---A thread that runs in the kernel, or that blocks, is spared for so many moments in a row, so that
---its calls can be seen. If none is seen, they are short, and the thread may be stopped.
local MOST_SPARED = { call = 3, waits = 12 }

---One harmless wait earns trust for only so many moments, since the next wait may be of another
---kind.
local FIRST_TRUST = 2

---A process with more descriptors than this is taken to have sockets.
local FEW_FILES = 64

---A thread that is seen in one of these has children now and then, and may be about to have one.
local OF_PARENTS = tables.set { "fork", "vfork", "clone", "clone3", "wait4", "waitid" }

---Event loops wait again after EINTR, so a stray signal does them no harm. Every rank of an MPI
---job has one.
local RETRYING =
  { "^libevent", "^libuv", "^libucs", "^libzmq", "^libnio", "^uv_", "^runtime%.netpoll" }

---These show a sanitizer in a process's maps: its library, or in a static build AddressSanitizer's
---shadow memory and LeakSanitizer's heap.
local SANITIZED = {
  "/lib[%w_.]*[al]san[.-]",
  "[\n-]0*7fff8000[ -]",
  "\n[56]00000000000%-",
  "\nffffff000%-", -- the shadow on Arm
}

---@class benchlua.Guard
---@field disturbed integer how many stray signals may have broken a call
---@field private [any] any
local Guard = {}
Guard.__index = Guard

local matches = text.matches

---@private
function Guard:retries(stack)
  if self.retrying[stack] == nil then
    self.retrying[stack] = stack.call:find "^epoll" ~= nil
      and tables.find(
          self.namer:frames(stack.sites),
          function(frame) return matches(RETRYING, frame.library) or matches(RETRYING, frame.name) end
        )
        ~= nil
  end
  return self.retrying[stack]
end

---Each harmless wait in a row earns twice as much trust.
---@private
function Guard:weigh_trust(entry, snapshot, state)
  local trust, reason = entry.trust, snapshot.spared
  entry.spared = MOST_SPARED[reason] and entry.spared + 1 or 0
  if entry.spared >= (MOST_SPARED[reason] or math.huge) then
    trust[reason], entry.spared = self.moment + REMEMBERED, 0
  end
  if entry.is_fragile or not snapshot.call then return end
  if state == "running" then
    trust.call = self.moment + REMEMBERED
  else
    entry.harmless_waits = math.min(REMEMBERED, 2 * (entry.harmless_waits or FIRST_TRUST // 2))
    trust.waits = math.max(trust.waits, self.moment + entry.harmless_waits)
  end
end

---Learns from a thread's snapshot.
---@param entry table the sampler's entry for the thread
---@param snapshot table
---@param stack benchlua.LiveStack
function Guard:learn(entry, snapshot, stack)
  local process, risk = entry.process, snapshot.risk
  if not entry.trust then
    entry.trust, entry.spared, entry.wary_until = { call = 0, waits = 0 }, 0, 0
  end
  entry.risk, entry.is_barred = risk, entry.is_barred or risk == "loss"
  entry.retries = risk and stack.call and self:retries(stack)
  entry.is_fragile = risk and stack.call and not entry.retries
  if risk == "undo" then entry.wary_until = math.huge end
  if risk == "cut" then entry.wary_until = math.max(entry.wary_until, self.moment + REMEMBERED) end
  self:weigh_trust(entry, snapshot, stack.state)
  entry.is_parent = entry.is_parent or OF_PARENTS[snapshot.call or ""]
  if stack.state == "running" and not snapshot.spared then entry.held_at = self.moment end
  if snapshot.met_signal then process.stray_at = self.moment end
  if snapshot.spared == "sanitizer" and process.examined ~= snapshot.program then
    local maps = files.read(("/proc/%d/maps"):format(entry.tid)) or ""
    process.examined, process.is_sanitized = snapshot.program, matches(SANITIZED, "\n" .. maps)
  end
end

---Only a call on a socket can be cut beyond repair. Without one, a thread's waits need no caution.
---@private
function Guard:has_socket(process)
  if process.has_socket or process.listed == self.moment then return process.has_socket end
  local folder = ("/proc/%d/fd/"):format(process.pid)
  local names = files.list(folder)
  local function is_socket(name)
    return (lfs.symlinkattributes(folder .. name, "target") or ""):find "^socket:"
  end
  process.listed, process.has_socket =
    self.moment, #names > FEW_FILES or tables.find(names, is_socket)
  return process.has_socket
end

---@private
function Guard:caution_for_calls(entry)
  local is_wary = not entry.trust or self.moment < entry.wary_until
  local trust = is_wary and {} or entry.trust
  local minds_waits = self.moment >= (trust.waits or 0)
    and (is_wary or self:has_socket(entry.process))
  return ((entry.risk or entry.is_barred or entry.process.is_foreign) and CALL or 0)
    | (self.moment >= (trust.call or 0) and KERNEL or 0)
    | (minds_waits and WAITS or 0)
end

---A blocked thread may wake while another is held, and begin a call that a stray signal breaks.
---@private
function Guard:caution_for_signals(entry)
  local stray_at = entry.process.stray_at
  if entry.is_fragile then entry.fragile_until = self.moment + REMEMBERED end
  if stray_at == self.moment and entry.held_at ~= self.moment then entry.loose_at = self.moment end
  local was_loose = entry.loose_at and entry.loose_at >= self.moment - 1
  if was_loose and (entry.is_fragile or (entry.spared or 0) > 0) then
    self.disturbed = self.disturbed + 1
  end
  local is_fragile = entry.is_barred or self.moment < (entry.fragile_until or 0)
  return ((is_fragile or stray_at) and FRAGILE or 0)
    | (entry.retries and RETRIES or 0)
    | (entry.is_parent and PARENT or 0)
end

---Sets each thread's caution for the next moment.
---@param followed table[] the sampler's entries
---@param has_harmed boolean a stop has been noticed, so that no more are worth their risk
function Guard:advise(followed, has_harmed)
  for _, entry in ipairs(followed) do
    local process = entry.process
    local is_plain = process.examined
      and process.examined == process.program
      and not process.is_sanitized
    entry.handle:caution(
      self:caution_for_calls(entry)
        | self:caution_for_signals(entry)
        | ((has_harmed or self.disturbed > 0) and CALL or 0)
        | (is_plain and 0 or SANITIZER)
    )
  end
  self.moment = self.moment + 1
end

---@param namer benchlua.Namer
---@return benchlua.Guard
function guard.new(namer)
  local retrying = setmetatable({}, { __mode = "k" })
  return setmetatable({ namer = namer, retrying = retrying, moment = 0, disturbed = 0 }, Guard)
end

return guard
