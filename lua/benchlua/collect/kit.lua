-- Helpers for collectors, the built-in ones and users' alike. Each is a field of `bench`.

local core = require "benchlua.core"
local files = require "benchlua.base.files"
local lfs = require "lfs"
local tables = require "benchlua.base.tables"

local kit = {}

kit.scan, kit.reread, kit.realpath, kit.read = core.scan, core.reread, core.realpath, files.read
kit.page_size, kit.ticks_per_second = core.page_size, core.ticks_per_second
kit.thread_time, kit.counter, kit.count = core.thread_time, core.counter, core.count
kit.mean = require("benchlua.base.stats").mean
kit.file_name = require("benchlua.base.text").file_name
kit.meter = require("benchlua.load.meter").open
kit.budget = require("benchlua.collect.budget").new
kit.ledger = require "benchlua.collect.ledger"
kit.proc = {
  cgroup = require "benchlua.proc.cgroup",
  devices = require "benchlua.proc.devices",
  kernel = require "benchlua.proc.kernel",
  stat = require "benchlua.proc.stat",
  task = require "benchlua.proc.task",
}

---The ids of a process's threads; none if it is gone.
---@param pid integer
---@return integer[]
function kit.tids(pid)
  local path, ids = "/proc/" .. pid .. "/task", {}
  local listed, next_name, folder = pcall(lfs.dir, path)
  if not listed then return lfs.attributes(path) and error(next_name, 0) or ids end
  for name in next_name, folder do
    ids[#ids + 1] = math.tointeger(name)
  end
  return ids
end

---ENOMEM, ENFILE and EMFILE, which say nothing about the file.
local SHORTAGES = tables.set { 12, 23, 24 }

---Opens a file to read. Raises when descriptors have run out, lest that pass for a missing file.
---@param path string
---@return file*? file
---@return string? problem why it is absent, or may not be read
function kit.open(path)
  local file, problem, errno = io.open(path, "rb")
  if SHORTAGES[errno or 0] then error(problem .. " (see ulimit -n)", 0) end
  return file, problem
end

---Samples the stacks of other processes' threads. See docs/stacks.md.
---@param options benchlua.SamplerOptions?
---@return benchlua.Sampler
function kit.sampler(options) return require("benchlua.collect.stacks.sampler").new(options) end

---Looks at threads: their times, and what they wait for.
---@param root integer? `self.run.pid`
---@return benchlua.Inspector
function kit.inspector(root) return require("benchlua.collect.inspector").new(kit, root) end

---Tells whom the working threads of a server or its client wait for. See docs/causes.md.
---@param read fun(path: string): string
---@return benchlua.SideWaits
function kit.side_waits(read) return require("benchlua.collect.side_waits").new(read) end

---Writes a sampler's moments to STEM.jsonl and STEM.folded.
---@param sampler benchlua.Sampler
---@param stem string
---@return benchlua.LiveProfile
function kit.profile(sampler, stem)
  return require("benchlua.collect.stacks.profile").new(sampler, stem)
end

---Declares a collector's `columns` and `units` at once.
---@param groups string[][] each a unit, and then the columns that have it
---@return string[] columns
---@return table<string, string> units
function kit.columns(groups)
  local columns, units = {}, {}
  for _, group in ipairs(groups) do
    for index = 2, #group do
      columns[#columns + 1], units[group[index]] = group[index], group[1]
    end
  end
  return columns, units
end

---The workload's processes on this machine, parents first.
---@param run table a collector's `self.run`
---@return integer[]
function kit.workload(run)
  if run.pids then return run.pids() end
  local pids = core.pids(run.pid)
  table.remove(pids, 1)
  return pids
end

---Keeps a file open, which makes reading it again and again much cheaper.
---@param path string
---@return (fun(): string)? read gives the file's present text
---@return string? problem
function kit.watch(path)
  local file, problem = kit.open(path)
  if not file then return nil, problem end
  local readable, failure = core.reread(file)
  if not readable then
    file:close()
    return nil, ("%s: %s"):format(path, failure)
  end
  return function() return assert(core.reread(file)) end
end

---Keeps readings, so as to compare each with one that is old enough.
---@param span number the least seconds between the two
---@return fun(reading: any, now: number): any, number # the earlier reading or nil, and its age
function kit.window(span)
  local oldest ---@type table
  local newest ---@type table?
  return function(reading, now)
    local entry = { reading = reading, time = now, next = false }
    if newest then newest.next = entry end
    oldest, newest = oldest or entry, entry
    while oldest.next and oldest.next ~= entry and now - oldest.next.time >= span do
      local passed = oldest --[[@as table]]
      oldest = passed.next --[[@as table]]
      passed.next = false -- or a dead entry would keep all later ones alive
    end
    local age = now - oldest.time
    return age > 0 and age >= span and oldest.reading or nil, age
  end
end

---@class benchlua.Rates
---@field private earlier function
---@field private wraps table<string, integer>
---@field private first table<string, number>?
---@field private last table<string, number>
---@field private began number
---@field private ended number
local Rates = {}
Rates.__index = Rates

local function increases(before, after, wraps, seconds)
  local rates = {}
  for key, value in next, after do
    local increase = before[key] and value - before[key]
    if increase and increase < 0 then
      -- A counter that fell has wrapped if it was near its limit; else it was reset.
      local limit = wraps[key]
      increase = limit and -increase > limit // 2 and increase + limit
    end
    rates[key] = increase and increase / seconds or nil
  end
  return rates
end

---@param counters table<string, number>
---@param now number? when they were read
---@return table<string, any> # their increases a second; none at first, nor for one that fell
function Rates:update(counters, now)
  now = now or core.now()
  if not self.first then
    self.first, self.began = counters, now
  end
  self.last, self.ended = counters, now
  local before, seconds = self.earlier(counters, now)
  return before and increases(before, counters, self.wraps, seconds) or {}
end

---@return table<string, number> increases from the first update to the last
---@return number seconds between them
function Rates:total()
  if not self.first then return {}, 0 end
  return increases(self.first, self.last, self.wraps, 1), self.ended - self.began
end

---Turns counters into rates, by the time that really passed.
---`span` is the least time to take a rate over, for coarse counters; `wraps` gives their limits.
---@param options {span: number?, wraps: table<string, integer>?}?
---@return benchlua.Rates
function kit.rates(options)
  options = options or {}
  local self = { earlier = kit.window(options.span or 0), wraps = options.wraps or {} }
  return setmetatable(self, Rates)
end

---@class benchlua.RatesById
---@field private options table?
---@field private ids string[]
---@field private rates table<string, benchlua.Rates>
---@field private time number?
local RatesById = {}
RatesById.__index = RatesById

function RatesById:add(id, counters)
  local rates, zeros = kit.rates(self.options), {}
  for key in pairs(counters) do
    zeros[key] = 0
  end
  if self.time then rates:update(zeros, self.time) end
  self.ids[#self.ids + 1], self.rates[id] = id, rates
  table.sort(self.ids)
end

---@param members table<string, table<string, number>> id -> counters; a new id counts from zero
---@return table[] # a row of rates for each, with its `id`
function RatesById:update(members)
  local rows, now = {}, core.now()
  for id, counters in next, members do
    if not self.rates[id] then self:add(id, counters) end
  end
  self.time = now
  for index = 1, #self.ids do
    local id = self.ids[index]
    if members[id] then
      rows[#rows + 1] = self.rates[id]:update(members[id], now)
      rows[#rows].id = id
    end
  end
  return rows
end

---@return table<string, number> increases summed over the members
---@return table<string, benchlua.Rates> members
function RatesById:total()
  local sums = {}
  for _, rates in pairs(self.rates) do
    for key, increase in pairs((rates:total())) do
      sums[key] = (sums[key] or 0) + increase
    end
  end
  return sums, self.rates
end

---Like `rates`, for several series at once: disks, interfaces.
---@param options {span: number?, wraps: table<string, integer>?}?
---@return benchlua.RatesById
function kit.rates_by_id(options)
  return setmetatable({ options = options, ids = {}, rates = {} }, RatesById)
end

---A `getinfo` and `pace` method that keeps long runs small: 100 ms, doubled every 1,000 polls.
---Where the run asks to be `gentle`, it also doubles after the first few.
---@param collector table?
---@param polls integer?
---@return number interval
function kit.easing(collector, polls)
  local is_gentle = collector and collector.run and collector.run.gentle and (polls or 0) > 4
  return math.min(10, (is_gentle and 0.2 or 0.1) * 2 ^ ((polls or 0) // 1000))
end

return kit
