-- One extra run of an explanation: with its stacks sampled, plain, or beside a load.

local burner = require "benchlua.host.load.burner"
local collectors = require "benchlua.plan.collectors"
local interrupts = require "benchlua.base.interrupts"
local runner = require "benchlua.run.runner"
local screen = require "benchlua.base.screen"
local tables = require "benchlua.base.tables"

local extra = {}

---In a run under these seconds, the threads collector's usual interval would give too few samples.
local SHORT_RUN = 0.5

---An extra run is not timed, so this many samples are taken quickly, even if that slows the
---program.
local QUICK_MOMENTS = 300

---Seconds for a load to start.
local SETTLE = 0.05

---The collectors of a sampled run. The default ones are included, as the timed runs may have had
---none.
---@param trial {wall: number, is_remote: any, interval: number?}
---@param without_stacks boolean?
---@return benchlua.CollectorGroup[]
function extra.samplers(trial, without_stacks)
  local interval = trial.wall < SHORT_RUN and math.max(0.01, trial.wall / 6) or nil
  local threads = collectors.configure("threads", { list_queued = true, interval = interval })
  local pace = { quick = QUICK_MOMENTS, interval = trial.interval }
  local stacks = not without_stacks and collectors.configure("stacks", pace)
  local listed = { "system", threads, stacks or nil }
  local function on_each_node(collector) return collectors.on_each_node(collector) end
  return collectors.by_thread(trial.is_remote and tables.map(listed, on_each_node) or listed)
end

local function run_alone(plan, trial)
  -- A run with `progress` takes its stacks in its later window.
  local is_sampled = trial.purpose == "stacks" and not plan.progress
  local groups = is_sampled and extra.samplers(trial) or {}
  local changes = { collectors = groups, cpus = trial.cpus, show_output = false }
  local own <close> = runner.new(tables.merge(plan, changes))
  return own:run(trial)
end

---@param plan benchlua.Plan
---@param trial benchlua.Attempt|benchlua.ExtraTrial
---@return benchlua.Run
function extra.run(plan, trial)
  if not trial.beside then return run_alone(plan, trial) end
  local kind = trial.purpose --[[@as "cpu"|"memory"]]
  local ok, load = pcall(burner.start, { percent = 100, kind = kind, cpus = trial.beside })
  if not ok then
    local run = runner.not_started(trial.params)
    run.error = ("no control run beside a %s load: %s"):format(kind, load)
    screen.warn(run.error)
    return run
  end
  local _ <close> = load
  interrupts.pause(SETTLE)
  return run_alone(plan, trial)
end

return extra
