-- The axis of placements: it is always a choice, and has only the points that are worth a run.

local counts = require "benchlua.model.counts"
local fault = require "benchlua.base.fault"
local grid = require "benchlua.model.grid"
local mpirun = require "benchlua.plan.mpirun"
local placement = require "benchlua.model.placement"
local placing = require "benchlua.plan.placing"
local point = require "benchlua.model.point"
local setting = require "benchlua.plan.setting"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local values = require "benchlua.base.values"

local placements = {}

local PLACEMENTS = {}
local MOST_NAMED = 3

---Checks a list of names.
placements.known = values.list_of(values.one_of(table.unpack(placement.NAMES)))

---@param names string[]
---@return string[]
function placements.axis(names)
  return setmetatable(fault.within("placements", placements.known, names), PLACEMENTS)
end

---A launcher whose flags are refused is one too: that error comes at its point.
local function has_launcher(plan)
  if type(plan.command) == "function" then return false end
  return mpirun.is(plan.command) or select(2, pcall(placing.launch_line, plan, plan.command)) ~= nil
end

---Whether an axis has an effect through the placement alone, as a rank's threads have.
---@param plan benchlua.Plan
---@param axis string
---@return boolean
function placements.use(plan, axis)
  if not plan.placement or axis == plan.placement then return plan.placement ~= nil end
  local is_count = axis == "threads" or tables.set(grid.count_axes(plan))[axis] == true
  return is_count and not mpirun.is(plan.command) and has_launcher(plan)
end

---With one axis that can count workers, there is no need to name it. A launcher has its own count.
local function lone_count(plan)
  if plan.scale or counts.usual_axis(plan.axes) or has_launcher(plan) then return nil end
  local possible = tables.filter(plan.axes, counts.may_be_on)
  return #possible == 1 and { possible[1].name } or nil
end

---Sets `placement` to the name of that axis, if there is one. It comes before `roles.assign`.
---@param plan benchlua.Plan
function placements.assign(plan)
  if mpirun.is(plan.command) then
    plan.command = fault.within("command", mpirun.completed, plan.command, plan.sweep)
  end
  for _, axis in ipairs(plan.axes) do
    if getmetatable(plan.sweep[axis.name]) == PLACEMENTS then
      if plan.placement then
        fault.about("sweep", "%s and %s are both placements: keep one", plan.placement, axis.name)
      end
      -- Again, as the command line may have replaced them.
      fault.within("sweep", fault.within, axis.name, placements.known, axis.values)
      plan.placement = axis.name
    end
  end
  if not plan.placement then return end
  if plan.server then
    fault.about("server", "a placement would act on the client: sweep the server's `cpus` instead")
  end
  if not tables.set(plan.choose or {})[plan.placement] then
    plan.choose = tables.append(plan.choose or {}, { plan.placement })
  end
  plan.scale = lone_count(plan) or plan.scale
end

