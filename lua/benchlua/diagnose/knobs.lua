-- Which of the runtimes' knobs could help a program, by what its runs show.

local account = require "benchlua.diagnose.account"
local cpulist = require "benchlua.base.cpulist"
local known = require "benchlua.model.knobs"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local weights = require "benchlua.diagnose.stacks.weights"

local knobs = {}

---A smaller share of the time is not worth the runs that a knob costs.
local WORTH_TUNING = 0.05

---@return table<benchlua.Stack, number> # the seconds for which it ran: 0 if it only waited
local function seconds_by_stack(profiles)
  local seconds = {}
  for _, profile in ipairs(profiles) do
    for moment in profile:moments() do
      for _, stack in pairs(moment.stacks) do
        tables.add(seconds, stack, stack.state == "running" and moment.seconds or 0)
      end
    end
  end
  return seconds
end

local function share_in(seconds, functions)
  local function is_listed(frame) return text.matches(functions, frame.name) end
  return weights.share(seconds, function(stack) return tables.find(stack.frames, is_listed) end)
end

local function libraries_in(seconds, mapped)
  local found = tables.set(mapped)
  for stack in pairs(seconds) do
    for _, frame in ipairs(stack.frames) do
      found[frame.library or "[unknown]"] = true
    end
  end
  return tables.keys(found)
end

local function working_processes(profile)
  local function process_of(thread) return thread.is_worker and thread.process end
  return #tables.groups(profile.threads, process_of)
end

local function is_pinned(run, cpus)
  local details, confined, all = (run.collectors.threads or {}).details or {}, 0, 0
  for _, group in ipairs(details.allowed or {}) do
    confined = confined + (#cpulist.parse(group.cpus) < cpus and group.cpu_time or 0)
    all = all + group.cpu_time
  end
  return confined > all / 2
end

---@param diagnosis benchlua.Diagnosis
---@param mapped string[]? libraries that it has, though its stacks may not show them
---@return benchlua.Program
function knobs.program(diagnosis, mapped)
  local runs, scope, sheet = diagnosis.measurement.ok_runs, diagnosis.scopes[1], diagnosis.sheet
  local function metric(name)
    return stats.mean(runs, function(run) return run.metrics["threads." .. name] end)
  end
  local profiles, seconds = scope.profiles, seconds_by_stack(scope.profiles or {})
  local cpus = sheet and math.floor(sheet.allowed) or #scope.machine.cpus
  -- The shares are of no use without stacks, which tell spinning from work, or under other load.
  local is_clear = sheet and profiles and diagnosis.account.outside < account.DISTURBED
  local program = {
    libraries = libraries_in(seconds, mapped or {}),
    shares = is_clear and diagnosis.account.shares or nil,
    share_in = profiles and function(functions) return share_in(seconds, functions) end,
    cpus = cpus,
    team = sheet and sheet.team or 1,
    threads = metric "count" or 1,
    processes = math.max(1, profiles and working_processes(profiles[1]) or metric "processes" or 1),
    system = sheet and sheet.used > 0 and sheet.threads.system / sheet.used or 0,
    faults = sheet and sheet.faults or 0,
    peak = math.max(metric "tree_rss" or 0, stats.median_of(runs, "max_rss") or 0),
    is_pinned = is_pinned(runs[1], cpus),
    is_crowded = sheet ~= nil and sheet.is_crowded,
  }
  program.has_own_heap = tables.find(
    known.ALL,
    function(knob) return knob.runtime.has_own_heap and known.is_in(knob, program.libraries) end
  ) ~= nil
  return program --[[@as benchlua.Program]]
end

local function is_usable(knob, program)
  return known.is_in(knob, program.libraries) and (not knob.needs or knob.needs(program))
end

local function is_promising(knob, program)
  if not program.shares then return true end
  local function is_notable(cause) return (program.shares[cause] or 0) >= WORTH_TUNING end
  return tables.find(knob.helps, is_notable)
    or knob.functions and program.share_in(knob.functions) >= WORTH_TUNING
end

---@param program benchlua.Program
---@return benchlua.Knob[] # no two with one name
function knobs.promising(program)
  local is_taken = {}
  return tables.filter(known.ALL, function(knob)
    if is_taken[knob.name] then return false end
    is_taken[knob.name] = is_usable(knob, program) and is_promising(knob, program)
    return is_taken[knob.name]
  end)
end

---@param diagnosis benchlua.Diagnosis
---@param cause string
---@return benchlua.Knob? # one of the program's that helps against it
function knobs.against(diagnosis, cause)
  local helpful = tables.filter(known.ALL, function(knob) return tables.has(knob.helps, cause) end)
  local program = helpful[1] and knobs.program(diagnosis)
  return tables.find(helpful, function(knob) return is_usable(knob, program) end)
end

return knobs
