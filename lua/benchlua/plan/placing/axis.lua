-- The axis of placements. It is always a choice. Points that do not fit the machine, or that would
-- repeat another placement's run, are left out.

local counts = require "benchlua.model.counts"
local fault = require "benchlua.base.fault"
local grid = require "benchlua.model.grid"
local mpirun = require "benchlua.plan.placing.mpirun"
local placement = require "benchlua.model.placement"
local placing = require "benchlua.plan.placing"
local point = require "benchlua.model.point"
local requests = require "benchlua.plan.placing.request"
local setting = require "benchlua.plan.setting"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local values = require "benchlua.base.values"

local placement_axis = {}

local PLACEMENTS = {}
local MOST_NAMED = 3

---Checks a list of names.
placement_axis.known = values.list_of(values.one_of(table.unpack(placement.NAMES)))

---@param names string[]
---@return string[]
function placement_axis.axis(names)
  return setmetatable(fault.within("placements", placement_axis.known, names), PLACEMENTS)
end

---An error from the parser means that it found a launcher. That error is raised later, at its
---point.
local function has_launcher(plan)
  if type(plan.command) == "function" then return false end
  return mpirun.is(plan.command)
    or select(2, pcall(requests.launch_line, plan, plan.command)) ~= nil
end

---Whether the placement uses an axis that the command need not name, such as a rank's threads.
---@param plan benchlua.Plan
---@param axis string
---@return boolean
function placement_axis.uses(plan, axis)
  if not plan.placement or axis == plan.placement then return plan.placement ~= nil end
  local is_count = axis == "threads" or tables.has(grid.count_axes(plan), axis)
  return is_count and not mpirun.is(plan.command) and has_launcher(plan)
end

---If only one axis could count workers, it is taken. A launcher's command gives the count itself.
local function lone_count(plan)
  if plan.scale or counts.usual_axis(plan.axes) or has_launcher(plan) then return nil end
  local possible = tables.filter(plan.axes, counts.may_be_on)
  return #possible == 1 and { possible[1].name } or nil
end

---Sets `plan.placement` to the name of that axis, if there is one. Call it before `roles.assign`.
---@param plan benchlua.Plan
function placement_axis.assign(plan)
  if mpirun.is(plan.command) then
    plan.command = fault.within("command", mpirun.completed, plan.command, plan.sweep)
  end
  for _, axis in ipairs(plan.axes) do
    if getmetatable(plan.sweep[axis.name]) == PLACEMENTS then
      if plan.placement then
        fault.about("sweep", "%s and %s are both placements: keep one", plan.placement, axis.name)
      end
      -- The values are checked again, because the command line may have replaced them.
      fault.within("sweep", fault.within, axis.name, placement_axis.known, axis.values)
      plan.placement = axis.name
    end
  end
  if not plan.placement then return end
  if plan.server then
    fault.about("server", "a placement would act on the client: sweep the server's `cpus` instead")
  end
  if not tables.has(plan.choose or {}, plan.placement) then
    plan.choose = tables.append(plan.choose or {}, { plan.placement })
  end
  plan.scale = lone_count(plan) or plan.scale
end

---Groups the points that differ only in their placement. Each is {params, request}.
local function alternatives_of(plan)
  local alternatives = tables.map(grid.possible(plan), function(params)
    -- A `command` function may fail until a hook has run. Its point is then placed when it runs.
    local is_ready, typed = pcall(setting.typed_command, plan, params)
    local request = is_ready and setting.request(plan, params, typed, setting.at(plan, params))
    return { params = params, request = request or nil }
  end)
  return (tables.groups(alternatives, function(it) return point.key(it.params, plan.placement) end))
end

local function label(plan, params)
  local others = tables.merge(params)
  others[plan.placement] = nil
  local shown = point.label(others, plan.axes)
  return shown ~= "" and shown or "the command"
end

local function fits(alternative) return not alternative.request or placing.fits(alternative.request) end

---A count that the user has listed must fit at least one placement. A search is exempt. So is a
---count that `where` keeps and the CPUs can hold, as `where` often compares with CPUs and not
---cores.
local function check_room(plan, alternatives)
  if tables.find(alternatives, fits) then return end
  local request = alternatives[1].request
  local workers = request.ranks * request.threads
  local fits_cpus = workers <= #request.site.cpus
  if grid.searched(plan) or plan.where and fits_cpus then return end
  fault.about(
    plan.placement,
    "%s needs room for %d workers, but %s. Add the placement %s, or leave the count out%s",
    label(plan, alternatives[1].params),
    workers,
    placing.why_no_room(request),
    fits_cpus and "smt" or "free",
    plan.axes[3] and " with `where`" or ""
  )
end

---A key that is equal for placements that give the same run, or nil if the CPUs are not known.
local function layout_key(request)
  if not (request and request.site) then return nil end
  if not request.site.cpus[2] then return "the one CPU" end
  local layout = placing.layout(request)
  return layout and placement.key(layout) or "free"
end

---An alternative that repeats an earlier one gets that placement's name as its `twin`.
local function find_twins(plan, alternatives)
  local first = {}
  for _, alternative in ipairs(tables.filter(alternatives, fits)) do
    local key = layout_key(alternative.request)
    if key then
      alternative.twin = first[key]
      first[key] = alternative.twin or alternative.params[plan.placement]
    end
  end
end

local function naming(plan, alternatives)
  local named = tables.first(alternatives, MOST_NAMED)
  local labels = tables.map(named, function(alternative) return label(plan, alternative.params) end)
  local more = #alternatives > #named
      and "; and " .. text.count(#alternatives - #named, "more point")
    or ""
  return table.concat(labels, "; ") .. more
end

---Marks the points of one placement that are left out, and returns the reasons in words.
local function leave_out(plan, name, own)
  local notes, fitting = {}, tables.filter(own, fits)
  local too_large = tables.filter(own, function(alternative) return not fits(alternative) end)
  if too_large[1] then
    local cause = placing.why_no_room(too_large[1].request)
    notes[1] = ("%s, so it is not measured at %s"):format(cause, naming(plan, too_large))
  end
  for _, alternative in ipairs(too_large) do
    alternative.is_left_out = true
  end
  for _, twin in ipairs(placement.NAMES) do
    local same = tables.filter(fitting, function(alternative) return alternative.twin == twin end)
    -- A search needs every count of a placement, so there it is left out wholly or not at all.
    if same[1] and (#same == #fitting or not grid.searched(plan)) then
      local where = #same < #fitting and " at " .. naming(plan, same) or ""
      local note = "%s is the same as %s on this machine%s, so it is measured once, as %s"
      notes[#notes + 1] = note:format(name, twin, where, twin)
      for _, alternative in ipairs(same) do
        alternative.is_left_out = true
      end
    end
  end
  return notes
end

---Drops the points that do not fit their placement, and those that repeat another placement's.
---`plan.left_out` gets the notes for the user.
---@param plan benchlua.Plan
function placement_axis.restrict(plan)
  -- Every node of a job array must get the same points, whatever its CPUs are.
  if not plan.placement or plan.rounds_are_jobs then return end
  if plan.tune then return end -- a trial that does not fit fails at once
  local by_name, by_key, notes = {}, {}, {}
  for _, alternatives in ipairs(alternatives_of(plan)) do
    check_room(plan, alternatives)
    find_twins(plan, alternatives)
    for _, alternative in ipairs(alternatives) do
      local name = alternative.params[plan.placement]
      by_name[name], by_key[point.key(alternative.params)] = by_name[name] or {}, alternative
      table.insert(by_name[name], alternative)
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

return placement_axis
