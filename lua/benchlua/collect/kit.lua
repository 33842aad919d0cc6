-- Helpers for collectors, the built-in ones and users' alike. Each is a field of `bench`.

local core = require "benchlua.core"
local files = require "benchlua.base.files"
local procfs = require "benchlua.host.proc.procfs"
local rates = require "benchlua.collect.rates"

local kit = {}

kit.scan, kit.reread, kit.realpath, kit.read = core.scan, core.reread, core.realpath, files.read
kit.open, kit.tids = procfs.open, procfs.tids
kit.page_size, kit.ticks_per_second = core.page_size, core.ticks_per_second
kit.thread_time, kit.counter, kit.count = core.thread_time, core.counter, core.count
kit.mean = require("benchlua.base.stats").mean
kit.file_name = require("benchlua.base.text").file_name
kit.meter = require("benchlua.host.load.meter").open
kit.budget = require("benchlua.collect.budget").new
kit.window, kit.rates, kit.rates_by_id = rates.window, rates.new, rates.by_id
kit.ledger = require "benchlua.collect.ledger"
kit.proc = {
  cgroup = require "benchlua.host.proc.cgroup",
  devices = require "benchlua.host.proc.devices",
  kernel = require "benchlua.host.proc.kernel",
  stat = require "benchlua.host.proc.stat",
  task = require "benchlua.host.proc.task",
}

---Samples the stacks of other processes' threads.
---@param options benchlua.SamplerOptions?
---@return benchlua.Sampler
function kit.sampler(options) return require("benchlua.collect.stacks.sampler").new(options) end

---Looks at threads: their times, and what they wait for.
---@param root integer? `self.run.pid`
---@return benchlua.Inspector
function kit.inspector(root) return require("benchlua.collect.inspector").new(root) end

---Tells whom the working threads of a server or its client wait for.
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

---Serves as `getinfo` and `pace`, and keeps long runs small. The interval is 100 ms, and doubles
---every 1,000 polls. In a `gentle` run it also doubles after the first few.
---@param collector table?
---@param polls integer?
---@return number interval
function kit.easing(collector, polls)
  local is_gentle = collector and collector.run and collector.run.gentle and (polls or 0) > 4
  return math.min(10, (is_gentle and 0.2 or 0.1) * 2 ^ ((polls or 0) // 1000))
end

return kit
