-- Each MPI rank's useful time and its time by call, and the POP project's two efficiencies.

local json = require "benchlua.base.json"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local ranks = {}

---@class benchlua.RankTimes
---@field load_balance number the mean useful time over the largest
---@field communication_efficiency number the largest useful time, as a share of the run
---@field ranks {rank: integer, useful: number, mpi: number, calls: table<string, number>}[]

---Between MPI_Init and MPI_Finalize, a rank is in MPI if one of its threads is and none works.
local function follow(profile, totals)
  local phases, numbers = {}, {}
  for _, thread in ipairs(profile.threads) do
    if thread.in_mpi and not numbers[thread.process] then
      numbers[thread.process], numbers[#numbers + 1] = thread.rank or #numbers, true
    end
  end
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
        phase = { seconds = 0, calls = {} } -- what came before does not count
      elseif not phase.finalized then
        phase.seconds = phase.seconds + moment.seconds
        local call = not now.work and now.mpi and now.mpi.waits_in
        if call then phase.calls[call] = (phase.calls[call] or 0) + moment.seconds end
      end
      phases[process] = phase
    end
  end
  for process, phase in pairs(phases) do
    local total = totals[numbers[process]] or { seconds = 0, calls = {} }
    totals[numbers[process]], total.seconds = total, total.seconds + phase.seconds
    for call, seconds in pairs(phase.calls) do
      total.calls[call] = (total.calls[call] or 0) + seconds
    end
  end
end

---@param profiles benchlua.Profile[]
---@return benchlua.RankTimes? # nil unless the program uses MPI
function ranks.of(profiles)
  local totals, list, largest = {}, json.list {}, 0
  for _, profile in ipairs(profiles) do
    follow(profile, totals)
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
