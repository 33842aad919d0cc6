-- The `why` of a point with a server. No count of CPUs is there to divide, since two programs share
-- the run. The account is of the server's workers instead, and the places are the limiting side's.

local causes = require "benchlua.diagnose.causes"
local details = require "benchlua.diagnose.why.details"
local extra = require "benchlua.diagnose.why.extra"
local format = require "benchlua.base.format"
local json = require "benchlua.base.json"
local places = require "benchlua.diagnose.why.places"
local sentences = require "benchlua.diagnose.why.sentences"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local server_why = {}

local SCALES_WELL, SHOWN, LISTED, MOST_PLACES = 0.85, 0.02, 0.01, 10

---The states of a worker: the account's name for each, and its label if that is not the cause's.
local STATES = {
  { state = "running", cause = "work" },
  { state = "socket", cause = "idle" },
  {
    state = "queued",
    cause = "oversubscribed",
    label = "wait for a CPU",
    meaning = "Workers have a request, and wait for a CPU to run on.",
  },
  { state = "lock", cause = "lock" },
  { state = "disk", cause = "disk" },
  { state = "timer", cause = "waiting", label = "sleep", meaning = "Workers wait for a timer." },
  { state = "other", cause = "other" },
}

---Limits that make threads wait for a CPU.
local QUEUEING = tables.set { "competition", "neighbor", "throttled" }

---The state in which each kind of limit shows. For the rest, it is `running`.
local SHOWS_IN = { lock = "lock", disk = "disk", memory = "disk", waiting = "timer" }

---Limits for which no code is to blame.
local PLACELESS = tables.set { "connections", "unknown" }

---A thread that is runnable in one of these calls has only just been woken, and awaits a CPU.
-- stylua: ignore
local WAKING = tables.set {
  "epoll_wait", "epoll_pwait", "epoll_pwait2", "poll", "ppoll", "select", "pselect6", "futex",
}

---A thread is active if it was seen at work this often, as a share of the most active one.
local ACTIVE = 0.1

---A function with this share of the work under it is only the main loop.
local MAIN_LOOP = 0.9

local add = tables.add

---For each thread, the moments at which it ran or had moved on; and the most that any has.
local function activity_of(profile)
  local counts, last, most = {}, {}, 0
  for moment in profile:moments() do
    for id, stack in pairs(moment.stacks) do
      add(counts, id, (stack.state == "running" or stack ~= (last[id] or stack)) and 1 or 0)
      last[id], most = stack, math.max(most, counts[id])
    end
  end
  return counts, most
end

---The seconds of each stack of the active threads, and the functions in which only idle ones wait.
local function weigh(profiles)
  local costs, idle, idle_in = {}, {}, {}
  for _, profile in ipairs(profiles) do
    local counts, most = activity_of(profile)
    for moment in profile:moments() do
      for id, stack in pairs(moment.stacks) do
        add(counts[id] >= ACTIVE * most and costs or idle, stack, moment.seconds)
      end
    end
  end
  for stack in pairs(idle) do
    for _, frame in ipairs(not costs[stack] and stack.frames or {}) do
      idle_in[frame.label] = true
    end
  end
  return costs, idle_in
end

local function only(costs, keep)
  local kept = {}
  for stack, cost in pairs(costs) do
    kept[stack] = keep(stack) and cost or nil
  end
  return kept
end

---A stack does not tell what an event loop waits for, so only the most common wait is named: the
---collector has found that it is the limit. A function in which idle threads wait too says nothing.
local function places_of(profiles, state)
  local costs, idle_in = weigh(profiles)
  if state == "running" then
    local work = only(
      costs,
      function(stack) return stack.state == "running" and not WAKING[stack.call or ""] end
    )
    local list = places.scaled(places.gathered(work), 1)
    return list[1] and list[1].share < MAIN_LOOP and list or places.of(work)
  end
  local waits = only(
    costs,
    function(stack) return stack.state ~= "running" and (stack.kind == "disk") == (state == "disk") end
  )
  local list = places.of(waits, function(frame) return idle_in[frame.label] end)
  return state == "disk" and list or { list[1] }
end

local function state_of(limit, time)
  local is_asleep = limit.kind == "workers" and time.timer > time.running
  return is_asleep and "timer" or SHOWS_IN[limit.kind] or "running"
