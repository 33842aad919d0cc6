-- Observes a later window of a run, after its rate has been measured. The window has its own
-- collectors, so the explanation covers the steady state and not the program's set-up.

local attached = require "benchlua.run.workload.attached"
local core = require "benchlua.core"
local extra = require "benchlua.run.extra"
local fault = require "benchlua.base.fault"
local runner = require "benchlua.run.runner"
local schedule = require "benchlua.run.progress.schedule"
local session = require "benchlua.collect.session"
local span = require "benchlua.run.workload.span"
local tables = require "benchlua.base.tables"

local later = {}

---Sampling may slow the program, so the window also waits until its work is done. It may end this
---share of a period early, because waiting for all of it could include another pause.
local SLACK = 0.05

local USED = { "wall", "user", "sys", "minor_faults", "major_faults" }

local function groups_for(follower, tree)
  local plan, trial = follower.plan, follower.trial
  local has_stacks = trial.purpose == "stacks" or not trial.purpose and plan.samples_windows
  local function has_threads(group)
    return tables.find(group, function(member) return member.name == "threads" end)
  end
  if not (has_stacks or tables.find(plan.collectors, has_threads)) then return {} end
  local names = tables.map(
    tree:pids(),
    function(pid) return (attached.stat { pid = pid } or {}).name end
  )
  local is_remote = tables.find(
    follower.scopes,
    function(it) return it.has_work and it.has_work(names) end
  )
  return extra.samplers({ wall = schedule.LATER, is_remote = is_remote }, not has_stacks)
end

---@return fun(): boolean # whether the window has covered its whole periods or steps
local function ending(follower, began)
  local found, marks = follower.found, follower.counter
  local cycles, cycle = schedule.later(marks, follower.rules, found.period)
  local more = found.period and (cycles - SLACK) * cycle * found.rate or 0
  local work = marks.works[#marks.works] + more
  return function()
    return core.now() >= began + cycles * cycle and marks.works[#marks.works] >= work
  end
end

---@param follower benchlua.Follower of a run whose rate has been measured
---@param on_look function
---@return benchlua.WindowRecord? # nil if the run did not last that long
function later.observe(follower, on_look)
  local is_there, root = pcall(attached.process, follower.scopes[1].run.pid)
  if not is_there then return nil end
  local tree, dir = attached.tree({ root }, { supervised = true }), follower.trial.dir .. "/window"
  local scopes = tables.merge(follower.scopes)
  local own = tables.merge(scopes[1].run, { find = tree:finder(), supervised = true })
  scopes[1] = tables.merge(scopes[1], { run = own })
  fault.check(core.mkdir(dir))
  local about = tables.merge(follower.about, { dir = dir, run_dir = follower.trial.dir })
  local collectors <close> = session.start(groups_for(follower, tree), scopes, about, {})
  follower:look()
  local used = span.begin(tree)
  local is_over, is_whole = ending(follower, core.now()), false
  local function step()
    if core.now() >= used.due then used:sample() end
    is_whole = is_over()
    return is_whole
  end
  local part = {
    wait = function(_, deadline) return follower:follow(deadline, step) end,
    usage = function() return { started = used:total().started } end,
    stop = function() end,
  }
  collectors:follow(part --[[@as benchlua.Workload]], on_look)
  used:sample()
  local total = used:total()
  local record = { from = total.started - follower.started, metrics = {}, collectors = {} }
  for _, key in ipairs(USED) do
    record[key] = total[key]
  end
  local usage = { started = total.started, wall = total.wall, user = total.user, sys = total.sys }
  runner.keep_results(record, dir, collectors:finish(usage), {})
  return is_whole and record or nil
end

return later
