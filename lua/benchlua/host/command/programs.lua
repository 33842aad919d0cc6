-- The programs that a command runs, as far as its words tell.

local shell = require "benchlua.base.shell"
local tables = require "benchlua.base.tables"

local programs = {}

---A wrapper's first argument that is no option, number or variable is a command too.
local IS_WRAPPER = tables.set_of [[bash chrt env exec ionice nice nohup numactl setsid sh stdbuf
  sudo taskset time timeout ! { } do done elif else fi if then until while]]

local SEPARATOR = "\0"

---@param command string|any[]
---@return string[] # with a word of its own, which names nothing, between two commands
function programs.words(command)
  if type(command) == "table" then return tables.map(command, tostring) end
  local marked = shell.rewrite(command, function(at, quoting)
    if quoting == "comment" then return "", 1 end
    if command:find("^[<>]&", at) then return ">", 2 end
    if quoting == "bare" and command:find("^[;&|()\n]", at) then return " \0 ", 1 end
  end)
  local ok, words = pcall(shell.split, marked)
  return ok and words or {}
end

---@param command string|string[]
---@return string[] # their base names, in order, without wrappers such as `env` and `sh -c`
function programs.of(command)
  local words, names, expected = programs.words(command), {}, true
  for index, word in ipairs(words) do
    local name = word:match "[^/]*$"
    if word == SEPARATOR then
      expected = true
    elseif expected and not (IS_WRAPPER[name] or word:find "^[-%d<>#]" or word:find "^[%w_]+=") then
      local is_script = (words[index - 1] or ""):find "^%-%a*c$"
      tables.append(names, is_script and programs.of(word) or { name })
      expected = false
    end
  end
  return names
end

---@param run benchlua.Run
---@return string[] # the programs that the `threads` collector saw on this machine
function programs.seen(run)
  local details = run.collectors.threads and run.collectors.threads.details
  return details and details.programs or {}
end

---These have their work done by a daemon or another machine, outside the command's own processes.
local DELEGATES =
  tables.set_of "ssh rsh pdsh clush docker nerdctl ctr kubectl lxc incus systemd-run"

---@param names string[]
---@return string? # the first that hands its work to others
function programs.delegate(names)
  return tables.find(names, function(name) return DELEGATES[name] end)
end

return programs
