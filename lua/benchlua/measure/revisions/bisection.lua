-- Where a bisection stands. Each commit has a chance of being the first that is worse. Each pair
-- moves those chances. None is ever ruled out, so later pairs correct an unlucky one. The chances
-- only choose the runs: a commit is named by the sequential test, on fresh pairs with its parents.

local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local bisection = {}

---A commit with this chance gets its fresh pairs, and a range holds this much of the chance.
local LIKELY, RANGE = 0.9, 0.99

---One pair makes a commit at most so many times as likely.
local MOST_ODDS = 8

---Other load can give a pair any shift. This density of such pairs is added to the bell's.
local STRAYS = 0.5

---The size of the step is known only to within this share of it.
local STEP_DOUBT = 0.25

---A commit that is built already is tried again, if it divides the chances nearly as evenly.
local NEARLY_AS_EVEN = 0.2

---The least loss that is looked for, even with a limit of 0.
local LEAST_MARGIN = 0.005

---@class benchlua.Bisection
---@field shown benchlua.Match[] those that the answer shows: the two ends, or the fresh pairs
---@field due benchlua.Match[] of which those that are not clear get more pairs
---@field is_searching boolean? the one that is due gets a pair, however clear it is
---@field lead benchlua.PairedTest? of the two ends, at the point that is clearly worse by most
---@field suspects string[]? ids, once that is so
---@field is_confirmed boolean? by fresh pairs

local function walk(parents_of, from, is_known)
  local found, waiting = {}, { from }
  while waiting[1] do
    local id = table.remove(waiting)
    if parents_of[id] and not (found[id] or is_known[id]) then
      found[id] = true
      tables.append(waiting, parents_of[id])
    end
  end
  return found
end

