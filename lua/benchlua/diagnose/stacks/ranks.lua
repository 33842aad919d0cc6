-- Each MPI rank's useful time and its time by call, and the POP project's two efficiencies.

local json = require "benchlua.base.json"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local ranks = {}

---@class benchlua.RankTimes
---@field load_balance number the mean useful time over the largest
---@field communication_efficiency number the largest useful time, as a share of the run
---@field ranks {rank: integer, useful: number, mpi: number, calls: table<string, number>}[]

---The rank of each process that calls MPI. Where the launcher tells none, they are counted from 0.
local function numbers_of(profile)
  local numbers = {}
  local function process_of(thread) return thread.in_mpi and thread.process end
  for index, threads in ipairs((tables.groups(profile.threads, process_of))) do
    numbers[threads[1].process] = threads[1].rank or index - 1
  end
  return numbers
end

---For each process, its seconds between MPI_Init and MPI_Finalize, and those in each call. It is
---in a call if one of its threads is, and none works.
local function times_of(profile)
  local phases = {}
  for moment in profile:moments() do
    local doing = {}
    for id, stack in pairs(moment.stacks) do
      local thread = profile.threads[id]
      local now = thread.in_mpi and (doing[thread.process] or {})
      if now then
        doing[thread.process], now[stack.kind] = now, stack
      end
    end
    for process, now in pairs(doing) do
      local phase = phases[process] or { seconds = 0, calls = {} }
      if now.startup and now.startup.ends then
        phase.finalized = true
      elseif now.startup then
        phase = { seconds = 0, calls = {} } -- what came before MPI_Init does not count
      elseif not phase.finalized then
        phase.seconds = phase.seconds + moment.seconds
        local call = not now.work and now.mpi and now.mpi.waits_in
        if call then tables.add(phase.calls, call, moment.seconds) end
      end
      phases[process] = phase
    end
  end
  return phases
end

local function add_profile(totals, profile)
  local numbers = numbers_of(profile)
  for process, phase in pairs(times_of(profile)) do
    local total = totals[numbers[process]] or { seconds = 0, calls = {} }
    totals[numbers[process]], total.seconds = total, total.seconds + phase.seconds
    for call, seconds in pairs(phase.calls) do
      tables.add(total.calls, call, seconds)
    end
  end
end

---@param profiles benchlua.Profile[]
---@return benchlua.RankTimes? # nil unless the program uses MPI
function ranks.of(profiles)
  local totals, list, largest = {}, json.list {}, 0
  for _, profile in ipairs(profiles) do
    add_profile(totals, profile)
  end
  for number, total in pairs(totals) do
    local rank = { rank = number, mpi = 0, calls = {} }
    for _, call in ipairs(tables.keys(total.calls)) do
      rank.calls[call] = total.calls[call] / total.seconds
      rank.mpi = rank.mpi + rank.calls[call]
    end
    rank.useful = math.max(0, 1 - rank.mpi)
    if total.seconds > 0 then
      list[#list + 1], largest = rank, math.max(largest, rank.useful)
    end
  end
  if largest == 0 then return nil end
  table.sort(list, function(a, b) return a.rank < b.rank end)
  local mean = stats.mean(list, function(rank) return rank.useful end)
  return { load_balance = mean / largest, communication_efficiency = largest, ranks = list }
end

---Nodes are not sampled at the same instants, so between them POP's metrics divide the time in MPI.
---@param tally benchlua.Tally gets new shares of `imbalance` and `communication`
---@param mpi benchlua.RankTimes
function ranks.redivide(tally, mpi)
  local uneven, talking = tally.charges.imbalance, tally.charges.communication
  local in_mpi = 1 - mpi.load_balance * mpi.communication_efficiency
  if not (uneven and talking) or in_mpi <= 0 then return end
  for _, key in ipairs { "spinning", "idle" } do
    local both = uneven[key] + talking[key]
    talking[key] = both * (1 - mpi.communication_efficiency) / in_mpi
    uneven[key] = both - talking[key]
  end
end

return ranks
