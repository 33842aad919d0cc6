-- The combinations of some knobs, which are never listed. Here a combination is a *pick*: the index
-- of its value for each knob.

local point = require "benchlua.model.point"
local tables = require "benchlua.base.tables"

local space = {}

---@alias benchlua.Pick integer[]

---@class benchlua.Space
---@field knobs table[] each with its `name`, and its `values` with the numbers first and in order
---@field size number of all combinations; a float, since it may be beyond an integer
---@field shares number[] how much each coordinate is expected to matter
local Space = {}
Space.__index = Space

---A knob of numbers has two coordinates. On the first, for its trend, even its two ends are a
---little alike. On the second, for its detail, values are unrelated once they are a quarter of its
---range apart.
local ORDERED = { { stretch = 0.7, share = 0.8 }, { stretch = 4, share = 0.2 } }
local UNORDERED = { { stretch = 1, share = 1 } }

local function is_number(value) return type(value) == "number" end

---A number's place from 0 to 1, halfway between its rank and its logarithm. So powers lie evenly,
---and among 1 to 64 the step from 1 to 2 is longer than that from 63 to 64.
local function place_among(numbers, index)
  local rank, first, last = (index - 1) / (#numbers - 1), numbers[1], numbers[#numbers]
  if first <= 0 or last / first == math.huge then return rank end
  return (rank + math.log(numbers[index] / first) / math.log(last / first)) / 2
end

local function spelling(value) return point.key { value = value } end

---Values with no order get places so far apart that the model sees no likeness between them.
local function prepared(knob)
  local numbers = tables.filter(knob.values, is_number)
  table.sort(numbers)
  local others = tables.filter(knob.values, function(value) return not is_number(value) end)
  local ordered = #numbers > 2 and #numbers or 0
  local values, places, indexes = tables.chain(numbers, others), {}, {}
  for index, value in ipairs(values) do
    places[index] = index <= ordered and place_among(numbers, index) or 2 * index
    indexes[value], indexes[spelling(value)] = index, index
  end
  return {
    name = knob.name,
    values = values,
    ordered = ordered,
    places = places,
    indexes = indexes,
    views = ordered > 0 and ORDERED or UNORDERED,
  }
end

---@param knobs {name: string, values: benchlua.Value[]}[]
---@return benchlua.Space
function space.new(knobs)
  local self = { knobs = tables.map(knobs, prepared), size = 1.0, shares = {} }
  for _, knob in ipairs(self.knobs) do
    self.size = self.size * #knob.values
    for _, view in ipairs(knob.views) do
      table.insert(self.shares, view.share / #knobs)
    end
  end
  return setmetatable(self, Space)
end

---@param pick benchlua.Pick
---@return string
function space.key(pick) return utf8.char(table.unpack(pick)) end

---@param params benchlua.Params which may have been through JSON
---@return benchlua.Pick
function Space:pick(params)
  return tables.map(self.knobs, function(knob)
    local value = params[knob.name]
    local index = knob.indexes[value] or knob.indexes[spelling(value)]
    return index or error(("%s has no value %s"):format(knob.name, value))
  end)
end

---@param pick benchlua.Pick
---@return benchlua.Params
function Space:params(pick)
  local params = {}
  for index, knob in ipairs(self.knobs) do
    params[knob.name] = knob.values[pick[index]]
  end
  return params
end

---Where a Gaussian process sees the pick.
---@param pick benchlua.Pick
---@return number[]
function Space:coordinates(pick)
  local coordinates = {}
  for index, knob in ipairs(self.knobs) do
    local place, views = knob.places[pick[index]], knob.views
    for view = 1, #views do
      coordinates[#coordinates + 1] = place * views[view].stretch
    end
  end
  return coordinates
end

---@param random benchlua.Random
---@return benchlua.Pick
function Space:draw(random)
  local pick = {}
  for index, knob in ipairs(self.knobs) do
    pick[index] = random:integer(#knob.values)
  end
  return pick
end

---A copy of `pick` in which up to `count` knobs are drawn anew.
---@param pick benchlua.Pick
---@param count integer
---@param random benchlua.Random
---@return benchlua.Pick
function Space:vary(pick, count, random)
  local varied = { table.unpack(pick) }
  for _ = 1, count do
    local index = random:integer(#pick)
    varied[index] = random:integer(#self.knobs[index].values)
  end
  return varied
end

---The picks that differ in one knob. A number moves by 1, 2, 4 and so on places, and to each end.
---@param pick benchlua.Pick
---@return benchlua.Pick[]
function Space:neighbors(pick)
  local found = {}
  for index, knob in ipairs(self.knobs) do
    local from = pick[index]
    for to = 1, #knob.values do
      local way = math.abs(to - from)
      if way > 0 and (way & (way - 1) == 0 or to == 1 or to >= knob.ordered) then
        found[#found + 1] = { table.unpack(pick) }
        found[#found][index] = to
      end
    end
  end
  return found
end

---The next pick, as an odometer counts. The first follows the last.
---@param pick benchlua.Pick
---@return benchlua.Pick
function Space:after(pick)
  local following = { table.unpack(pick) }
  for index, knob in ipairs(self.knobs) do
    following[index] = pick[index] % #knob.values + 1
    if following[index] > 1 then break end
  end
  return following
end

return space
