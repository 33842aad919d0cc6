-- The command that repeats a run, as one line to paste into a shell.

local point = require "benchlua.model.point"
local shell = require "benchlua.command.shell"
local tables = require "benchlua.base.tables"
local template = require "benchlua.command.template"
local text = require "benchlua.base.text"

local command_line = {}

local function command_of(plan, run, params)
  if run.command or not plan.command then return run.command end
  local command = plan.command
  if type(command) == "table" then command = tables.map(command, point.text) end
  local ok, filled = pcall(template.command, command, params)
  return ok and filled or nil
end

---What stands before the command: its variables and its CPUs.
local function prefix_of(run)
  local words, names = {}, tables.keys(run.env or {})
  for _, name in ipairs(names) do
    words[#words + 1] = text.shell_word(name) .. "=" .. text.shell_word(run.env[name])
  end
  if tables.find(names, function(name) return not name:find "^[%a_][%w_]*$" end) then
    table.insert(words, 1, "env")
  end
  words[#words + 1] = run.cpus and not run.remote and "taskset -c " .. run.cpus or nil
  return words
end

---@param plan benchlua.StoredPlan
---@param run benchlua.Run
---@return string? command # nil if the folder does not hold it
---@return string[]? needs the variables that it lacks, as their values are not stored
function command_line.of(plan, run)
  local params = point.spelled(run.params, plan.axes)
  local command, words = command_of(plan, run, params), prefix_of(run)
  if not command then return nil end
  local function path(value) return text.shell_word(template.text(value, params)) end
  if type(command) == "string" then
    -- A prefix would reach only the first of several programs, and not this line's own $NAME.
    local is_plain = shell.is_one_program(command) and not command:find "[$`#]"
    local is_wrapped = plan.shell or not is_plain and (words[1] or plan.cwd or plan.stdin)
    if is_wrapped then
      command = tables.append(tables.merge(plan.shell or { "sh" }), { "-c", command })
    end
  end
  words[#words + 1] = text.command(command)
  local line = table.concat(words, " ")
  if plan.cwd then line = ("(cd %s && %s)"):format(path(plan.cwd), line) end
  if plan.stdin then line = ("%s < %s"):format(line, path(plan.stdin)) end
  local needs = tables.filter(plan.env or {}, function(name) return not (run.env or {})[name] end)
  return line, needs[1] and needs or nil
end

return command_line
