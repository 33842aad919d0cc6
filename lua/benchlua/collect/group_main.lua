-- A collector thread: ticks its members until the host says that the run has ended.

local core = require "benchlua.core"
local member = require "benchlua.collect.member"
local owned = require "benchlua.base.owned"
local patience = require "benchlua.base.patience"
local transfer = require "benchlua.base.transfer"

local group_main = {}

---The run's folder may be open to the workload, which must not be able to redirect a write.
local function guard_folder(dir)
  local open, output = io.open, io.output
  local function is_inside(path)
    return type(path) == "string" and path:sub(1, #dir + 1) == dir .. "/"
  end
  rawset(io, "open", function(path, mode)
    if is_inside(path) then return core.open(path, ((mode or "r"):gsub("b$", ""))) end
    return open(path, mode)
  end)
  local function guarded(file) return is_inside(file) and assert(core.open(file, "w")) or file end
  rawset(io, "output", function(file) return output(guarded(file)) end)
end

local function forbid_exit()
  local function refuse() error("a collector cannot call os.exit", 2) end
  rawset(os, "exit", refuse)
  rawset(core, "exit", refuse)
end

local function next_due(members)
  local due
  for _, each in ipairs(members) do
    if each.due and each.due < (due or math.huge) then due = each.due end
  end
  return due
end

---@param link benchlua.Channel
---@param task {group: string, run: string, cpus: integer[]?}
function group_main.serve(link, task)
  if task.cpus then core.pin(task.cpus) end -- if they have gone offline, any CPU will do
  local run = transfer.unpack(task.run)
  guard_folder(run.dir)
  forbid_exit()
  patience.ask = function(seconds) link:send { patience = seconds } end
  run.pids = run.find and run.find(run)
  local _ <close> = owned.scope()
  local members = {}
  for index, entry in ipairs(transfer.unpack(task.group)) do
    members[index] = member.new(index, entry.name, entry.collector, run)
  end

  -- Each member is charged all the CPU time since the last charge, so wake-ups count too.
  local charged = core.thread_time()
  local function charge(each)
    local now = core.thread_time()
    each.cpu, charged = each.cpu + now - charged, now
  end
  local function all(step, argument)
    for _, each in ipairs(members) do
      each[step](each, argument)
      charge(each)
    end
  end

  all "start"
  link:send { started = true }
  collectgarbage("generational", 5) -- a sample's garbage dies young, and its memory is used again
  all("begin", core.now())
  link:send { polled = true }
  repeat
    local message = link:receive(next_due(members))
    if message == nil then return end
    if message then all("learn", message.facts) end
    local now = core.now()
    for _, each in ipairs(message and {} or members) do
      if each.due and each.due <= now then
        each:tick()
        charge(each)
      end
    end
  until message and message.ended
  all "last_poll"
  all "finish"
  local results = {}
  for _, each in ipairs(members) do
    results[each.name] = each:result()
  end
  link:send { results = results }
end

return group_main
