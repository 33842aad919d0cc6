-- Samples programs for the specs of the sampler, and reads the files of the stacks collector.

local bench = require "benchlua"
local core = require "benchlua.core"
local json = require "benchlua.base.json"
local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"

local stacks = {}

stacks.SOURCE = sandbox.root .. "/tests/workloads/stacked.c"

-- Those that this machine allows.
stacks.SOURCES = core.sampler_obstacle "perf" and { "ptrace" } or { "perf", "ptrace" }

-- Goes before a shell command, and denies it perf events.
stacks.WITHOUT_PERF = ("%q fail perf "):format(sandbox.workload "refusing")

function stacks.compile(box, flags, name)
  local command = "cc -D_GNU_SOURCE -pthread %s %q -o %q -ldl"
  sandbox.exits(0, box:sh(command:format(flags, stacks.SOURCE, name or "stacked")))
end

-- A shell command that runs one of `stacked` until the collector has had a good look at it.
function stacks.awhile(command)
  local steps =
    "rm -f ready; %s & until [ -e ready ]; do sleep 0.01; done; seen stacks 20 $!; kill $!; wait"
  return steps:format(command)
end

function stacks.moment(sampler, pids, delay)
  sampler:follow(pids)
  sampler:order(bench.now() + (delay or 0))
  bench.sleep(delay or 0)
  local moment
  repeat
    bench.sleep(0.0001)
    moment = sampler:take()
  until moment
  return moment
end

-- How often a thread has blocked or been stopped.
function stacks.waits(tid)
  return bench.scan(bench.read("/proc/" .. tid .. "/status"), "voluntary_ctxt_switches")
end

-- "main;middle;leaf", outermost first.
function stacks.path(frames)
  local names = {}
  for _, frame in ipairs(frames) do
    table.insert(names, 1, frame.name or "?")
  end
  return table.concat(names, ";")
end

local Watch = {}
Watch.__index = Watch

-- Samples until a stack fits: `wanted` is a pattern for its path, or a function. Returns a copy of
-- that stack, with `frames`, `path` and `thread`. All the paths so far are in `self.seen`.
function Watch:await(wanted)
  local deadline = bench.now() + sandbox.PATIENCE
  while bench.now() < deadline do
    local moment = stacks.moment(self.sampler, bench.pids(self.process.pid))
    for index, stack in ipairs(moment.stacks) do
      local found = stack and tables.merge(stack, { thread = moment.threads[index] })
      if found then
        found.frames = self.sampler:frames(stack)
        found.path = stacks.path(found.frames)
        self.seen[found.path] = true
        if type(wanted) == "string" and found.path:find(wanted) then return found end
        if type(wanted) == "function" and wanted(found) then return found end
      end
    end
    bench.sleep(0.001)
  end
  error(("no such stack among:\n%s"):format(table.concat(tables.keys(self.seen), "\n")), 2)
end

function Watch:__close()
  self.sampler:close()
  self.process:stop()
end

function stacks.watch(box, command, source)
  local process = bench.spawn { command = command, cwd = box.dir, stdout = box:path "stdout" }
  return setmetatable(
    { process = process, sampler = bench.sampler { perf = source ~= "ptrace" }, seen = {} },
    Watch
  )
end

-- Checks that all is defined before it is used, and returns the lines by their kind.
function stacks.read(source)
  local read = { frame = {}, stack = {}, thread = {}, t = {} }
  for line in source:gmatch "[^\n]+" do
    assert(not read.started, "a line after the last")
    local entry = assert(json.decode(line))
    for _, kind in ipairs { "frame", "stack", "thread" } do
      if entry[kind] then assert(entry[kind] == #read[kind] + 1, line) end
      if entry[kind] then read[kind][entry[kind]] = entry end
    end
    for index, id in ipairs(entry.frames or {}) do
      entry.frames[index] = assert(read.frame[id], line)
    end
    for index, id in ipairs(entry.changes or {}) do
      assert(index % 2 == 1 and read.thread[id] or index % 2 == 0 and id <= #read.stack, line)
    end
    if entry.t then assert(entry.t > (read.t[#read.t] or { t = 0 }).t, line) end
    read.t[#read.t + 1], read.started = entry.t and entry, entry.started
  end
  assert(read.started, "no last line")
  return read
end

return stacks
