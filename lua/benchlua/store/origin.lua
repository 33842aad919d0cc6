-- Connects a results folder with the script that made it, so that `resume` continues the same
-- experiment.

local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local folder = require "benchlua.store.folder"
local json = require "benchlua.base.json"
local point = require "benchlua.model.point"
local reader = require "benchlua.store.reader"
local tables = require "benchlua.base.tables"
local variables = require "benchlua.base.variables"

local origin = {}

local COPY = "script.lua"

---The fields in which later runs must agree with the stored ones.
local BINDING = "axes command objective runs server progress tune baseline build check same_output"

---Finds the folder of the script's `index`th experiment, beside the folder that is being resumed.
---@param resume {dir: string, experiment: benchlua.Experiment}
---@param index integer
---@return string? root
function origin.find(resume, index)
  local script = resume.experiment.script
  if index == script.index then return resume.dir end
  local parent = files.split(resume.dir)
  for _, name in ipairs(files.list(parent)) do
    local ok, other, root = pcall(reader.experiment, parent .. "/" .. name)
    if ok and other.script.invocation == script.invocation and other.script.index == index then
      return root
    end
  end
  if index < script.index then
    local cause = "the script's experiment %d comes first, but its folder is no longer in %s"
    fault.raise(cause, index, parent)
  end
end

---@param plan benchlua.Plan
---@param out string? the folder that the user has named for the script's first experiment
---@return string root
function origin.make_folder(plan, out)
  local index, mode = plan.script.index, plan.dir_mode
  if out then
    return folder.make_named(index == 1 and out or out:gsub("/+$", "") .. "-" .. index, mode)
  end
  local root = folder.make_timestamped(plan.name, mode)
  folder.mark_latest(root)
  return root
end

---The environment variables that the script has read or its commands name, and which are set.
local function variables_read(plan)
  local names = tables.set(variables.read_by_script())
  for _, field in ipairs { "command", "setup", "build", "prepare", "check", "conclude", "cleanup" } do
    for name in (type(plan[field]) == "string" and plan[field] or ""):gmatch "%${?([%a_][%w_]*)" do
      names[name] = names[name] or os.getenv(name) and not plan.env[name] or nil
    end
  end
  local found = {}
  for name in pairs(names) do
    found[name] = os.getenv(name) ~= nil
  end
  return next(found) and found or nil
end

---Adds the variables that the script's functions have read during the runs to experiment.json.
---@param root string
---@param plan benchlua.Plan
function origin.add_variables(root, plan)
  local path = root .. "/experiment.json"
  local stored = reader.json(path)
  local known = stored.script.variables or {}
  stored.script.variables = tables.merge(variables_read(plan) or {}, known)
  if #tables.keys(stored.script.variables) == #tables.keys(known) then return end
  folder.write_json(root, "experiment.json", stored, true)
end

---@param plan benchlua.Plan
---@return benchlua.Script
function origin.script(plan)
  local script = plan.script
  return {
    path = script.path,
    hash = script.hash,
    args = json.list(tables.merge(script.args)),
    cwd = script.cwd,
    index = script.index,
    invocation = script.invocation,
    copy = COPY,
    variables = variables_read(plan),
  }
end

---@param root string
---@param source string
---@param mode integer?
function origin.keep_script(root, source, mode)
  local path = root .. "/" .. COPY
  if not files.read_stored(path) then files.replace(path, source, { mode = mode }) end
end

---The plan without the fields that only affect how values, points and times are shown.
local function substance(plan)
  local function axis_of(axis)
    return { name = axis.name, values = axis.values, search = axis.search }
  end
  local goal = { plan.objective.name, plan.objective.direction }
  return tables.merge(plan, { axes = tables.map(plan.axes, axis_of), objective = goal })
end

local function shown(plan, field)
  local function axis_text(axis)
    local values = table.concat(tables.map(axis.values, point.text), ",")
    return axis.name .. " = " .. (axis.search and "a search" or values)
  end
  if field == "axes" and plan.axes[1] then
    return table.concat(tables.map(plan.axes, axis_text), "; ")
  end
  return plan[field] and json.encode(plan[field]) or "none"
end

---Raises unless the script still gives the stored plan. An unchanged script can give another plan,
---for example if it reads the environment.
---@param experiment benchlua.Experiment
---@param planned benchlua.StoredPlan
function origin.adopt_plan(experiment, planned)
  local old, new = substance(experiment.plan), substance(planned)
  for field in BINDING:gmatch "%S+" do
    if json.encode(old[field]) ~= json.encode(new[field]) then
      local cause = "the script now gives other `%s`, so its runs cannot join the folder's: "
        .. "the folder has %s, and the script has %s"
      fault.raise(cause, field, shown(old, field), shown(new, field))
    end
  end
  experiment.plan.axes = planned.axes -- JSON has escaped any bytes that are not UTF-8
end

return origin