---The points that differ only in their placement, as lists of {params, request}.
local function rivals_of(plan)
  local groups, by_key = {}, {}
  for _, params in ipairs(grid.possible(plan)) do
    local key = point.key(params, plan.placement)
    if not by_key[key] then
      by_key[key] = {}
      groups[#groups + 1] = by_key[key]
    end
    -- A function may need what a hook is yet to set. Its point is then placed when it runs.
    local is_ready, typed = pcall(setting.typed_command, plan, params)
    local request = is_ready and setting.request(plan, params, typed, setting.at(plan, params))
      or nil
    table.insert(by_key[key], { params = params, request = request })
  end
  return groups
end

local function label(plan, params)
  local others = tables.merge(params)
  others[plan.placement] = nil
  local shown = point.label(others, plan.axes)
  return shown ~= "" and shown or "the command"
end

local function workers_of(request) return request.ranks * request.threads end

---A count that the user named must get a run. One that a search or `where` let through need not,
---if it fits the CPUs: `where` often compares with their number, and knows nothing of cores.
local function check_held(plan, rivals)
  if tables.find(rivals, function(rival) return not rival.is_unheld end) then return end
  local request = rivals[1].request
  local fits_cpus = workers_of(request) <= #request.site.cpus
  if grid.searched(plan) or plan.where and fits_cpus then return end
  fault.about(
    plan.placement,
    "%s needs room for %d workers, but %s. Add the placement %s, or leave the count out%s",
    label(plan, rivals[1].params),
    workers_of(request),
    placing.lack(request),
    fits_cpus and "smt" or "free",
    plan.axes[3] and " with `where`" or ""
  )
end

---Equal for two placements that give the same run; nil if the CPUs are not known.
local function sameness(request)
  if not (request and request.site) then return nil end
  if not request.site.cpus[2] then return "the one CPU" end
  local layout = placing.layout(request)
  return layout and placement.key(layout) or "free"
end

---Sets each rival's `is_unheld`, or the `twin` that is measured in its place.
local function judge(plan, rivals)
  local first = {}
  for _, rival in ipairs(rivals) do
    rival.is_unheld = rival.request and not placing.fits(rival.request)
    local key = not rival.is_unheld and sameness(rival.request)
    if key then
      rival.twin = first[key]
      first[key] = rival.twin or rival.params[plan.placement]
    end
  end
  check_held(plan, rivals)
end

local function naming(plan, rivals)
  local named = table.move(rivals, 1, MOST_NAMED, 1, {})
  local labels = tables.map(named, function(rival) return label(plan, rival.params) end)
  local more = #rivals > #named and "; and " .. text.count(#rivals - #named, "more point") or ""
  return table.concat(labels, "; ") .. more
end

---Marks the points of one placement that are left out, and returns the reasons in words.
local function leave_out(plan, name, own)
  local notes, held = {}, tables.filter(own, function(rival) return not rival.is_unheld end)
  local unheld = tables.filter(own, function(rival) return rival.is_unheld end)
  if unheld[1] then
    notes[1] = ("%s, so it is not measured at %s"):format(
      placing.lack(unheld[1].request),
      naming(plan, unheld)
    )
  end
  for _, rival in ipairs(unheld) do
    rival.is_left_out = true
  end
  for _, twin in ipairs(placement.NAMES) do
    local same = tables.filter(held, function(rival) return rival.twin == twin end)
    -- A search needs every count of a placement that it looks at.
    if same[1] and (#same == #held or not grid.searched(plan)) then
      local where = #same < #held and " at " .. naming(plan, same) or ""
      local note = "%s is the same as %s on this machine%s, so it is measured once, as %s"
      notes[#notes + 1] = note:format(name, twin, where, twin)
      for _, rival in ipairs(same) do
        rival.is_left_out = true
      end
    end
  end
  return notes
end

---Drops the points that their placement cannot hold, and those that repeat another placement's.
---`left_out` says which.
---@param plan benchlua.Plan
---@param is_shared boolean? the points must be the same on every machine that makes this plan
function placements.restrict(plan, is_shared)
  if not plan.placement or is_shared then return end
  local by_name, by_key, notes = {}, {}, {}
  for _, rivals in ipairs(rivals_of(plan)) do
    judge(plan, rivals)
    for _, rival in ipairs(rivals) do
      local name = rival.params[plan.placement]
      by_name[name], by_key[point.key(rival.params)] = by_name[name] or {}, rival
      table.insert(by_name[name], rival)
    end
  end
  for _, name in ipairs(placement.NAMES) do
    tables.append(notes, leave_out(plan, name, by_name[name] or {}))
  end
  local function is_kept(params) return not by_key[point.key(params)].is_left_out end
  if not grid.restrict(plan, is_kept)[1] then
    fault.about(plan.placement, "no point is left: %s", notes[1])
  end
  plan.left_out = notes[1] and notes or nil
end

return placements
