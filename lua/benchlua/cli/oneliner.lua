-- Turns the options of `benchlua run` into the script of the same experiment.

local axes = require "benchlua.plan.axes"
local fault = require "benchlua.base.fault"
local shell = require "benchlua.command.shell"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local values = require "benchlua.base.values"

local oneliner = {}

---Lua source that stands for itself in `literal`.
local CODE = {}
local function code(source) return setmetatable({ source = source }, CODE) end

local function literal(value)
  if type(value) == "string" then return text.lua(value) end
  if type(value) ~= "table" then return tostring(value) end
  if getmetatable(value) == CODE then return value.source end
  return #value == 0 and "{}" or "{ " .. table.concat(tables.map(value, literal), ", ") .. " }"
end

---Lua itself says whether a word is a name, and not a keyword.
local function is_name(word) return word:find "^[%a_][%w_]*$" and load("local " .. word) end

---@param entries {[1]: string, [2]: any}[] those with no value are left out
local function block(entries, indent)
  local lines = tables.map(entries, function(entry)
    local key = is_name(entry[1]) and entry[1] or "[" .. text.lua(entry[1]) .. "]"
    return entry[2] ~= nil and ("%s  %s = %s,\n"):format(indent, key, literal(entry[2])) or nil
  end)
  return lines[1] and code("{\n" .. table.concat(lines) .. indent .. "}") or nil
end

local function number(flag, word)
  return word and (tonumber(word) or fault.raise("%s: %s is not a number", flag, fault.show(word)))
end

local function listed(words, name)
  return tables.map(text.split(words, ","), function(word) return axes.value_of(word, name) end)
end

local function sweep_of(options)
  local sweep = {}
  if options.parameter_step_size and not options.parameter_scan[1] then
    fault.raise "-D needs -P"
  end
  for _, scan in ipairs(options.parameter_scan) do
    local ends =
      { number("-P", scan[2]), number("-P", scan[3]), number("-D", options.parameter_step_size) }
    sweep[#sweep + 1] = { scan[1], code(("bench.range(%s)"):format(table.concat(ends, ", "))) }
  end
  for _, list in ipairs(options.parameter_list) do
    sweep[#sweep + 1] = { list[1], listed(list[2], list[1]) }
  end
  sweep[#sweep + 1] = options.load and { "load", listed(options.load, "load") }
  local seen = { command = #options.commands > 1 }
  for _, axis in ipairs(sweep) do
    if seen[axis[1]] then fault.raise("the parameter '%s' is given twice", axis[1]) end
    seen[axis[1]] = true
  end
  return sweep
end

---What each command is called on the `command` axis.
---@param options table
---@return string[]
function oneliner.labels(options)
  local seen = {}
  return tables.map(options.commands, function(command, index)
    local label = (options.command_name[index] or command):gsub("{([%w_-]+):?%a*}", "<%1>")
    seen[label] = (seen[label] or 0) + 1
    return seen[label] == 1 and label or ("%s (%d)"):format(label, seen[label])
  end)
end

local function hook(flag, commands, labels)
  if #commands <= 1 then return commands[1] end
  if #commands ~= #labels then fault.raise("%s: give it once, or once for each command", flag) end
  local cases = tables.map(
    commands,
    function(command, index) return ("%s) %s\n;;"):format(text.shell_word(labels[index]), command) end
  )
  return ("case {command} in %s esac"):format(table.concat(cases, " "))
end

local function accepted(mode)
  if not mode then return nil end
  return mode == "all-non-zero" and "any" or listed(mode, "")
end

---@param options table
---@return string source
function oneliner.script(options)
  local sweep, labels = sweep_of(options), oneliner.labels(options)
  if #options.command_name > #labels then fault.raise "-n: there are more names than commands" end
  local no_shell = options.no_shell or options.shell == "none"
  local commands = tables.map(options.commands, function(command)
    values.text(command)
    return no_shell and shell.split(command) or command
  end)
  local command, preamble = commands[1], 'local bench = require "benchlua"\n\n'
  if #commands > 1 then
    sweep[#sweep + 1] = { "command", labels }
    local function entry(label, index) return { label, commands[index] } end
    preamble = preamble
      .. ("local commands = %s\n\n"):format(literal(block(tables.map(labels, entry), "")))
    command = code "function(params) return commands[params.command] end"
  end
  local program = options.command_name[1] or options.commands[1]:match "%S+":match "[^/]*$"
  local collectors = options.collect[1] and text.split(table.concat(options.collect, ","), ",")
  local fields = block({
    { "name", #commands == 1 and program ~= "" and program or "run" },
    { "command", command },
    {
      "shell",
      not no_shell and options.shell and options.shell ~= "default" and shell.split(options.shell)
        or nil,
    },
    { "sweep", block(sweep, "  ") },
    { "scale", options.scale },
    { "warmup", number("-w", options.warmup) },
    { "runs", number("-r", options.rounds) },
    { "min_runs", number("-m", options.min_runs) },
    { "max_runs", number("-M", options.max_runs) },
    { "seed", number("--seed", options.seed) },
    { "explain", options.explain },
    { "setup", options.setup },
    { "prepare", hook("-p", options.prepare, labels) },
    { "conclude", hook("-C", options.conclude, labels) },
    { "cleanup", options.cleanup },
    { "stdin", options.input ~= "null" and options.input or nil },
    { "cpus", options.cpus },
    { "timeout", options.timeout },
    { "show_output", options.show_output },
    { "accept", accepted(options.ignore_failure) },
    { "on_failure", not options.ignore_failure and "stop" or nil },
    {
      "collectors",
      collectors and tables.filter(collectors, function(name) return name ~= "none" end),
    },
  }, "")
  return preamble .. "bench.experiment " .. literal(fields) .. "\n"
end

return oneliner
