-- Places the command of one point: the CPUs, variables and launcher's flags that it gets.

local core = require "benchlua.core"
local cpulist = require "benchlua.base.cpulist"
local json = require "benchlua.base.json"
local placement = require "benchlua.model.placement"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local placing = {}

local topology
local sites = {}

---@param cpus integer[] allowed on this machine
---@return benchlua.Site, benchlua.Topology
function placing.site(cpus)
  topology = topology or core.topology() or {}
  local key = table.concat(cpus, ",")
  sites[key] = sites[key] or placement.site(topology, cpus)
  return sites[key], topology
end

---@param request benchlua.Request
---@return boolean # whether its workers fit its placement; true if the CPUs are not known
function placing.fits(request)
  local site, workers = request.site, request.ranks * request.threads
  return not site or workers <= placement.capacity(request.placement, site)
end

---@param request benchlua.Request one that does not fit
---@return string
function placing.why_no_room(request)
  local site, name = assert(request.site), request.placement
  local unit, room = "core", "are on " .. text.count(#site.cores, "core")
  if name == "smt" then
    unit, room = "CPU", "are only " .. #site.cpus
  end
  local cause = "%s gives each worker a %s of its own, and the allowed CPUs (%s) %s"
  return cause:format(name, unit, cpulist.format(site.cpus), room)
end

---@param request benchlua.Request
---@return benchlua.Layout?
function placing.layout(request)
  return request.site
    and placement.layout(request.placement, request.site, request.ranks, request.threads)
end

---`layout` is nil if the launcher picks the CPUs. Then only the number of cores and sockets is
---known.
local function asked_of(request, layout)
  local site, all = request.site, {}
  for _, cpus in ipairs(not layout and request.layout or {}) do
    tables.append(all, cpus)
  end
  return {
    name = request.placement,
    ranks = request.launcher and request.ranks,
    threads = request.threads,
    may_pin = request.is_bound or nil,
    within = site and cpulist.format(site.cpus),
    cpus = layout and json.list(tables.map(layout, cpulist.format)),
    cores = all[1] and placement.touched(topology.cores, all),
    sockets = all[1] and placement.touched(topology.sockets, all),
  }
end

---Gives the launch its command, its CPUs and variables, and a record of what was asked.
---A point that was planned for other CPUs, and does not fit these, gets a `problem`.
---@param request benchlua.Request
---@param launch table
function placing.apply(request, launch)
  if not placing.fits(request) then
    local workers = request.ranks * request.threads
    launch.command = request.command_with {}
    launch.problem = ("%d workers do not fit: %s"):format(workers, placing.why_no_room(request))
    return
  end
  request.layout = placing.layout(request)
  local flags, layout = {}, request.layout
  if request.launcher then
    flags, layout = request.launcher.flags(request)
    launch.env = tables.merge(launch.env, request.slots or {})
  else
    launch.env = tables.merge(launch.env, request.env)
    launch.cpus = layout and layout[1] or launch.cpus
  end
  launch.command, launch.placement = request.command_with(flags), asked_of(request, layout)
end

return placing
