-- The field `build`: the axes that it names, and the folder {build} of each of their combinations.
-- A revision is always one of those axes, and has a scratch copy beside that folder.

local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local json = require "benchlua.base.json"
local point = require "benchlua.model.point"
local tables = require "benchlua.base.tables"
local template = require "benchlua.model.template"
local text = require "benchlua.base.text"

local build = {}

---The fields through which {build} can name the program. A function in one of them may do so too.
local NAMING_FIELDS = { "command", "env", "cwd", "prepare", "server" }

---git sets these variables for its hooks. Unchanged, they would lead a build to the user's
---repository.
local GIT_PLACES = { GIT_WORK_TREE = "", GIT_DIR = "/.git", GIT_INDEX_FILE = "/.git/index" }

local function may_use(value)
  if type(value) ~= "table" then
    return type(value) == "function" or template.mentions(value, "build")
  end
  return tables.find(tables.keys(value), function(key) return may_use(value[key]) end)
end

---Builds in one place would overwrite each other, and every point would run the latest.
local function check_kept_apart(plan)
  local axis = plan.build_axes[1]
  if not template.mentions(plan.build, "build") then
    local cause = "each value of {%s} needs a folder of its own: write the program into {build}, "
      .. "as in `cc -o {build}/app app.c`, or `make && cp app {build}`"
    fault.about("build", cause, axis)
  end
  if not tables.find(NAMING_FIELDS, function(field) return may_use(plan[field]) end) then
    fault.about("build", "nothing runs what it makes: write {build}/PROGRAM in the command")
  end
end

---Checks the field against the others, and sets `build_axes`.
---@param plan benchlua.Plan with its axes
function build.assign(plan)
  if not (plan.build or plan.revisions) then return end
  if plan.build and tables.find(plan.axes, function(axis) return axis.name == "build" end) then
    fault.about("build", "an axis has that name too: rename it")
  end
  for _, hook in ipairs { "setup", "cleanup" } do
    if template.mentions(plan[hook], "build") then
      fault.about(hook, "it runs once for all points, so {build} has no value there")
    end
  end
  local function named(axis)
    local is_revision = plan.revisions and axis.name == "revision"
    return (is_revision or template.mentions(plan.build, axis.name)) and axis.name or nil
  end
  plan.build_axes = json.list(tables.map(plan.axes, named))
  if plan.build_axes[1] and not plan.revisions then check_kept_apart(plan) end
end

---@param plan benchlua.Plan with a `build` and a results folder
---@param params benchlua.Params
---@return string # absolute
function build.folder(plan, params)
  return ("%s/builds/%s"):format(plan.ledger.root, text.hash(point.key_on(params, plan.build_axes)))
end

---The root of a revision's scratch copy. The checkout's whole absolute path is repeated below it,
---so that ".." cannot lead into another copy.
---@param plan benchlua.Plan with revisions and a results folder
---@param params benchlua.Params
---@return string
function build.copy(plan, params) return build.folder(plan, params) .. ".tree" end

---Moves a launch from the user's checkout to the same folder of its revision's copy, if it has one.
---@generic Launch: {cwd: string?, env: table<string, string>}
---@param plan benchlua.Plan
---@param params benchlua.Params?
---@param launch Launch
---@return Launch
function build.move(plan, params, launch)
  if not (plan.revisions and plan.ledger and params) then return launch end
  local cwd = files.plain(files.absolute(launch.cwd or "."))
  local moves = files.is_inside(cwd, plan.revisions.top)
    and not files.is_inside(cwd, plan.ledger.root)
  launch.cwd = moves and build.copy(plan, params) .. cwd or cwd
  launch.env.PWD = launch.cwd
  for name, path in pairs(GIT_PLACES) do
    if os.getenv(name) then
      launch.env[name] = build.copy(plan, params) .. plan.revisions.top .. path
    end
  end
  return launch
end

---What a point's placeholders stand for: its values as they were typed, and {build}.
---@param plan benchlua.Plan
---@param params benchlua.Params
---@return benchlua.Params
function build.spelled(plan, params)
  local spelled = point.spelled(params, plan.axes)
  if plan.build and plan.ledger then spelled.build = build.folder(plan, params) end
  return spelled
end

---Puts {build} back into a command before it is stored, because the results folder may be moved.
---@generic Command: string|string[]|nil
---@param plan benchlua.Plan
---@param params benchlua.Params
---@param command Command
---@return Command
function build.unfilled(plan, params, command)
  if not (plan.build and command) then return command end
  local folder = build.folder(plan, params):gsub("%p", "%%%0")
  local function unfill(word) return (word:gsub(folder, "{build}")) end
  return type(command) == "string" and unfill(command) or tables.map(command, unfill)
end

return build
