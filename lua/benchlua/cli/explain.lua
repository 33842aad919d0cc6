-- `benchlua explain DIR`: the extra runs, afterwards. Like `resume`, it runs the script again.

local explain = require "benchlua.app.explain"
local fault = require "benchlua.base.fault"
local folder = require "benchlua.store.folder"
local interrupts = require "benchlua.base.interrupts"
local machine = require "benchlua.host.proc.machine"
local machines = require "benchlua.model.machine"
local nodes = require "benchlua.run.slurm.nodes"
local point = require "benchlua.model.point"
local publish = require "benchlua.app.publish"
local reader = require "benchlua.store.reader"
local resume = require "benchlua.cli.resume"
local screen = require "benchlua.base.screen"
local staging = require "benchlua.app.staging"
local sweep = require "benchlua.run.sweep"
local tables = require "benchlua.base.tables"
local targets = require "benchlua.diagnose.why.targets"

local command = {
  summary = "Run a folder's script again, to say why it stops scaling.",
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

local function wanted_of(words, results)
  local wanted, axes = {}, results.experiment.plan.axes
  local names = tables.map(axes, function(axis) return axis.name end)
  for _, word in ipairs(words) do
    local name, value = word:match "^([^=]+)=(.*)$"
    if not name then fault.raise("%s is not of the form AXIS=VALUE", fault.show(word)) end
    if not tables.set(names)[name] then
      fault.raise("%s: there is no such axis%s", word, fault.suggest(name, names))
    end
    local axis = tables.find(axes, function(each) return each.name == name end) or {}
    local function is_spelled_so(each) return point.spelling(each, axis) == value end
    wanted[name] = point.text(tables.find(axis.values, is_spelled_so) or value)
  end
  if targets.of(results, wanted)[1] then return wanted end
  local measured = tables.keys(
    tables.set(
      tables.map(
        results.runs,
        function(run) return run.status == "ok" and point.label(run.params, axes) or nil end
      )
    )
  )
  if not measured[1] or not words[1] then
    fault.raise "no run gave a result, so there is nothing to explain"
  end
  local some = table.concat(measured, "; ", 1, math.min(#measured, 12))
  fault.raise("%s was not measured. The folder has %s", table.concat(words, " "), some)
end

---@param options table
---@return integer status
function command.run(options)
  options.dir = staging.recover(options.dir)
  local stored = reader.open(options.dir)
  if stored.experiment.watched then -- there is nothing to run, and its stacks are there or lost
    if options.point[1] then
      fault.raise("%s was recorded by `benchlua watch`, so it has no axes", options.dir)
    end
    publish.show(stored, {})
    return stored.extra[1] and 0 or 1
  end
  local wanted = wanted_of(options.point, stored)
  local function instead_of_resume(plan, _, root)
    local _ <close> = folder.lock(root)
    local results = reader.open(root)
    local before = #results.extra
    local present = machine.describe(nodes.own_name())
    for _, warning in ipairs(machines.warnings(results.experiment.machine, present)) do
      screen.warn(warning)
    end
    sweep.between_hooks(plan, root, function() explain.run(plan, results, { wanted = wanted }) end)
    publish.all(results, {})
    local last = results.extra[#results.extra]
    return (#results.extra == before or last.status ~= "ok") and not interrupts.signal() and 1 or 0
  end
  -- The copy is the script that was measured, whatever has become of its file.
  return resume.enter(
    options,
    { instead_of_resume = instead_of_resume, source = reader.script(stored) }
  )
end

return command
