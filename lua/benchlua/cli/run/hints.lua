-- Tells users where their command line means something else than they may think.

local fault = require "benchlua.base.fault"
local program_files = require "benchlua.host.command.program_files"
local screen = require "benchlua.base.screen"
local shell = require "benchlua.base.shell"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local hints = {}

local ACTS = {
  load = "starts that percentage of background CPU load",
  cpus = "confines the command to the CPUs that it lists",
}

---Whether the shell would interpret the value if it were pasted in unquoted, as hyperfine does.
local function is_code(value, quoting, stands_alone)
  if type(value) ~= "string" then return false end
  if quoting == "double" then return value:find "[$`]" end
  return quoting == "bare" and (value == "" and stands_alone or value:find "[%s*?[$`~'\"\\|&;<>()]")
end

local function means_code(command, axis)
  local placeholder, found = "{" .. axis.name .. "}", false
  shell.rewrite(command, function(at, quoting)
    if command:sub(at, at + #placeholder - 1) ~= placeholder then return end
    local beside = command:sub(at - 1, at - 1) .. command:sub(at + #placeholder, at + #placeholder)
    local function is_so(value) return is_code(value, quoting, not beside:find "[^%s;&|<>)]") end
    found = found or tables.find(axis.values, is_so) ~= nil
  end)
  return found
end

---Says which parameters do more than fill a placeholder.
---@param options table
function hints.on_names(options)
  local listed = tables.chain(options.parameter_scan, options.parameter_list, options.tune)
  for _, parameter in ipairs(listed) do
    local name, note =
      parameter[1], "a parameter named %s also %s; for a plain one, choose another name"
    if ACTS[name] then screen.note(note:format(name, ACTS[name])) end
  end
end

local function is_no_program(word)
  return word:find "^[%w_.+-]+$" and not (shell.is_built_in(word) or program_files.on_path(word))
end

---Refuses commands that look like the words of one, whose quotes were forgotten.
---@param options table
function hints.on_quotes(options)
  local words = options.commands
  if options.setup or options.build or options.prepare[1] then return end -- they may make a program
  local has_blank = tables.find(words, function(word) return word:find "%s" end)
  local stray = not has_blank and tables.find(tables.after(words, 1), is_no_program)
  if not stray then return end
  local cause =
    "these are %d commands, and there is no program %s; to measure one, put it in quotes: %s"
  cause = cause:format(#words, fault.show(stray), text.shell_word(table.concat(words, " ")))
  -- Another shell may know the word, and the other flags let a command fail.
  local may_work = options.shell
    or options.ignore_failure
    or options.ignore_codes
    or options.tune[1]
  if not may_work then fault.raise(cause) end
  screen.warn(cause)
end

---Says where a value is likely meant as shell code.
---@param options table
---@param set benchlua.Benchmarks
function hints.on_values(options, set)
  local commands = tables.map(set.commands, function(command) return command.text end)
  commands = tables.chain(commands, options.prepare, options.conclude)
  commands[#commands + 1] = options.build
  commands[#commands + 1] = options.check
  local no_shell = options.no_shell or options.shell == "none"
  for _, axis in ipairs(tables.chain(set.axes, set.knobs)) do
    local name = axis.name
    if tables.find(commands, function(command) return means_code(command, axis) end) then
      local warning =
        "each value of {%s} stays one word, even an empty one; {%s:raw} pastes it as shell code%s"
      screen.warn(warning:format(name, name, no_shell and ", but not under -N" or ""))
    end
  end
end

return hints
