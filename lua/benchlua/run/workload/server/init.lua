-- The workload that has two sides: a server, and the command as its client. A run lasts as long as
-- the client, and the server is measured over the same time, in a scope of its own.

local core = require "benchlua.core"
local cpulist = require "benchlua.base.cpulist"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local interrupts = require "benchlua.base.interrupts"
local json = require "benchlua.base.json"
local running = require "benchlua.run.workload.server.running"
local sampler_process = require "benchlua.collect.sampler_process"
local setting = require "benchlua.run.workload.server.setting"
local span = require "benchlua.run.workload.span"
local started = require "benchlua.run.workload.server.started"
local tables = require "benchlua.base.tables"
local values = require "benchlua.base.values"
local wrap = require "benchlua.run.workload.wrap"

local server = { fields = { server = setting.check, ptrace = values.boolean } }

---@class benchlua.ServerHandle
---@field tree benchlua.Tree set by `bring_up`, as are `cpus` and `log`
---@field cpus integer[]
---@field started_with table? fields for its record
---@field log string? the path of its output
---@field bring_up fun(self, trial: benchlua.Attempt): boolean, string? as in benchlua.Workload
---@field ending fun(self, seconds: number?): string? how it has ended, if it does within `seconds`
---@field explain fun(self, when: string): string that ending, worded as a run's error
---@field close fun(self)

---A client may notice that the server has died this much sooner than benchlua does.
local DEATH_LAG = 0.1

local INCOMPLETE = "the server does not wait for its children, so the CPU time of those that ended "
  .. "is partly missing"

---@param plan benchlua.Plan
function server.check(plan)
  if not plan.server then return end
  local axes = fault.within("server", setting.check_points, plan)
  if not plan.server.process then
    plan.restart_axes = json.list(axes)
  elseif plan.is_batch then
    fault.about(
      "server",
      "a `pid` cannot be used in a job array, as the jobs run on other machines"
    )
  end
end

---@param plan benchlua.Plan
---@return table
function server.stored(plan) return { server = plan.server and setting.stored(plan.server) } end

---@param plan benchlua.Plan
---@param params benchlua.Params
---@return string? label
---@return string? text
function server.describe(plan, params)
  if plan.server then return "server", setting.describe(plan, params) end
end

local function share_within(cpus, others)
  local is_among = tables.set(others)
  return #tables.filter(cpus, function(cpu) return is_among[cpu] end) / #cpus
end

local function scope_of(handle, plan, usage)
  local function takes(collector)
    local is_for_it = collector.per_side ~= "running" or plan.server.process
    return collector.per_side and is_for_it and not collector.on_each_node
  end
  local run = { side = "server", cpus = handle.cpus, find = handle.tree:finder() }
  run.supervised = not plan.server.process
  run.ptrace = plan.server.process and (plan.ptrace or plan.server.ptrace)
  -- ptrace needs a process of its own, so that a killed benchlua cannot leave the server stopped.
  local relay = run.ptrace and sampler_process.start or nil
  return { name = "server", run = run, takes = takes, usage = usage, relay = relay }
end

local function record(handle, used)
  local kept = tables.merge(used, { cpus = cpulist.format(handle.cpus) }, handle.started_with)
  kept.started, kept.incomplete = nil, nil
  kept.started_in = handle.log and select(2, files.split((files.split(handle.log))))
  return kept
end

---@param plan benchlua.Plan
---@param inner benchlua.Workload
---@return benchlua.Workload
function server.new(plan, inner)
  if not plan.server then return inner end
  local workload = wrap(inner)
  local handle = (plan.server.process and running or started).new(plan)
  local client_cpus, spent, used

  function workload.bring_up(_, trial) return handle:bring_up(trial) end

  function workload.prepare(_, ...)
    local scopes = inner:prepare(...)
    scopes[1].run.side, client_cpus = "client", scopes[1].run.cpus
    spent, used = nil, nil
    local function usage() return used and { user = used.user, sys = used.sys } or {} end
    return tables.append(scopes, { scope_of(handle, plan, usage) })
  end

  function workload.start()
    spent = span.begin(handle.tree)
    inner:start()
  end

  -- Workers often end with their connections. One that is reaped during the first sample is counted
  -- by the second.
  local function end_span()
    spent:sample()
    spent:sample()
    used = spent:total()
  end

  function workload.stop()
    end_span()
    inner:stop()
  end

  function workload:wait(deadline)
    while not inner:wait(math.min(deadline or math.huge, spent.due)) do
      if handle:ending() then -- the client might wait for ever
        self:stop()
        return true
      end
      if core.now() >= spent.due then spent:sample() end
      if interrupts.signal() or core.now() >= (deadline or math.huge) then return false end
    end
    end_span()
    return true
  end

  function workload.usage()
    local beside = used and (used.user + used.sys) * share_within(handle.cpus, client_cpus)
    return tables.merge(inner:usage(), { beside = beside })
  end

  function workload.finish(_, run)
    inner:finish(run)
    run.server = record(handle, used)
    if used.incomplete then table.insert(run.warnings, INCOMPLETE) end
    if run.status == "interrupted" then return end
    if not handle:ending(run.status ~= "ok" and DEATH_LAG or nil) then return end
    interrupts.pause(DEATH_LAG) -- at a shutdown, benchlua's own signal is about to come
    run.status = interrupts.signal() and "interrupted" or "failed"
    run.error = interrupts.signal() and "interrupted" or handle:explain "during the run"
  end

  function workload.close()
    inner:close()
    handle:close()
  end

  return workload
end

return server
