-- `benchlua watch`: one span of processes that run already, as a results folder with one run.

local attached = require "benchlua.run.workload.attached"
local collectors = require "benchlua.plan.collectors"
local core = require "benchlua.core"
local executor = require "benchlua.run.executor"
local experiment = require "benchlua.app.experiment"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local folder = require "benchlua.store.folder"
local journal = require "benchlua.store.journal"
local json = require "benchlua.base.json"
local lfs = require "lfs"
local loop = require "benchlua.app.loop"
local origin = require "benchlua.store.origin"
local planning = require "benchlua.plan"
local publish = require "benchlua.app.publish"
local reader = require "benchlua.store.reader"
local strategy = require "benchlua.strategy"
local watched = require "benchlua.run.workload.watched"

local watch = {}

---@class benchlua.WatchOrder
---@field processes benchlua.Attached[]
---@field seconds number?
---@field stacks boolean
---@field ptrace boolean?
---@field out string?
---@field words string[] the command line
---@field host string?

---A watch has no script and no command, so its plan is made from stand-ins for both.
local function plan_of(order, tree)
  local threads = collectors.configure("threads", { list_queued = order.stacks })
  local fields = {
    name = order.processes[1].name,
    runs = 1,
    collectors = { "system", threads, order.stacks and "stacks" or nil },
  }
  local cwd = fault.check(core.realpath ".")
  local script = { name = "watch", path = "", hash = "", args = order.words, cwd = cwd, index = 1 }
  local kinds = { watched.kind(tree, order.seconds, order.ptrace) }
  return planning.make(fields, script, { kinds = kinds })
end

---The CPUs and the quota that count are those of the processes, and not benchlua's own.
local function describe(plan, tree, host)
  local described = experiment.describe(plan, host)
  described.plan.command, described.watched = tree.roots[1].command, json.list(tree.roots)
  described.machine.cpus, described.machine.quota = json.list(tree:cpus()), nil
  return described
end

local function measure(plan, root, described)
  local log <close> = journal.open(root, root, plan, {})
  local here <close> = executor.new(plan, log)
  return loop.run(strategy.rounds(described, {}), here)[1]
end

---The one run has the stacks too. The link lets users find them where other folders keep theirs.
local function link_stacks(root, run)
  files.make_folders(root .. "/explain/runs")
  lfs.link("../../" .. run.dir, root .. "/explain/" .. run.dir, true) -- a failure does no harm
end

---@param order benchlua.WatchOrder
---@return boolean # whether anything was watched before an interrupt came
function watch.run(order)
  local tree = attached.tree(order.processes)
  local plan = plan_of(order, tree)
  local root, described = origin.make_folder(plan, order.out), describe(plan, tree, order.host)
  local _ <close> = folder.lock(root)
  folder.check_unused(root) -- again, now that no other writer can come between
  folder.write_json(root, "experiment.json", described, true)
  local run = measure(plan, root, described)
  if not run or run.status ~= "ok" then return false end
  if run.collectors.stacks then link_stacks(root, run) end
  folder.write_json(root, "state.json", { ended = "runs", runs = 1 })
  local _ <close> = folder.lock_summaries(root)
  publish.all(reader.open(root), { seen_live = true, has_run = true })
  return true
end

return watch
