-- What a one-liner measures, as hyperfine orders and names it: each command at each point.

local axes = require "benchlua.plan.axes"
local fault = require "benchlua.base.fault"
local grid = require "benchlua.model.grid"
local placement_axis = require "benchlua.plan.placing.axis"
local point = require "benchlua.model.point"
local tables = require "benchlua.base.tables"
local template = require "benchlua.model.template"
local text = require "benchlua.base.text"

local benchmarks = {}

---@class benchlua.Benchmark
---@field params benchlua.Params
---@field parameters table<string, string> as typed, and without the command
---@field name string from -n, or else the command; filled in
---@field label string the name, and the parameters that it does not show
---@field pattern string the label before it is filled in

---@class benchlua.Benchmarks
---@field commands {text: string, name: string?, label: string}[] the label is its value on its axis
---@field axes (benchlua.Axis|{range: (string|integer)[]?, is_placement: true?})[] as given
---@field knobs benchlua.Axis[] those of --tune
---@field list benchlua.Benchmark[] the command varies fastest
---@field names_points boolean whether -n names points, and not only commands
---@field lists_points boolean? whether an option was given once for each point

---An end or a step of -P. One with decimals stays text, so that 1.50 keeps its zero.
local function range_end(word)
  if word and not tonumber(word) then fault.raise("-P: %s is not a number", fault.show(word)) end
  return math.type(word and tonumber(word)) == "integer" and tonumber(word) or word
end

local function listed(name, words)
  local function value(word) return axes.value_of(word, name) end
  return { name = name, values = tables.map(text.split(words, ","), value) }
end

local function placed(words)
  local names = tables.map(text.split(words, ","), text.trim)
  return {
    name = "place",
    values = fault.within("--place", placement_axis.known, names),
    is_placement = true,
  }
end

---The parameters' axes, with their values as the plan will have them.
local function parameters_of(options)
  local step, given, sweep = options.parameter_step_size, {}, {}
  if step and not options.parameter_scan[1] then fault.raise "-D needs -P" end
  for _, scan in ipairs(options.parameter_scan) do
    local range = { range_end(scan[2]), range_end(scan[3]), range_end(step) }
    local list = fault.within("-P", axes.range, table.unpack(range))
    given[#given + 1] = { name = scan[1], values = list, range = range }
  end
  for _, list in ipairs(options.parameter_list) do
    given[#given + 1] = listed(list[1], list[2])
  end
  given[#given + 1] = options.load and listed("load", options.load)
  given[#given + 1] = options.place and placed(options.place)
  for _, axis in ipairs(given) do
    if sweep[axis.name] then fault.raise("the parameter '%s' is given twice", axis.name) end
    sweep[axis.name] = axis.values
  end
  local planned = axes.from_sweep(sweep)
  return tables.map(given, function(axis)
    return tables.merge(axis, tables.find(planned, function(own) return own.name == axis.name end))
  end)
end

local function knobs_of(options)
  local seen = {}
  return tables.map(options.tune, function(given)
    if seen[given[1]] then fault.about("--tune", "the knob '%s' is given twice", given[1]) end
    seen[given[1]] = true
    return listed(given[1], given[2])
  end)
end

local function commands_of(options, names)
  local commands = tables.map(
    options.commands,
    function(command, index) return { text = command, name = names[index] } end
  )
  if options.reference then
    table.insert(commands, 1, { text = options.reference, name = options.reference_name })
  elseif options.reference_name then
    fault.raise "--reference-name needs --reference"
  end
  local seen = {}
  for _, command in ipairs(commands) do
    local label = (command.name or command.text):gsub("{([%w_-]+):?%a*}", "<%1>")
    seen[label] = (seen[label] or 0) + 1
    command.label = seen[label] == 1 and label or ("%s (%d)"):format(label, seen[label])
  end
  return commands
end

---The label is the name, followed by the parameters that have no placeholder in `templates`.
local function benchmark_of(params, name, templates, parameters)
  local spelled = point.spelled(params, parameters)
  local function unshown(axis)
    local is_shown = template.mentions(templates, axis.name)
    return not is_shown and ("%s = {%s}"):format(axis.name, axis.name) or nil
  end
  local others = tables.map(parameters, unshown)
  local pattern = others[1] and ("%s (%s)"):format(name, table.concat(others, ", ")) or name
  return {
    params = params,
    parameters = spelled,
    name = template.text(name, spelled),
    label = template.text(pattern, spelled),
    pattern = pattern,
  }
end

local function with_command(set, benchmark, command)
  local params = tables.merge(benchmark.params, { command = set.commands[2] and command.label })
  return tables.merge(benchmark, { params = params })
end

---The benchmarks to export: those of the command line, and then the points that `resume` has added.
---For a tuning, they are the points that were tried.
---@param set benchlua.Benchmarks
---@param results benchlua.Results
---@return benchlua.Benchmark[]
function benchmarks.measured(set, results)
  local plan = results.experiment.plan
  local list = (plan.tune or plan.revisions) and {} or tables.merge(set.list)
  local known = tables.set(tables.map(list, function(it) return point.key(it.params) end))
  local function is_parameter(axis) return not (set.commands[2] and axis.name == "command") end
  local parameters = tables.filter(plan.axes, is_parameter)
  local function add(params, command)
    local shown, own = command.name or command.text, tables.merge(params)
    if set.commands[2] then own.command = nil end
    local added = with_command(set, benchmark_of(own, shown, shown, parameters), command)
    local key = point.key(added.params)
    list[#list + 1], known[key] = not known[key] and added or nil, true
  end
  local tried = tables.map(results.runs, function(run) return run.params end)
  local points = plan.tune and tables.chain(grid.points(plan), tried)
    or point.combinations(parameters)
  for _, params in ipairs(points) do
    for _, command in ipairs(set.commands) do
      local is_its_own = not (plan.tune and set.commands[2]) or params.command == command.label
      if is_its_own then add(params, command) end
    end
  end
  return list
end

---@param options table
---@return benchlua.Benchmarks
function benchmarks.of(options)
  local parameters, names = parameters_of(options), options.command_name
  local points, is_by_point = point.combinations(parameters), #names > #options.commands
  if is_by_point and #names ~= #options.commands * #points then
    fault.raise "-n: there are more names than commands, but not one for each point"
  end
  local commands = commands_of(options, is_by_point and {} or names)
  local set = {
    commands = commands,
    axes = tables.merge(parameters),
    knobs = knobs_of(options),
    list = {},
    names_points = is_by_point,
    lists_points = is_by_point,
  }
  local unused = is_by_point and tables.merge(names) or {}
  for _, params in ipairs(points) do
    for index, command in ipairs(commands) do
      local is_reference = options.reference and index == 1
      local name = not is_reference and table.remove(unused, 1) or command.name
      local shown = name or command.text
      local benchmark =
        benchmark_of(params, shown, { shown, is_by_point and command.text }, parameters)
      set.names_points = set.names_points or name ~= nil and benchmark.name ~= name
      table.insert(set.list, with_command(set, benchmark, command))
    end
  end
  if commands[2] then
    if points[1].command then fault.raise "the parameter 'command' is given twice" end
    local labels = tables.map(commands, function(command) return command.label end)
    table.insert(set.axes, { name = "command", values = labels })
  end
  return set
end

return benchmarks
