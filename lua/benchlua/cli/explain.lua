-- `benchlua explain DIR`: the extra runs, afterwards. Like `resume`, it runs the script again.

local builds = require "benchlua.run.builds"
local experiment = require "benchlua.app.experiment"
local explain = require "benchlua.app.explain"
local fault = require "benchlua.base.fault"
local folder = require "benchlua.store.folder"
local hooks = require "benchlua.run.hooks"
local nodes = require "benchlua.run.slurm.nodes"
local point = require "benchlua.model.point"
local publish = require "benchlua.app.publish"
local reader = require "benchlua.store.reader"
local resume = require "benchlua.cli.resume"
local staging = require "benchlua.app.staging"
local tables = require "benchlua.base.tables"
local wanted = require "benchlua.diagnose.wanted"

local command = {
  summary = "Name the cause and the line that hold a measured program back.",
  about = "It makes a few more runs that sample the stacks, so it runs the folder's script again. "
    .. "Compile with -g to get lines. The folder's report.html then has a flame graph. After "
    .. "your fix, `benchlua ab` or `benchlua compare` confirms the gain.",
  examples = { "benchlua explain results/latest", "benchlua explain trial threads=8 load=0" },
}

---@param parser table
function command.define(parser)
  resume.define_shared(parser)
  parser
    :argument("point", "Explain this count, or only these conditions.")
    :argname("AXIS=VALUE")
    :args "*"
end

---So many points are named in a message.
local MOST_LISTED = 12

local function values_of(words, results)
  local values, axes = {}, results.experiment.plan.axes
  local names = tables.map(axes, function(axis) return axis.name end)
  for _, word in ipairs(words) do
    local name, value = word:match "^([^=]+)=(.*)$"
    if not name then fault.raise("%s is not of the form AXIS=VALUE", fault.show(word)) end
    local axis = tables.find(axes, function(each) return each.name == name end)
      or fault.raise("%s: there is no such axis%s", word, fault.suggest(name, names))
    local function is_spelled_so(each) return point.spelling(each, axis) == value end
    values[name] = point.text(tables.find(axis.values, is_spelled_so) or value)
  end
  if wanted.targets(results, values)[1] then return values end
  local function label(run) return run.status == "ok" and point.label(run.params, axes) or nil end
  local measured = tables.unique(tables.map(results.runs, label))
  if not measured[1] or not words[1] then
    fault.raise "no run gave a result, so there is nothing to explain"
  end
  local some = table.concat(tables.first(measured, MOST_LISTED), "; ")
  fault.raise("%s was not measured. The folder has %s", table.concat(words, " "), some)
end

---@param options table
---@return integer status
function command.run(options)
  options.dir = staging.recover(options.dir)
  local stored = reader.open(options.dir)
  if stored.experiment.watched then -- a watch cannot be run again, so it is only shown
    if options.point[1] then
      fault.raise("%s was recorded by `benchlua watch`, so it has no axes", options.dir)
    end
    publish.show(stored, {})
    return stored.runs[1] and stored.runs[1].collectors.stacks and 0 or 1
  end
  local values = values_of(options.point, stored)
  local function action(plan, visit)
    local _ <close> = folder.lock(visit.dir)
    local results = reader.open(visit.dir)
    local before = #results.extra
    experiment.compare_machine(results, nodes.own_name())
    local function extra_runs() explain.run(plan, results, { values = values }) end
    hooks.around_all(plan, visit.dir, extra_runs)
    local _ <close> = results.state.ended and builds.clearing(plan)
    local _ <close> = folder.lock_summaries(visit.dir)
    publish.all(results, { has_run = true })
    return #results.extra > before and results.extra[#results.extra].status == "ok" and 0 or 1
  end
  -- The folder's copy of the script is used, since the original may have changed.
  return resume.enter(options, { action = action, source = reader.script(stored) })
end

return command
