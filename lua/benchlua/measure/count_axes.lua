-- Finds the axes that count workers, if the user named none. They are those with whose value the
-- number of working threads grows.

local counts = require "benchlua.model.counts"
local point = require "benchlua.model.point"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local count_axes = {}

---Fewer samples of a run's threads do not tell how many of them work together.
local FEWEST_SAMPLES = 3

---Two values of an axis are compared only if one is at least this many times the other.
local STEP = 1.5

---Threads follow an axis if they grow as its value to a power in this range. A helper thread or a
---serial part keeps that from being 1.
local LEAST_POWER, MOST_POWER = 0.5, 1.6

---A count is at most this many times the threads that work. A larger value is a size or the like.
local MOST_PER_THREAD = 2

---This share of the lines along an axis must agree. A size that only caps the threads fails that.
local AGREEING_LINES = 0.8

---The threads that were at work together, on all nodes.
local function team_of(run)
  local total
  for name, team in pairs(run.status == "ok" and run.metrics or {}) do
    local collector = name:match "^(.*)%.team$"
    local is_threads = collector and ("/" .. collector):find "/threads$"
    local is_launcher = run.remote and collector == "threads"
    if is_threads and not is_launcher then
      local samples = run.metrics[collector .. ".samples"] or 0
      total = samples >= FEWEST_SAMPLES and (total or 0) + team or total
    end
  end
  return total
end

---@return {params: benchlua.Params, team: number}[] # for each point whose threads were seen
local function teams_of(runs)
  local by_point = tables.groups(runs, function(run) return point.key(run.params) end)
  return tables.map(by_point, function(own)
    local team = stats.median(tables.map(own, team_of)) or 0
    return team >= 1 and { params = own[1].params, team = team } or nil
  end)
end

---Judges only the first step, since further on a bottleneck may keep the threads from working.
---@return boolean? # nil if this line cannot tell
local function line_follows(line, name, cpus)
  table.sort(line, function(a, b) return a.params[name] < b.params[name] end)
  local first = line[1]
  local next_up = tables.find(
    line,
    function(it) return it.params[name] >= STEP * first.params[name] end
  )
  if not next_up then return nil end
  local power = math.log(next_up.team / first.team, next_up.params[name] / first.params[name])
  local is_plausible = first.params[name] <= MOST_PER_THREAD * first.team
  if is_plausible and power >= LEAST_POWER and power <= MOST_POWER then return true end
  if first.team < cpus then return false end -- a program may start no more threads than CPUs
end

---@return boolean? # nil if the runs cannot tell
local function follows(teams, name, cpus)
  local function line_of(each) return each.params[name] > 0 and point.key(each.params, name) end
  local verdicts = tables.map(
    tables.groups(teams, line_of),
    function(line) return line_follows(line, name, cpus) end
  )
  if #verdicts == 0 then return nil end
  return #tables.filter(verdicts, function(verdict) return verdict end)
    >= AGREEING_LINES * #verdicts
end

---Ranks multiply threads, unless the threads are seen to follow one and not the other.
local function is_partner(name, usual, verdicts)
  local function noun(axis) return counts.NOUNS[axis] or axis end
  local pair = tables.set { noun(name), noun(usual) }
  return pair["threads"] and pair["ranks"] and not (verdicts[usual] and verdicts[name] == false)
end

---@param results benchlua.Results
---@return string[]? counts # nil if the plan has them right
---@return ("followed"|"named")? # whether the threads follow them, or only their names tell
function count_axes.find(results)
  local plan, cpus = results.experiment.plan, #results.experiment.machine.cpus
  local usual, is_chosen = plan.scale, tables.set(plan.choose or {})
  if plan.tune or plan.counts or usual and not tables.has(counts.NAMES, usual) then return nil end
  if plan.server and usual then return nil end -- its workers and the client's do not multiply
  local possible = tables.map(
    plan.axes,
    function(axis) return counts.may_be_on(axis) and not is_chosen[axis.name] and axis.name or nil end
  )
  if not tables.find(possible, function(name) return name ~= usual end) then return nil end
  local teams, verdicts, found, is_seen = teams_of(results.runs), {}, { usual }, true
  for _, name in ipairs(possible) do
    verdicts[name] = follows(teams, name, cpus)
  end
  for _, name in ipairs(possible) do
    local is_followed = verdicts[name] and verdicts[usual or name] ~= false
    if name ~= usual and (is_followed or usual and is_partner(name, usual, verdicts)) then
      found[#found + 1], is_seen = name, is_seen and is_followed
    end
  end
  if found[#found] == usual then return nil end
  return found, is_seen and "followed" or "named"
end

return count_axes
