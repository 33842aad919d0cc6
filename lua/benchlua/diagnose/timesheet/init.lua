-- A timesheet: how the threads of one scope spent one window of a point's runs. /proc gives its
-- totals, and stacks subdivide them.

local peers = require "benchlua.diagnose.timesheet.peers"
local ranks = require "benchlua.diagnose.stacks.ranks"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"
local tally = require "benchlua.diagnose.stacks.tally"
local totals = require "benchlua.diagnose.timesheet.totals"
local waits = require "benchlua.model.waits"
local weights = require "benchlua.diagnose.stacks.weights"

local timesheet = {}

---Fewer samples of a run's threads do not tell what they wait for.
timesheet.FEWEST_SAMPLES = 3

---A run of this many seconds has fewer samples only if it has thousands of threads. One sample is
---then enough, if there are stacks.
local LONG_ENOUGH = 0.5

---The runs are read again in up to this many batches, whose spread gives the intervals.
local BATCHES = 5

---Threads crowd each other if their queue is this share of their CPUs, and those are this full. A
---shorter queue is only the delay of waking up.
local CROWDED, OCCUPIED = 0.15, 0.75

---Threads are a team if they run together for this share of the time.
local TOGETHER = 0.05

local SLEEPS = tables.set(waits.sleep.calls)

---A scope, and the evidence of one point on it.
---@class benchlua.Observed : benchlua.RecordedScope
---@field runs benchlua.Run[] for the totals
---@field profiles benchlua.Profile[]?
---@field asked number? the count
---@field machine benchlua.Machine

---The part of a sampled run that counts, in seconds since its start.
---@alias benchlua.Window fun(profile: benchlua.Profile): number, number

---@class benchlua.Timesheet : benchlua.Totals
---@field scope benchlua.Observed
---@field count number the threads that should have work
---@field reach number the CPUs that they can have
---@field queued_behind {others: number, own: number} the queued threads, by who holds their CPU
---@field is_crowded boolean its own threads keep each other from the CPUs
---@field crowding number 1 if so, and from 0 to 1 for pinned threads that do so at times
---@field covers number the window's share of a run
---@field profiles benchlua.Profile[]? within the window
---@field tally benchlua.Tally? what those say of who waited for whom
---@field mpi benchlua.RankTimes?
---@field batches benchlua.Timesheet[] the same for parts of the runs, if there are several
---@field nodes benchlua.Timesheet[]? the totals of each

