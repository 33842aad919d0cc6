-- Divides the CPUs of a heat map by socket and NUMA node.

local cpulist = require "benchlua.base.cpulist"
local html = require "benchlua.report.page.html"
local tables = require "benchlua.base.tables"

local cpu_groups = {}

---Each CPU's place among the parts. A node of memory alone repeats another's CPUs, and loses.
local function places(parts)
  local place = {}
  for index, part in ipairs(parts or {}) do
    for _, cpu in ipairs(cpulist.parse(part)) do
      place[tostring(cpu)] = place[tostring(cpu)] or index
    end
  end
  return place
end

---@param tracks benchlua.Track[] of CPUs
---@return string # such as "0–3,8"
function cpu_groups.ids(tracks)
  local ids = tables.map(tracks, function(track) return math.tointeger(track.id) end)
  table.sort(ids)
  return ids[1] and cpulist.format(ids):gsub("%-", "–") or tracks[1].id
end

local function heading(group, topology)
  local parts = {}
  parts[#parts + 1] = group.socket and topology.sockets[2] and "Socket " .. group.socket - 1 or nil
  parts[#parts + 1] = group.node and topology.numa[2] and "NUMA node " .. group.node - 1 or nil
  local place = parts[1] and table.concat(parts, ", ") or "Elsewhere"
  return ("%s: CPUs %s"):format(place, html.shorten(cpu_groups.ids(group.tracks), 40))
end

---In each group, the threads of a core are neighbors. A single group has no heading.
---@param tracks benchlua.Track[] of CPUs, in the order of their ids
---@param topology benchlua.Topology?
---@return {heading: string?, tracks: benchlua.Track[]}[]
function cpu_groups.of(tracks, topology)
  if not topology then return { { tracks = tracks } } end
  local socket, node, core = places(topology.sockets), places(topology.numa), places(topology.cores)
  local ranks, sorted, groups = {}, tables.chain(tracks), {}
  for index, track in ipairs(tracks) do
    local id, last = track.id, math.huge
    ranks[track] = { socket[id] or last, node[id] or last, core[id] or last, index }
  end
  table.sort(sorted, function(a, b)
    for level, rank in ipairs(ranks[a]) do
      if rank ~= ranks[b][level] then return rank < ranks[b][level] end
    end
    return false
  end)
  for _, track in ipairs(sorted) do
    local group, id = groups[#groups], track.id
    if not group or group.socket ~= socket[id] or group.node ~= node[id] then
      groups[#groups + 1] = { socket = socket[id], node = node[id], tracks = {} }
    end
    table.insert(groups[#groups].tracks, track)
  end
  for _, group in ipairs(groups[2] and groups or {}) do
    group.heading = heading(group, topology)
  end
  return groups
end

return cpu_groups
