-- The fields of an experiment, each with its check. A kind of workload may add its own.

local caps = require "benchlua.model.caps"
local check = require "benchlua.plan.check"
local constraints = require "benchlua.model.constraints"
local cpulist = require "benchlua.base.cpulist"
local fault = require "benchlua.base.fault"
local load_options = require "benchlua.host.load.options"
local metric = require "benchlua.model.metric"
local tables = require "benchlua.base.tables"
local units = require "benchlua.base.units"
local values = require "benchlua.base.values"
local waits = require "benchlua.model.waits"

local fields = {}

fields.HOOKS = { "setup", "build", "prepare", "check", "conclude", "cleanup" }

local anything, or_function = values.anything, values.or_function

---Reads "2%" as 0.02, and leaves any other value as it is.
local function share_of(value)
  return type(value) == "string" and value:find "%%" and values.percent(value) / 100 or value
end

local function precision(value)
  local share = share_of(value)
  if type(share) ~= "number" or not (share > 0 and share < 1) then
    values.refuse('a share such as 0.02 or "2%"', value)
  end
  return share
end

local function efficiency(value)
  local share = share_of(value)
  if type(share) ~= "number" or not (share > 0 and share <= 1) then
    values.refuse('a share such as 0.7 or "70%"', value)
  end
  return share
end

local function axis_names(value)
  if type(value) == "string" then return { values.text(value) } end
  if not tables.is_list(value) or not value[1] then
    values.refuse("an axis's name, or a list of them", value)
  end
  return tables.map(value, values.text)
end

local function octal_mode(value)
  local digits = type(value) == "string" and value:match "^0?([0-7]?7[0-7][0-7])$"
  if not digits then
    values.refuse('an octal mode in quotes that lets the owner in, such as "0777"', value)
  end
  return tonumber(value, 8)
end

local function exit_codes(value)
  return value == "any" and value or tables.set(values.list_of(values.integer(0, 255))(value))
end

---The smallest `keep_output` has room for a few lines at each end.
local LEAST_OUTPUT = 1 << 10

