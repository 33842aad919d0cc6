-- Processes that run already, and their descendants. It only reads /proc, and sends no signal.
-- A process is known by its pid and the time of its birth, so a reused pid is another process.

local core = require "benchlua.core"
local cpulist = require "benchlua.base.cpulist"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local kit = require "benchlua.collect.kit"
local tables = require "benchlua.base.tables"
local task = require "benchlua.host.proc.task"
local text = require "benchlua.base.text"

local attached = {}

---@class benchlua.Attached
---@field pid integer
---@field born integer ticks since boot
---@field name string
---@field command string its program, with no arguments

---Gives an empty text if the process has gone.
local function read(pid, name)
  local file <close> = kit.open(("/proc/%d/%s"):format(pid, name))
  return file and file:read "a" or ""
end

---@param process {pid: integer, born: integer?} without `born`, whichever process has the pid
---@return benchlua.ProcessStat? # nil once it has been reaped
function attached.stat(process)
  local stat = task.process(read(process.pid, "stat"))
  return stat and stat.born == (process.born or stat.born) and stat or nil
end

---@param process benchlua.Attached
---@return boolean
function attached.is_alive(process)
  local stat = attached.stat(process)
  return stat ~= nil and not stat.has_ended
end

local function check_owner(label, status)
  local real, effective = core.scan(status, "Uid")
  if core.uid == 0 or real == core.uid or effective == core.uid then return end
  local owner = core.user(real)
  local name = owner and owner.name or "user " .. real
  fault.raise("process %s belongs to %s: run benchlua as that user", label, name)
end

---The program without its arguments, which may hold secrets. Servers often rewrite their title into
---one word that includes the arguments, and then the process's name is used.
local function program_of(pid, name)
  local word = read(pid, "cmdline"):match "^[^\0]*"
  return text.line(word:find "^%S+$" and text.shell_word(word) or name:match "^%S*")
end

---Raises unless `pid` is a living process that this user may follow.
---@param pid any
---@return benchlua.Attached
function attached.process(pid)
  if math.type(pid) ~= "integer" or pid < 1 then
    fault.raise("expected a process id, got %s", fault.show(pid))
  end
  local stat, status = attached.stat { pid = pid }, read(pid, "status")
  if not stat or status == "" then
    local hides = (files.read "/proc/self/mounts" or ""):find " /proc proc %S*hidepid=[^0o]"
    local hint = hides and ", or hidepid hides it as another user's" or ""
    return fault.raise("there is no process %d%s", pid, hint)
  end
  local label = ("%d (%s)"):format(pid, text.line(stat.name))
  -- The first line is the process's name, which could look like any other field.
  status = status:match "\n.*"
  local leader = core.scan(status, "Tgid")
  if leader ~= pid then fault.raise("%s is a thread: its process is %d", label, leader) end
  if pid == core.pid then fault.raise("process %d is benchlua itself", pid) end
  if stat.in_kernel then fault.raise("%s is a thread of the kernel, not a program", label) end
  if stat.has_ended then fault.raise("process %s has ended", label) end
  check_owner(label, status)
  local name = text.line(stat.name)
  return { pid = pid, born = stat.born, name = name, command = program_of(pid, name) }
end

---@class benchlua.Tree
---@field roots benchlua.Attached[]
---@field supervised boolean? the roots are supervisors, whose own usage is not the workload's
---@field private host integer benchlua's pid, kept because collectors may run in another process
---@field private known {pid: integer, born: integer}[] the members at the last look
local Tree = {}
Tree.__index = Tree

---Leaves benchlua out, because it may be a descendant of the shell that it watches.
local function descendants(pid, host)
  local pids = core.pids(pid)
  if not tables.set(pids)[host] then return pids end
  local ours = tables.set(core.pids(host))
  return tables.filter(pids, function(each) return not ours[each] end)
end

---The roots, their descendants, and the orphans that were once seen among those.
---@return {pid: integer, born: integer}[] # parents first
function Tree:members()
  local members, reached, earlier = {}, {}, {}
  for _, member in ipairs(self.known) do
    earlier[member.pid] = member
  end
  for _, top in ipairs(self.known) do
    local is_due = not reached[top.pid] and attached.stat(top)
    for _, pid in ipairs(is_due and descendants(top.pid, self.host) or {}) do
      if not reached[pid] then
        local stat = earlier[pid] or attached.stat { pid = pid }
        members[#members + 1], reached[pid] = stat and { pid = pid, born = stat.born }, true
      end
    end
  end
  self.known = members
  return members
end

---@param pid integer
---@return boolean
function Tree:is_supervisor(pid)
  local function is_it(root) return root.pid == pid end
  return self.supervised == true and tables.find(self.roots, is_it) ~= nil
end

---@return integer[] # the workload's processes, parents first
function Tree:pids()
  return tables.map(
    self:members(),
    function(member) return not self:is_supervisor(member.pid) and member.pid or nil end
  )
end

---@return integer[] # the CPUs that any of its threads may use
function Tree:cpus()
  local lists, online = {}, files.read "/sys/devices/system/cpu/online"
  for _, pid in ipairs(self:pids()) do
    for _, tid in ipairs(kit.tids(pid)) do
      local list = task.allowed(read(pid, "task/" .. tid .. "/status"), online)
      if list then lists[list] = true end
    end
  end
  return next(lists) and cpulist.parse(table.concat(tables.keys(lists), ",")) or core.cpus()
end

---@return function # the `find` of a scope, which is copied to each collector's thread
function Tree:finder()
  local roots, options = self.roots, tables.merge(self)
  return function()
    local tree = attached.tree(roots, options)
    return function() return tree:pids() end
  end
end

---@param roots benchlua.Attached[]
---@param options {supervised: boolean?, [any]: any}?
---@return benchlua.Tree
function attached.tree(roots, options)
  return setmetatable(
    tables.merge({ roots = roots, known = roots, host = core.pid }, options),
    Tree
  )
end

return attached
