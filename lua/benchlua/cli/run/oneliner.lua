-- Turns the options of `benchlua run` into the script of the same experiment.

local axes = require "benchlua.plan.axes"
local fault = require "benchlua.base.fault"
local judging = require "benchlua.cli.judging"
local lua_source = require "benchlua.base.lua_source"
local point = require "benchlua.model.point"
local progress = require "benchlua.model.progress"
local shell = require "benchlua.base.shell"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local title_of = require "benchlua.cli.run.title"
local values = require "benchlua.base.values"

local oneliner = {}

local block, code, literal = lua_source.block, lua_source.code, lua_source.literal

local function number(flag, word)
  return word and (tonumber(word) or fault.raise("%s: %s is not a number", flag, fault.show(word)))
end

local function baseline_of(given)
  return tables.map(given and text.split(given, ",") or {}, function(word)
    local name, value = word:match "^%s*([%a_][%w_-]*)=(.*)$"
    if not name then
      fault.about("--baseline", "%s is not of the form VAR=VALUE", fault.show(word))
    end
    return { name, axes.value_of(value, name) }
  end)
end

local function values_of(given)
  return tables.map(given, function(axis)
    if axis.is_placement then
      return { axis.name, code("bench.placements " .. literal(axis.values)) }
    end
    local ends = axis.range and table.concat(tables.map(axis.range, literal), ", ")
    return { axis.name, ends and code(("bench.range(%s)"):format(ends)) or axis.values }
  end)
end