---The commits to search. `contents` gives one with its ancestors, and `brings` has those of them
---that its first parent lacks.
local history_of = tables.memo(function(revisions)
  local history = { ids = {}, parents = {}, brings = {} }
  for _, commit in ipairs(revisions.commits) do
    history.ids[#history.ids + 1] = commit.parents and commit.id
    history.parents[commit.id] = commit.parents
  end
  history.contents = tables.memo(function(id) return walk(history.parents, id, {}) end)
  for _, id in ipairs(history.ids) do
    local first, second = table.unpack(history.parents[id])
    history.brings[id] = second
        and tables.keys(walk(history.parents, id, walk(history.parents, first, {})))
      or { id }
  end
  return history
end)

local function bell(gap, width)
  return math.exp(-(gap / width) ^ 2 / 2) / width / math.sqrt(2 * math.pi)
end

---The step may be all of the loss between the two ends, or only the first of several.
---@param ends benchlua.PairedTest
---@return fun(test: benchlua.PairedTest): number # the logarithm of the odds that it has a step
local function weigher(ends, margin)
  local gaps = tables.map(ends.shifts, function(it) return math.abs(it - ends.shift) end)
  local noise, steps = math.max(margin / 2, assert(stats.median(gaps))), { ends.shift }
  while steps[#steps] / 2 >= margin do
    steps[#steps + 1] = steps[#steps] / 2
  end
  return function(test)
    local sum = 0
    for index, shift in ipairs(test.shifts) do
      local width = noise + test.unevenness[index]
      local function density(step) return bell(shift - step, math.max(width, STEP_DOUBT * step)) end
      local with = (density(ends.shift) + stats.mean(steps, density)) / 2
      local odds = (with + STRAYS) / (density(0) + STRAYS)
      sum = sum + math.log(math.max(1 / MOST_ODDS, math.min(odds, MOST_ODDS)))
    end
    return sum
  end
end

local function chances_of(history, all, weigh)
  local chances, top, sum = {}, -math.huge, 0
  for _, match in ipairs(all) do
    local odds, before = weigh(match.test), history.contents(match.old)
    for id in pairs(history.contents(match.new)) do
      if not before[id] then tables.add(chances, id, odds) end
    end
  end
  for _, id in ipairs(history.ids) do
    top = math.max(top, chances[id] or 0)
  end
  for _, id in ipairs(history.ids) do
    chances[id] = math.exp((chances[id] or 0) - top)
    sum = sum + chances[id]
  end
  return function(ids)
    local part = 0
    for _, id in ipairs(ids) do
      part = part + (chances[id] or 0)
    end
    return part / sum
  end
end

---The commit that is as likely to be worse as not.
local function middle_of(history, chance, is_built, is_broken)
  local worse, best, least = {}, nil, math.huge
  for _, id in ipairs(history.ids) do
    worse[id] = (worse[history.parents[id][1]] or 0) + chance(history.brings[id])
    local evenness = math.min(worse[id], 1 - worse[id])
    local cost = -evenness * (is_built[id] and 1 or 1 - NEARLY_AS_EVEN)
    if cost < least and not is_broken[id] then
      best, least = id, cost
    end
  end
  return best
end

---The commits that no run can tell from `id`: the first usable one that has it, and the broken ones
---between that and its usable ancestors.
---@return string[] group with the usable one first
---@return string[] ancestors
local function group_of(history, id, is_broken, good)
  local has_it, usable = { [id] = true }, nil
  for _, each in ipairs(history.ids) do
    has_it[each] = has_it[each]
      or tables.find(history.parents[each], function(it) return has_it[it] end)
    usable = usable or has_it[each] and not is_broken[each] and each
  end
  local group, ancestors, is_seen = { usable }, {}, {}
  for _, member in ipairs(group) do
    local parents = history.parents[member] or {}
    for _, parent in ipairs(parents[1] and parents or { good }) do
      if not is_seen[parent] then table.insert(is_broken[parent] and group or ancestors, parent) end
      is_seen[parent] = true
    end
  end
  return group, ancestors
end

---@return string[] # the likeliest first
local function likeliest(history, chance)
  local ids, own, range, sum = tables.merge(history.ids), {}, {}, 0
  for _, id in ipairs(ids) do
    own[id] = chance { id }
  end
  table.sort(ids, function(a, b) return own[a] > own[b] or own[a] == own[b] and a < b end)
  while sum < RANGE do
    range[#range + 1] = ids[#range + 1]
    sum = sum + own[range[#range]]
  end
  return range
end

---@param matches benchlua.Matches
---@return benchlua.Bisection
function bisection.of(matches)
  local own, lead = assert(matches.plan.revisions), nil
  local loss = math.max(own.limit or matches.plan.precision, LEAST_MARGIN)
  local function is_worse(test, least) return test:is_above(0) and test.shift > test:shift_of(least) end
  local ends = matches:between(own.old, own.new, "baseline")
  for _, match in ipairs(ends) do
    local leads = is_worse(match.test, loss) and (not lead or match.test.shift > lead.test.shift)
    if leads and not match.has_failed then lead = match end
  end
  if not lead then return { shown = ends, due = ends } end

  local history, is_built, is_broken = history_of(own), {}, tables.merge(matches.is_broken)
  is_broken[own.old], is_broken[own.new] = nil, nil
  local evidence = tables.filter(matches.all, function(match)
    is_built[match.new] = is_built[match.new] or match.news[1]
    return match.stage ~= "baseline"
      and match == matches:at(match.old, match.new, match.stage, lead.params)
  end)
  local chance = chances_of(history, evidence, weigher(lead.test, lead.test:shift_of(loss)))
  local found =
    { shown = ends, lead = lead.test, is_searching = true, suspects = likeliest(history, chance) }
  local group, ancestors = group_of(history, found.suspects[1], is_broken, own.old)
  if chance(group) < LIKELY then
    local middle = assert(middle_of(history, chance, is_built, is_broken))
    found.due = { matches:at(own.old, middle, "search", lead.params) }
    return found
  end
  -- A merge that is no worse than one of its parents has only brought in what that one had.
  for _, ancestor in ipairs(ancestors) do
    local match = matches:at(ancestor, group[1], "confirm", lead.params)
    if not is_worse(match.test, loss / 2) then
      found.due = { not match.test:is_below(match.test:shift_of(loss / 2)) and match or nil }
      return found
    end
  end
  local fresh = matches:between(ancestors[1], group[1], "confirm")
  local others = tables.filter(
    fresh,
    function(it) return it ~= matches:at(it.old, it.new, it.stage, lead.params) end
  )
  return { shown = fresh, due = others, lead = lead.test, suspects = group, is_confirmed = true }
end

return bisection
