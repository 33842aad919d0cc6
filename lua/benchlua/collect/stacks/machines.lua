-- Follows stacks through the code of virtual machines. The unwinder stops where that begins, the
-- machine's own tables give its frames, and the unwinder goes on with their native caller.

local files = require "benchlua.base.files"
local jvm = require "benchlua.collect.stacks.jvm"
local memory = require "benchlua.collect.stacks.memory"
local node = require "benchlua.collect.stacks.node"
local text = require "benchlua.base.text"

local machines = {}

---@alias benchlua.Export fun(symbol: string): integer?

---@class benchlua.MachineKind
---@field files string[] patterns for the name of its executable or library
---@field mark string a symbol that only it exports
---@field versions string those that are read, in words
---@field starts_late boolean? its tables are not filled before it has generated code
---@field open fun(_: benchlua.Memory, _: benchlua.Export, _: benchlua.Namer): benchlua.Machine?

---@class benchlua.Machine
---@field follow fun(self, walk: benchlua.Walk, stop: benchlua.Stop): benchlua.Registers? the caller

---@type benchlua.MachineKind[]
local KINDS = { jvm, node }

---These match core/sampler/code/unwind.h.
local MOST_FRAMES, SITE_SIZE = 256, 4

---Code comes and goes, so what was read of a machine is forgotten after so many moments.
local FORGET_AFTER = 2000

local UNKNOWN_VERSION = "%s is shown with its native functions only, because benchlua reads the "
  .. "frames of %s"

---One stack, from the innermost frame outwards.
---@class benchlua.Walk
---@field sites string[] so far. The last is that of the stop, unless its code is generated.
---@field package [any] any
local Walk = {}
Walk.__index = Walk

---@param address integer
---@return integer? # what the stack held there at the moment of the sample
function Walk:word(address) return self.core:word(self.index, address) end

---The caller of a frame that has a record: the caller's frame pointer, and the return address.
---@param record integer?
---@return benchlua.Registers?
function Walk:above(record)
  if not record then return nil end
  local pc = self:word(record + 8)
  return pc and { pc = pc, sp = record + 16, fp = self:word(record) }
end

---The caller of an innermost function that has put nothing on the stack.
---@param stop benchlua.Stop
---@return benchlua.Registers?
function Walk:frameless(stop)
  local pc = stop.link or self:word(stop.sp)
  return pc and { pc = pc, sp = stop.link and stop.sp or stop.sp + 8, fp = stop.fp }
end

---@param caller benchlua.Registers?
function Walk:unwind(caller) return self.core:unwind(self.index, self.space, caller) end

---Each step must lead up the stack, so that no walk goes round in circles.
local function follow(machine, walk, trace)
  while true do
    local stop, sites = trace.stop, trace.sites
    table.insert(walk.sites, stop and sites:sub(1, -SITE_SIZE - 1) or sites)
    if not stop or #walk.sites > 2 * MOST_FRAMES then return trace.whole end
    table.insert(walk.sites, stop.is_generated and "" or sites:sub(-SITE_SIZE))
    local caller = machine:follow(walk, stop)
    if not caller or caller.sp < stop.sp + (stop.registers and 0 or 1) then return nil end
    trace = walk:unwind(caller)
  end
end

---@class benchlua.MachineReader : benchlua.Reader
---@field private [any] any
local Reader = {}
Reader.__index = Reader

---@private
function Reader:recognize(task, space, has_generated)
  local found = { memory = memory.of(task) }
  for _, path in ipairs(space:files()) do
    local _, name = files.split(path)
    local function export(symbol) return space:export(path, symbol) end
    for _, kind in ipairs(KINDS) do
      local mark = (has_generated or not kind.starts_late)
        and text.matches(kind.files, name)
        and export(kind.mark)
      if mark and found.memory:read(mark, 1) then
        found.machine = kind.open(found.memory, export, self.namer)
        if not found.memory:read(mark, 1) then return nil end -- it has ended meanwhile
        if found.machine then space:machine(path) end
        self.version_note = self.version_note
          or not found.machine and UNKNOWN_VERSION:format(name, kind.versions)
          or nil
        return found
      end
    end
  end
end

function Reader:begin_moment() self.moment = self.moment + 1 end

---@param entry table the sampler's entry for the thread
---@param snapshot table its `sites` and `whole` are completed
function Reader:read(entry, snapshot)
  local process, trace = entry.process, snapshot
  if not (snapshot.sites and snapshot.program) then return end
  local task = (self.threads[process.pid] or entry).handle -- the thread may have ended by now
  local known = process.machine or {}
  if known.program ~= snapshot.program or self.moment > known.since + FORGET_AFTER then
    known = {}
  end
  if not known.memory and known.files ~= snapshot.files then
    known = self:recognize(task, process.space, snapshot.generated) or {}
    process.machine, known.program, known.files = known, snapshot.program, snapshot.files
    known.since = self.moment
    trace = known.machine and self.core:unwind(snapshot.index, process.space) or trace
  end
  if not (known.machine and trace.stop) then return end
  known.memory.task, known.memory.moment = task, self.moment
  local walk = { core = self.core, index = snapshot.index, space = process.space, sites = {} }
  local is_whole = follow(known.machine, setmetatable(walk, Walk), trace)
  local sites = table.concat(walk.sites)
  snapshot.sites = sites:sub(1, MOST_FRAMES * SITE_SIZE)
  snapshot.whole = is_whole and snapshot.sites == sites
end

---@param core benchlua.CoreSampler
---@param namer benchlua.Namer
---@param threads table<integer, table> the sampler's entries, by their ids
---@return benchlua.MachineReader
function machines.reader(core, namer, threads)
  return setmetatable({ core = core, namer = namer, threads = threads, moment = 0 }, Reader)
end

return machines