local function divide_queue(sheet)
  local queued = math.max(0, sheet.threads.queued - sheet.throttled)
  sheet.reach = math.min(sheet.allowed, sheet.cpus and #sheet.cpus or math.huge)
  -- Other tasks are in the way only for as long as its threads want those CPUs too.
  local others = math.min(queued, sheet.others * math.min(1, (sheet.used + queued) / sheet.reach))
  sheet.queued_behind = { others = others, own = queued - others }
  local has_queue = sheet.queued_behind.own >= CROWDED * sheet.reach
  local fullness = math.min(1, (sheet.used + sheet.others) / (OCCUPIED * sheet.reach))
  sheet.is_crowded = has_queue and fullness == 1
  -- Pinned threads may crowd their CPUs in one phase, and leave them idle in another.
  sheet.crowding = has_queue and (sheet.is_crowded or sheet.reach < sheet.allowed) and fullness or 0
end

local function from_proc(scope)
  local function of_node(node)
    return from_proc(tables.merge(node, { runs = scope.runs, machine = scope.machine }))
  end
  local nodes = scope.nodes and tables.map(scope.nodes, of_node)
  local sheet
  if nodes then
    sheet = nodes[1] and totals.join(nodes)
  else
    sheet = (scope.peer and peers.totals or totals.of)(scope, scope.runs, scope.machine)
  end
  if not sheet then return nil end
  ---@cast sheet benchlua.Timesheet
  sheet.scope, sheet.nodes, sheet.covers, sheet.batches = scope, nodes, 1, {}
  sheet.count = sheet.workers
    or not scope.peer and scope.asked
    or math.min(sheet.team, sheet.allowed)
  divide_queue(sheet)
  return sheet
end

---/proc knows only whole runs, so in a window the stacks tell how many threads ran.
local function narrow_to_window(sheet)
  local seen = sheet.tally
  local calling = seen.spinning_in_kernel
    + weights.total(seen.work, function(it) return it.call end)
  sheet.used = math.min(seen.running / seen.seconds, sheet.allowed)
  local system = calling / seen.seconds
  sheet.threads = tables.merge(sheet.threads, { work = sheet.used - system, system = system })
end

---ptrace catches a thread only once its short sleep is over, so a loop of those seems to spin.
local function book_sleeps_as_idle(seen)
  local function has_slept(stack) return stack.state == "running" and SLEEPS[stack.call] end
  for _, cause in ipairs(tables.keys(seen.charges)) do
    local charge = seen.charges[cause]
    local asleep = math.min(weights.total(charge.waits, has_slept), charge.spinning)
    charge.spinning, charge.idle = charge.spinning - asleep, charge.idle + asleep
    seen.running, seen.spinning_in_kernel = seen.running - asleep, seen.spinning_in_kernel - asleep
  end
end

---/proc's samples are too far apart to see threads that work together only in short phases.
local function team_of(profiles)
  local sizes = {}
  for _, profile in ipairs(profiles) do
    for moment in profile:moments() do
      local size = 0
      for id, stack in pairs(moment.stacks) do
        size = size + (stack.state == "running" and profile.threads[id].is_worker and 1 or 0)
      end
      sizes[#sizes + 1] = size
    end
  end
  return math.floor(stats.quantile(stats.sorted(sizes), 1 - TOGETHER))
end

local function from_stacks(scope, count, window)
  local whole = assert(scope.profiles)
  local found = { profiles = whole, covers = 1 }
  if window then
    local function seconds(profile) return profile.seconds end
    found.profiles = tables.map(whole, function(it) return it:within(window(it)) end)
    found.covers = stats.mean(found.profiles, seconds) / stats.mean(whole, seconds)
  end
  -- A stack does not tell a wait for the peer from any other, so the states from /proc are kept.
  if scope.peer then return found end
  found.tally, found.mpi = tally.of(found.profiles, count), ranks.of(whole)
  if whole[1].by_ptrace then book_sleeps_as_idle(found.tally) end
  if found.mpi and scope.nodes and scope.nodes[2] then ranks.redivide(found.tally, found.mpi) end
  return found
end

local function batches_of(runs)
  local batches = {}
  for index, run in ipairs(runs[2] and runs or {}) do
    local number = (index - 1) % BATCHES + 1
    batches[number] = tables.append(batches[number] or {}, { run })
  end
  return batches
end

---@param scope benchlua.Observed
---@param window benchlua.Window? by default the whole of each run; it needs profiles
---@return benchlua.Timesheet? # nil if its threads were not sampled enough
---@return benchlua.Totals? # what little there is then
function timesheet.of(scope, window)
  local whole = from_proc(scope)
  if not whole then return nil end
  local fewest = scope.profiles and whole.seconds >= LONG_ENOUGH and 1 or timesheet.FEWEST_SAMPLES
  if whole.samples < fewest then return nil, whole end
  if scope.profiles and not (scope.asked or scope.peer) then
    whole.count = math.max(whole.count, math.min(team_of(scope.profiles), whole.allowed))
  end
  local sampled = scope.profiles and from_stacks(scope, whole.count, window) or {}
  local function complete(of_proc)
    local sheet = tables.merge(of_proc, sampled, { count = of_proc.workers or whole.count })
    sheet.seconds = sheet.seconds * sheet.covers
    if window and sheet.tally and sheet.tally.seconds > 0 then narrow_to_window(sheet) end
    return sheet
  end
  local sheet = complete(whole)
  sheet.batches = tables.map(batches_of(scope.runs), function(runs)
    local part = from_proc(tables.merge(scope, { runs = runs }))
    return part and complete(part)
  end)
  return sheet
end

return timesheet
