-- The field `check`: a command, a function of the run, or what `bench.same_output` gives.

local fault = require "benchlua.base.fault"
local grid = require "benchlua.model.grid"
local json = require "benchlua.base.json"
local reference = require "benchlua.model.reference"
local tables = require "benchlua.base.tables"
local values = require "benchlua.base.values"

local check = {}

---@class benchlua.SameOutput
---@field file string? in place of standard output; with {axis} in it
---@field tolerance number? the share by which two numbers may differ
---@field absolute_tolerance number? the amount by which they may differ, for numbers near 0
---@field ignore (string|string[])? Lua patterns of the lines to pass over; a list once checked
---@field if_repeatable boolean? compare nothing, and go on, if the baseline differs from itself

---A `file` that matches this is in the run's own folder.
check.IN_RUN_FOLDER = "^%${?BENCHLUA_RUN_DIR}?/"

local SAME_OUTPUT = {}

local function tolerance(value)
  if type(value) ~= "number" or not (value >= 0 and value < 1) then
    values.refuse("a share below 1, such as 1e-9", value)
  end
  return value
end

local function absolute_tolerance(value)
  if type(value) ~= "number" or not (value >= 0 and value < math.huge) then
    values.refuse("a number from 0, such as 1e-12", value)
  end
  return value
end

local function patterns(value)
  return json.list(values.list_of(values.pattern)(type(value) == "string" and { value } or value))
end

local OPTIONS = {
  file = values.text,
  tolerance = tolerance,
  absolute_tolerance = absolute_tolerance,
  ignore = patterns,
  if_repeatable = values.boolean,
}

---@param options benchlua.SameOutput?
---@return benchlua.SameOutput
function check.same_output(options)
  return setmetatable(
    fault.within("same_output", values.fields, options or {}, OPTIONS),
    SAME_OUTPUT
  )
end

---@type benchlua.Checker
function check.field(value)
  return getmetatable(value) == SAME_OUTPUT and value or values.or_function(values.command)(value)
end

local function check_conflicts(plan, file)
  if plan.weak then
    fault.raise "with `weak` each count does other work, so the outputs cannot be the same"
  end
  if plan.progress and file ~= plan.progress.file then
    local cause = "`progress` stops each run early, so only the output that holds its count can be "
      .. "compared: %s"
    fault.raise(cause, plan.progress.file or "name no file")
  end
  local shared = file or plan.output and "the file of `output`"
  if plan.rounds_are_jobs and shared and not shared:find(check.IN_RUN_FOLDER) then
    local cause = "in a job array several runs would write %s at once: let the program write it "
      .. "into $BENCHLUA_RUN_DIR, and name $BENCHLUA_RUN_DIR/FILE here"
    fault.raise(cause, shared)
  end
end

---Outputs are compared only within one condition. A user who sweeps over builds or commands
---probably expects those to be compared too.
local function warn_of_conditions(plan)
  local is_choice = tables.set(grid.choice_axes(plan))
  local is_program =
    tables.set(tables.append({ "command" }, not plan.revisions and plan.build_axes or {}))
  for _, axis in ipairs(next(is_choice) and plan.axes or {}) do
    if is_program[axis.name] and #axis.values > 1 and not is_choice[axis.name] then
      local warning = "the output is not compared between the values of '%s', as each gets its own "
        .. "answer: to compare them, name that axis in `choose` (--choose)"
      table.insert(plan.warnings, warning:format(axis.name))
    end
  end
end

---Moves what `bench.same_output` gave from `check` to `same_output`, and checks it.
---@param plan benchlua.Plan with the roles of its axes
function check.assign(plan)
  if getmetatable(plan.check) ~= SAME_OUTPUT then return end
  plan.same_output, plan.check = tables.merge(plan.check), nil
  fault.within("check", check_conflicts, plan, plan.same_output.file)
  warn_of_conditions(plan)
end

---@param plan benchlua.Plan that has `same_output`
---@param params benchlua.Params of its first point
---@return string # for --dry-run
function check.describe(plan, params)
  return ("%s must be as with %s"):format(
    plan.same_output.file or "the output",
    reference.name(plan, reference.finder(plan)(params))
  )
end

return check