end

---A wait for a socket with a timer due is sleep where that is the side's limit.
local function time_of(side, limit)
  local time = side.worker_time and tables.merge(side.worker_time)
  if not time then return nil end
  add(time, limit.kind == "waiting" and limit.side == side.name and "timer" or "socket", time.due)
  return time
end

local function account_of(time, limit)
  local shares, rows, by_state = { work = 0, other = time and 0 or 1 }, {}, {}
  for _, each in ipairs(time and STATES or {}) do
    local share = time[each.state]
    local cause = each.state == "queued" and QUEUEING[limit.kind] and limit.kind or each.cause
    if share >= SHOWN or cause == "work" then
      by_state[each.state] = {
        cause = cause,
        label = each.label or causes[cause].label,
        meaning = each.meaning,
        share = share,
      }
      rows[#rows + 1] = by_state[each.state]
    end
    add(shares, by_state[each.state] and cause or "other", share)
  end
  return shares, json.list(rows), by_state
end

local function headline(measurement, curve, plan)
  local result, baseline = measurement.point, curve.measured[1]
  local because = result.bottleneck.because or "the evidence does not tell which side is the limit"
  if not result.efficiency or baseline == measurement then
    local name = curve.measurements[2] and measurement.name
    return text.sentence(name and ("With %s, %s"):format(name, because) or because)
  end
  if result.efficiency >= SCALES_WELL then
    return ("It scales well to %s, at %s efficiency. There %s."):format(
      measurement.name,
      format.percent(math.min(1, result.efficiency)),
      because
    ),
      "none"
  end
  return ("%s: %s."):format(
    sentences.question({ measurement = measurement, baseline = baseline }, curve, plan),
    because
  )
end

local function clause(state, place, share)
  if state == "running" then
    return ("%s of it in %s"):format(format.percent(place.share / share), details.place(place))
  end
  local caller = not details.is_nameless(place) and place.caller
  return ("in %s%s"):format(details.place(place), caller and ", called from " .. caller or "")
end

local function stacks_of(measurement, run, sides)
  return tables.map(
    sides,
    function(side)
      return {
        count = measurement.count,
        params = measurement.params,
        run = run.run,
        side = side.name,
      }
    end
  )
end

---@param measurement benchlua.Measurement its point has `sides`
---@param curve benchlua.Curve
---@param results benchlua.Results
---@return benchlua.Why
function server_why.why(measurement, curve, results)
  local limit, server, client =
    assert(measurement.point.bottleneck), table.unpack(measurement.point.sides)
  local runs = extra.runs(results, measurement.point.params)
  local sampled = extra.select(runs, "stacks", measurement.point.params)
  local side = limit.side == "client" and client or server
  local profiles, problem = extra.profiles(results, sampled, side.name)
  local shares, rows, by_state = account_of(time_of(server, limit), limit)

  local time, list = time_of(side, limit) or { running = 1, timer = 0 }, {}
  local state = state_of(limit, time)
  if profiles and not PLACELESS[limit.kind] and (time[state] or 0) > 0 then
    list = places.scaled(places_of(profiles, state), time[state])
  end
  local evidence = text.sentence(limit.evidence)
  local where = list[1] and clause(state, list[1], time[state])
  if where and side == server and by_state[state] then
    by_state[state].detail = where
  elseif where then
    local doing = state == "running" and "'s work has" or " waits"
    evidence = ("%s The %s%s %s."):format(evidence, side.name, doing, where)
  end

  local sentence, none = headline(measurement, curve, curve.plan)
  local shown =
    by_state[limit.side == "client" and "socket" or QUEUEING[limit.kind] and "queued" or state]
  local large = tables.filter(list, function(place) return place.share >= LISTED end)
  return {
    count = measurement.count,
    params = measurement.params,
    side = limit.side,
    cause = none or limit.kind,
    share = shown and shown.share or 0,
    text = sentence,
    evidence = evidence,
    advice = limit.advice,
    account = shares,
    rows = rows,
    where = json.list(tables.first(large, MOST_PLACES)),
    missing = extra.trouble(runs, problem) or not profiles and extra.NO_STACKS or nil,
    stacks = profiles and stacks_of(
      measurement,
      sampled[1],
      side == server and { client, server } or { server, client }
    ),
  }
end

return server_why