local function output_size(value)
  if value == "all" then return math.huge end
  local number, spelling = tostring(value):match "^([%d.]+) ?(%a*)$"
  local unit = units.find("bytes", spelling == "" and "B" or spelling)
  local bytes = unit and tonumber(number) and math.tointeger(tonumber(number) * unit.size // 1)
  if not bytes or bytes < LEAST_OUTPUT then
    values.refuse('a size of 1 KiB or more, such as "100MiB", or "all"', value)
  end
  return bytes
end

local function burn(value)
  local known = tables.merge(load_options.FIELDS)
  known.cpus = cpulist.parse -- they may be another machine's
  known.ramp = function() fault.raise "an experiment's load is steady, and has no ramp" end
  return values.fields(value, known)
end

local patterns = values.list_of(values.pattern)
local DECLARABLE = tables.map(
  waits,
  function(wait) return not wait.by_state and wait.name or nil end
)

local function record_of(known, ...)
  local required = { ... }
  return function(value)
    local checked = values.fields(value, known)
    for _, name in ipairs(required) do
      if not checked[name] then fault.raise("each entry needs `%s`", name) end
    end
    return checked
  end
end

local WAIT = {
  kind = values.one_of(table.unpack(DECLARABLE)),
  functions = patterns,
  callers = patterns,
  what = values.text,
  advice = values.text,
}

local RUNTIME = {
  name = values.text,
  libraries = patterns,
  sources = patterns,
  functions = patterns,
  waits = values.list_of(record_of(WAIT, "kind", "functions")),
  otherwise = record_of(WAIT, "kind"),
  regions = values.boolean,
  opaque = values.boolean,
}

local action = or_function(values.command)
local rounds = values.integer(1, caps.runs)

---The fields that `run_test` takes too.
---@type table<string, benchlua.Checker>
fields.OF_A_RUN = {
  accept = exit_codes,
  burn = burn,
  conclude = action,
  cpus = anything, -- checked for each point, once {axis} is filled
  cwd = values.text,
  dir_mode = octal_mode,
  env = or_function(values.environment),
  grace = values.duration,
  metrics = values.map_of(metric.field),
  output = or_function(values.text), -- checked for each point
  prepare = action,
  shell = function(value) return values.command(type(value) == "string" and { value } or value) end,
  show_output = values.boolean,
  stdin = values.text,
  timeout = values.interval,
  user = values.user,
}

---@type table<string, benchlua.Checker>
fields.OF_AN_EXPERIMENT = tables.merge(fields.OF_A_RUN, {
  at_least = constraints.field,
  at_most = constraints.field,
  baseline = values.map_of(anything),
  budget = values.duration,
  build = values.command,
  check = check.field,
  choose = axis_names,
  cleanup = action,
  collectors = anything, -- checked once the script's folder is at hand
  cut_off = values.boolean,
  explain = values.boolean,
  keep_output = output_size,
  max_runs = rounds,
  maximize = values.text,
  min_efficiency = efficiency,
  min_runs = rounds,
  minimize = values.text,
  name = values.text,
  on_failure = values.one_of("continue", "stop"),
  point_name = or_function(values.text),
  precision = precision,
  runs = rounds,
  runtimes = values.list_of(record_of(RUNTIME, "name")),
  scale = axis_names,
  seed = values.integer(0, 1 << 53),
  setup = action,
  sweep = values.map_of(anything),
  time_unit = values.one_of("microsecond", "millisecond", "second"),
  trials = values.integer(2, caps.points),
  tune = values.map_of(anything),
  usual_budget = values.duration,
  warmup = values.integer(0, caps.runs),
  weak = values.boolean,
  where = or_function(values.text),
})

---@alias benchlua.Duration number|string seconds, or text such as "250ms" and "5m"
---@alias benchlua.Share number|string 0.7, or "70%"

---The fields again, so that editors can complete them.
---@class benchlua.Fields
---@field name string?
---@field command benchlua.Action a string for the shell, a list, or a function of the point
---@field server table? started for the command, and measured apart from it
---@field sweep table<string, table>? axis name -> values
---@field tune table<string, table>? knob -> values, of which a search tries some; docs/tune.md
---@field baseline table<string, benchlua.Value>? knob -> its present value; else its first
---@field trials integer? the most combinations of the knobs to try
---@field where (string|fun(params: table<string, any>): any)? the points to keep
---@field scale (string|string[])? the axes that count workers; the count is their product
---@field choose (string|string[])? other axes that the answer picks a value of
---@field min_efficiency benchlua.Share? recommend only what is this efficient
---@field weak boolean? the work grows with the count
---@field metrics table<string, string|{pattern: string, pick: string?}|function>? by name
---@field progress (string|table)? stop each run once its rate is measured; docs/size-a-long-job.md
---@field minimize string? "wall", "user", "sys", "max_rss" or a metric
---@field maximize string?
---@field at_most table<string, number|string>? limits that a point must meet, by metric
---@field at_least table<string, number|string>?
---@field runs integer? a fixed number of rounds
---@field min_runs integer?
---@field max_runs integer?
---@field precision benchlua.Share?
---@field budget benchlua.Duration?
---@field usual_budget benchlua.Duration? a tuning's time without `budget`; it cuts no run off
---@field cut_off boolean? stop a run that is already far slower than the best point
---@field warmup integer?
---@field seed integer?
---@field explain boolean? whether to make the extra runs that name the cause
---@field runtimes table[]?
---@field collectors table?
---@field burn table?
---@field build (string|string[])? run once for each combination of its axes, into {build}
---@field check (benchlua.Action|benchlua.SameOutput)? a run that fails it rules its point out
---@field setup benchlua.Action?
---@field cleanup benchlua.Action?
---@field prepare benchlua.Action?
---@field conclude benchlua.Action?
---@field timeout benchlua.Duration?
---@field grace benchlua.Duration?
---@field on_failure ("continue"|"stop")?
---@field accept (integer[]|"any")? exit codes that count as ok
---@field env (table<string, string|number>|function)? or a function of the point that gives those
---@field cwd string?
---@field cpus (string|table)?
---@field stdin string?
---@field user (string|integer)?
---@field dir_mode string?
---@field shell (string|string[])?
---@field show_output boolean?
---@field output (string|function)?
---@field keep_output (integer|string)? bytes of each stream, or "all"
---@field point_name (string|function)?
---@field time_unit ("microsecond"|"millisecond"|"second")?
---@field slurm table?

return fields
