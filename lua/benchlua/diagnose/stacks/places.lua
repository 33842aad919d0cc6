-- Turns stacks with their costs into places in the program's code that a person can open.

local tables = require "benchlua.base.tables"
local weights = require "benchlua.diagnose.stacks.weights"

local places = {}

---@class benchlua.Place
---@field name string
---@field variant integer? tells functions with one name apart
---@field share number
---@field library string?
---@field file string?
---@field line integer?
---@field caller string? the nearest of the program's functions that calls it and has a name
---@field inside string? the library's function in which most of its cost lies
---@field overlaps true? its share is also that of an earlier place

---A cost is spread if no function has the first share of it. The second share counts as most of it.
local SPREAD, MOST = 0.3, 0.6

---A function has grown if it takes this many times the CPU time; less is the error of sampling.
local GROWN = 1.1

local function key_of(place) return ("%s#%s"):format(place.name, place.variant) end

local function caller_of(frames, index)
  local name = frames[index].title
  for outer = index + 1, #frames do
    if frames[outer].name and frames[outer].title ~= name then return frames[outer].title end
  end
end

local function by_cost(a, b)
  if math.abs(a.share - b.share) > weights.ROUNDING then return a.share > b.share end
  if a.overlaps ~= b.overlaps then return b.overlaps end
  return key_of(a) < key_of(b)
end

---@return benchlua.Frame[] # the author's, or all if it has none of those
---@return integer # the first of them that is not skipped, or else the first
local function frames_to_name(stack, skips)
  local frames, index = stack.authors[1] and stack.authors or stack.frames, 1
  while skips and frames[index] and skips(frames[index], stack) do
    index = index + 1
  end
  return frames, frames[index] and index or 1
end

---A function's place has the line, the caller and the library's function that cost most.
local function place_of(sums)
  local place, inside = sums.place, weights.largest(sums.insides)
  local file, line = (weights.largest(sums.lines) or ""):match "^(.*):(%d*)$"
  place.file, place.line, place.caller = file, math.tointeger(line), weights.largest(sums.callers)
  place.inside = inside and sums.insides[inside] >= MOST * place.share and inside or nil
  return place
end

---Adds up costs by function. A stack with none of the program's code counts as its innermost frame.
---@param costs table<benchlua.Stack, number>
---@param skips (fun(frame: benchlua.Frame, stack: benchlua.Stack): any)? frames to look past
---@return benchlua.Place[] # the most costly first; `share` is in the unit of the costs
function places.of(costs, skips)
  local by_function = {}
  for stack, cost in pairs(costs) do
    local frames, index = frames_to_name(stack, skips)
    local frame = frames[index]
    if frame and frame.label ~= "[unknown]" then
      -- An OpenMP region counts as the function that it is in, whose title it has.
      local variant = frame.title == frame.name and frame.variant or nil
      local place = { name = frame.title, variant = variant, library = frame.library, share = 0 }
      local key, caller = key_of(place) .. "\0" .. tostring(frame.library), caller_of(frames, index)
      local sums = by_function[key] or { place = place, lines = {}, callers = {}, insides = {} }
      by_function[key], sums.place.share = sums, sums.place.share + cost
      if frame.file then tables.add(sums.lines, frame.file .. ":" .. (frame.line or ""), cost) end
      if caller then tables.add(sums.callers, caller, cost) end
      if index == 1 and stack.inside then tables.add(sums.insides, stack.inside, cost) end
    end
  end
  local list = tables.map(
    tables.keys(by_function),
    function(key) return place_of(by_function[key]) end
  )
  table.sort(list, by_cost)
  return list
end

---Like `of`, unless the cost is spread over many small functions. Then they count as the innermost
---function that has most of the cost below it.
---@param costs table<benchlua.Stack, number>
---@param skips (fun(frame: benchlua.Frame, stack: benchlua.Stack): any)?
---@return benchlua.Place[]
function places.gathered(costs, skips)
  local list, total, below, height = places.of(costs, skips), weights.total(costs), {}, {}
  for stack, cost in pairs(costs) do
    local seen = {}
    for index = 1, #stack.authors - 1 do -- the outermost has everything under it
      local name = stack.authors[index].name and stack.authors[index].key
      if name and not seen[name] then
        seen[name], below[name] = true, (below[name] or 0) + cost
        height[name] = math.max(height[name] or 0, #stack.authors - index)
      end
    end
  end
  for name, cost in pairs(below) do
    height[name] = cost >= MOST * total and height[name] or nil
  end
  local enclosing = list[1] and list[1].share < SPREAD * total and weights.largest(height)
  if not enclosing then return list end
  local function is_enclosing(frame) return frame.key == enclosing end
  return places.of(costs, function(frame, stack)
    if tables.find(stack.authors, is_enclosing) then return not is_enclosing(frame) end
    return skips and skips(frame, stack)
  end)
end

---@class benchlua.Growth : benchlua.Place
---@field before number CPU seconds at the smallest count
---@field after number

---The functions that take more CPU time than they did. `share` is the difference.
---@param before benchlua.Place[] with CPU seconds as their shares
---@param after benchlua.Place[]
---@return benchlua.Growth[]
function places.grown(before, after)
  local earlier = {}
  for _, place in ipairs(before) do
    tables.add(earlier, key_of(place), place.share)
  end
  local list = tables.map(after, function(place)
    local was = earlier[key_of(place)] or 0
    local growth = { before = was, after = place.share, share = place.share - was }
    return place.share > GROWN * was and tables.merge(place, growth) or nil
  end)
  table.sort(list, by_cost)
  return list
end

---@param list benchlua.Place[]
---@param share number what they cost together
---@return benchlua.Place[] # copies, whose shares add up to that
function places.scaled(list, share)
  local total = tables.sum(list, function(place) return place.share end)
  return tables.map(
    total > 0 and list or {},
    function(place) return tables.merge(place, { share = place.share * share / total }) end
  )
end

---@param lists benchlua.Place[][]
---@return benchlua.Place[] # each function once, at the line of its largest part
function places.merged(lists)
  local all, merged, by_name = {}, {}, {}
  for _, list in ipairs(lists) do
    tables.append(all, list)
  end
  table.sort(all, by_cost)
  for _, place in ipairs(all) do
    local known = by_name[key_of(place)]
    if not known then
      local copy = tables.merge(place)
      copy.before, copy.after = nil, nil -- they hold only for one of its parts
      by_name[key_of(place)], merged[#merged + 1] = copy, copy
    elseif not (known.overlaps or place.overlaps) then
      known.share = known.share + place.share
    end
  end
  table.sort(merged, by_cost)
  return merged
end

return places