---An option that is given several times has one value for each command, or for each point. This
---returns the axes that select among the values, and the benchmark that each value belongs to.
local function selection(flag, given, set)
  if #given == #set.commands then
    return { { name = "command" } }, tables.first(set.list, #given)
  end
  if #given ~= #set.list then
    fault.raise("%s: give it once, once for each command, or once for each point", flag)
  end
  set.lists_points = true
  return set.axes, set.list
end

local function joined(list, convert) return table.concat(tables.map(list, convert), " / ") end

---Several commands for a hook become a shell's `case`, so that their placeholders still get filled.
local function hook(flag, given, set)
  if #given <= 1 then return given[1] end
  local selecting, list = selection(flag, given, set)
  local cases = tables.map(list, function(benchmark, index)
    local spelled = point.spelled(benchmark.params, set.axes)
    local case = joined(selecting, function(axis) return spelled[axis.name] end)
    return ("%s) %s\n;;"):format(text.shell_word(case), given[index])
  end)
  local subject = joined(selecting, function(axis) return "{" .. axis.name .. "}" end)
  return ('case "%s" in %s esac'):format(subject, table.concat(cases, " "))
end

---Several values for one field become a function that looks up the value for a point.
local function lookup(flag, given, set)
  if #given <= 1 then return given[1] end
  local selecting, list = selection(flag, given, set)
  local entries = tables.map(list, function(benchmark, index)
    local function value(axis) return point.text(benchmark.params[axis.name]) end
    return { joined(selecting, value), given[index] }
  end)
  local parts = tables.map(
    selecting,
    function(axis) return "params[" .. text.lua(axis.name) .. "]" end
  )
  local source =
    'function(params)\n    local at = %s\n    return at[table.concat({ %s }, " / ")]\n  end'
  return code(source:format(literal(block(entries, "    ")), table.concat(parts, ", ")))
end

local function accepted_codes(options)
  local codes = options.ignore_codes or options.ignore_failure and "all-non-zero"
  if not codes then return nil end
  if codes == "all-non-zero" then return "any" end
  local function number_of(word) return axes.value_of(text.trim(word), "") end
  return tables.map(text.split(codes, ","), number_of)
end

local function shell_of(options)
  local is_usual = not options.shell or options.shell == "default"
  return not is_usual and shell.split(options.shell) or nil
end

local function collectors_of(options)
  if not options.collect[1] then return nil end
  local names = text.split(table.concat(options.collect, ","), ",")
  return tables.filter(names, function(name) return name ~= "none" end)
end

local PROGRESS_FLAGS = {
  { "file", "--progress-file" },
  { "total", "--total" },
  { "skip", "--skip" },
  { "measure", "--measure" },
}

local function progress_of(options)
  local pattern = options.progress and fault.within("--progress", judging.pattern, options.progress)
  local entries = { { "pattern", pattern } }
  for _, each in ipairs(PROGRESS_FLAGS) do
    local key, flag = table.unpack(each)
    local word = options[flag:sub(3):gsub("-", "_")]
    if word and not pattern then fault.about(flag, "it needs --progress, which finds the count") end
    if word then fault.within(flag, progress.KEYS[key], word) end
    entries[#entries + 1] = { key, key == "total" and word and tonumber(word) or word }
  end
  return block(entries, "  ")
end

local function check_of(options)
  local ignored = tables.map(
    options.ignore_lines,
    function(pattern) return fault.within("--ignore-lines", judging.pattern, pattern) end
  )
  if not (options.same_output or options.same_file) then
    local flag = options.tolerance and "--tolerance" or ignored[1] and "--ignore-lines"
    return flag and fault.about(flag, "it needs --same-output") or options.check
  end
  if options.check then fault.about("--check", "it cannot be combined with --same-output") end
  local given = block({
    { "file", options.same_file },
    { "tolerance", number("--tolerance", options.tolerance) },
    { "ignore", ignored[1] and ignored },
    { "if_repeatable", options.if_repeatable },
  }, "  ")
  return code("bench.same_output " .. literal(given or {}))
end

local function name_of(set)
  if set.commands[2] then return "run" end
  local command = set.commands[1]
  if command.name and not set.names_points then return command.name end
  return title_of(command.text) or "run"
end

---@param options table
---@param set benchlua.Benchmarks
---@param instead table<string, any>? fields that replace those of the options, or come after them
---@return string source
function oneliner.script(options, set, instead)
  local no_shell = options.no_shell or options.shell == "none"
  local commands = tables.map(set.commands, function(command)
    values.text(command.text)
    return { command.label, no_shell and shell.split(command.text) or command.text }
  end)
  local command, preamble = commands[1][2], 'local bench = require "benchlua"\n\n'
  if #commands > 1 then
    preamble = preamble .. ("local commands = %s\n\n"):format(literal(block(commands, "")))
    command = code "function(params) return commands[params.command] end"
  end
  local named = set.lists_points and set.list or tables.first(set.list, #set.commands)
  local labels = tables.map(named, function(benchmark) return benchmark.pattern end)
  local accepted, judged = accepted_codes(options), judging.fields(options)
  if options.pick[1] and not judged.metrics then
    fault.about("--pick", "there is no pattern: give one with --metric")
  end
  local fields = {
    { "name", name_of(set) },
    { "command", command },
    { "shell", not no_shell and shell_of(options) or nil },
    { "sweep", block(values_of(set.axes), "  ") },
    { "tune", block(values_of(set.knobs), "  ") },
    { "baseline", block(baseline_of(options.baseline), "  ") },
    { "trials", number("--trials", options.trials) },
    { "point_name", set.names_points and lookup("-n", labels, set) or nil },
    { "where", options.where },
    { "scale", judged.scale },
    { "choose", judged.choose },
    { "min_efficiency", judged.min_efficiency },
    { "weak", judged.weak },
    { "metrics", lua_source.map(judged.metrics) },
    { "progress", progress_of(options) },
    { "minimize", judged.minimize },
    { "maximize", judged.maximize },
    { "at_most", lua_source.map(judged.at_most) },
    { "at_least", lua_source.map(judged.at_least) },
    { "budget", options.budget },
    { "precision", tonumber(options.precision or "") or options.precision },
    { "warmup", number("-w", options.warmup) },
    { "runs", number("-r", options.rounds) },
    { "min_runs", number("-m", options.min_runs) },
    { "max_runs", number("-M", options.max_runs) },
    { "seed", number("--seed", options.seed) },
    { "explain", options.explain },
    { "setup", options.setup },
    { "build", options.build },
    { "prepare", hook("-p", options.prepare, set) },
    { "check", check_of(options) },
    { "conclude", hook("-C", options.conclude, set) },
    { "cleanup", options.cleanup },
    { "stdin", options.input ~= "null" and options.input or nil },
    { "output", lookup("--output", options.output, set) },
    { "time_unit", options.time_unit },
    { "cpus", options.cpus },
    { "timeout", options.timeout },
    { "cut_off", options.cut_off },
    { "keep_output", options.keep_output },
    { "show_output", options.show_output },
    { "accept", accepted },
    { "on_failure", not (accepted or set.knobs[1]) and "stop" or nil },
    { "collectors", collectors_of(options) },
  }
  fields = tables.filter(fields, function(field) return (instead or {})[field[1]] == nil end)
  tables.append(fields, lua_source.entries(instead))
  return preamble .. "bench.experiment " .. literal(block(fields, "")) .. "\n"
end

return oneliner
