-- The coarse grid that a search begins with: the ends of each range, the powers of two, and the
-- counts at which a part of the machine is full.

local grid = require "benchlua.model.grid"
local placement = require "benchlua.model.placement"
local point = require "benchlua.model.point"
local tables = require "benchlua.base.tables"

local survey = {}

---Too many workers are more likely to be slow than too few, so an excess counts this many times.
local CROWDING = 1.5

local function ascending(counts)
  counts = tables.unique(counts)
  table.sort(counts)
  return counts
end

---The allowed cores in the first of these parts that has any.
local function cores_in_one(parts, cores, allowed)
  for _, part in ipairs((placement.parts(parts))) do
    local inside = tables.set(part)
    local function is_usable(cpu) return inside[cpu] and allowed[cpu] end
    local count = #tables.filter(cores, function(core) return tables.find(core, is_usable) end)
    if count > 0 then return count end
  end
end

---The cores of a last-level cache, a NUMA node, a socket and the machine; its CPUs; and the quota.
local function edges_of(machine)
  local edges, topology = { #machine.cpus, machine.cores }, machine.topology
  edges[#edges + 1] = machine.quota and math.ceil(machine.quota)
  if topology then
    local cores = placement.parts(topology.cores)
    for _, parts in ipairs { topology.caches, topology.numa, topology.sockets } do
      edges[#edges + 1] = cores_in_one(parts, cores, tables.set(machine.cpus))
    end
  end
  return ascending(edges)
end

---How far a count is from the one that is most likely to be fast: a worker for each usable core.
---@param count number
---@param machine benchlua.Machine
---@return number
function survey.distance(count, machine)
  local full = math.min(machine.cores or #machine.cpus, math.ceil(machine.quota or #machine.cpus))
  local excess = count > 0 and math.log(count / full) or 0
  return math.max(-excess, CROWDING * excess)
end

---With a second count axis, half or a quarter of a part's cores can fill that part too.
local function counts_of(axis, edges, is_shared)
  local range = axis.search
  local counts = tables.append({ range.min, range.max }, axis.values)
  for exponent = 0, math.ceil(math.log(range.max, 2)) do
    counts[#counts + 1] = 1 << exponent
  end
  for _, edge in ipairs(edges) do
    repeat
      counts[#counts + 1], edge = edge, edge % 2 == 0 and edge // 2
    until not (is_shared and edge)
  end
  return ascending(tables.filter(counts, function(n) return n >= range.min and n <= range.max end))
end

---Two ranges of 1 to 128 do not ask for 16,384 workers. Unless `where` says how many, the product
---stays within the CPUs, or within what one axis asks for by itself.
local function most_workers(plan, axes, machine)
  if plan.where then return math.huge end
  local least, most = {}, #machine.cpus
  for _, axis in ipairs(axes) do
    least[axis.name] = axis.values[1]
  end
  for _, axis in ipairs(axes) do
    for _, value in ipairs(axis.values) do
      most = math.max(most, grid.count(plan, tables.merge(least, { [axis.name] = value })))
    end
  end
  return most
end

---The point itself if it is allowed, or else the nearest one along `axis` within a factor of two.
local function nearest(params, axis, allows)
  local count, range = params[axis.name], axis.search
  for step = 0, count do
    for _, other in ipairs { count - step, count + step } do
      local moved = tables.merge(params, { [axis.name] = other })
      local is_near = other >= math.max(range.min, count / 2) and other <= range.max
      if is_near and allows(moved) then return moved end
    end
  end
end

---@class benchlua.Survey
---@field points benchlua.Params[]
---@field has table<string, true> their keys
---@field edges integer[] the counts that fill a part of the machine, in ascending order
---@field allows fun(params: benchlua.Params): boolean

---@param plan benchlua.StoredPlan with a search
---@param machine benchlua.Machine
---@return benchlua.Survey
function survey.of(plan, machine)
  local edges, is_shared = edges_of(machine), grid.count_axes(plan)[2] ~= nil
  local axes = tables.map(
    plan.axes,
    function(axis)
      return axis.search and tables.merge(axis, { values = counts_of(axis, edges, is_shared) })
        or axis
    end
  )
  local most = most_workers(plan, axes, machine)
  local function allows(params) return grid.count(plan, params) <= most and grid.keeps(plan, params) end
  local found = tables.map(
    point.combinations(axes),
    function(params) return nearest(params, grid.searched(plan), allows) end
  )
  local self = { points = {}, has = {}, edges = edges, allows = allows }
  for _, params in ipairs(found[1] and found or grid.possible(plan)) do
    local key = point.key(params)
    self.points[#self.points + 1] = not self.has[key] and params or nil
    self.has[key] = true
  end
  return self
end

return survey
