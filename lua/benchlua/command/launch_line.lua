-- A command that names an MPI launcher itself: how many ranks it asks for, and where more flags go.

local fault = require "benchlua.base.fault"
local programs = require "benchlua.command.programs"
local scanner = require "benchlua.command.scanner"
local shell = require "benchlua.command.shell"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local launch_line = {}

---@class benchlua.LaunchLine
---@field launcher string as typed
---@field ranks string as typed
---@field flags table<string, true> those that it has, without their dashes
---@field at integer the program's position: a word of a list, or a byte of a string

local function set_of(words) return tables.set(shell.split(words)) end

local RANKS = set_of "n np ntasks"

local BINDS = set_of [[bind-to map-by rank-by cpu-set cpu-list cpus-per-proc cpus-per-rank rankfile
  rf npernode npersocket ppn use-hwthread-cpus binding cpu-bind cpus-per-task c hint distribution m
  threads-per-core]]

---They send ranks to machines of which nothing is known here.
local HOSTS = set_of "H host hosts hostfile machinefile f"

---The flags that may stand beside a placement, by the number of their values.
local VALUES = {
  [0] = set_of [[allow-run-as-root oversubscribe q quiet v verbose l label prepend-rank tag-output
    timestamp-output merge-stderr-to-stdout report-bindings display-map genvall envall overlap
    exact exclusive u unbuffered]],
  set_of [[n np ntasks x wdir wd path prefix stdin timeout launcher iface genvlist envlist mpi N
    nodes p partition t time A account J job-name]],
  set_of "mca gmca omca pmixmca prtemca env genv",
}

---The words of each simple command, as {text, at}.
local function simple_commands(command)
  if type(command) == "table" then
    return { tables.map(command, function(word, index) return { text = word, at = index } end) }
  end
  local commands, after = { {} }, 1
  shell.rewrite(command, function(at, quoting)
    local is_redirection = command:find("^[<>]&", math.max(1, at - 1))
    if quoting == "comment" or at < after or command:find("^\\\n", at) then return end
    if command:find("^[;&|()\n]", at) then
      commands[#commands + 1] = not is_redirection and {} or nil
    elseif command:find("^%S", at) then
      local word, ending = scanner.word(command, at, "%s;&|()")
      table.insert(commands[#commands], { text = word, at = at })
      after = math.max(ending, at + 1)
    end
  end)
  return commands
end

local function values_of(flag, word)
  if BINDS[flag] then
    fault.raise("a placement writes the flags that bind the ranks: take %s out", word)
  elseif HOSTS[flag] then
    fault.raise("a placement works only on this machine, and %s names others", word)
  end
  if word:find "^%-%-[^=]+=" then return 0 end
  for count = 0, #VALUES do
    if VALUES[count][flag] then return count end
  end
  local cause = "%s is a flag that benchlua does not know, so it cannot tell where the program "
    .. "begins: use bench.mpirun, and put the flag in `launcher`"
  return fault.raise(cause, word)
end

local function parse(words, index)
  local line = { launcher = words[index].text, flags = {} }
  index = index + 1
  while words[index] and words[index].text:find "^%-" do
    local word = words[index].text
    local joined = word:match "^%-n(%d+)$" or word:match "^%-n({.*})$"
    local flag = joined and "n" or word:match "^%-+([^=]*)"
    local count = joined and 0 or values_of(flag, word)
    if RANKS[flag] then
      line.ranks = joined or word:match "=(.*)" or (words[index + 1] or {}).text
    end
    line.flags[flag], index = true, index + 1 + count
  end
  if not words[index] then fault.raise("%s is given no program", line.launcher) end
  if not line.ranks then
    fault.raise("a placement needs the number of ranks: give %s -n", line.launcher)
  end
  if tables.find(words, function(word) return word.text == ":" end) then
    fault.raise "a placement cannot be given to several programs with ':' between them"
  end
  line.at = words[index].at
  return line
end

---Raises if the command has a launcher whose ranks cannot be placed.
---@param command string|string[]
---@param is_launcher fun(name: string): any
---@return benchlua.LaunchLine? # nil if it has none
function launch_line.find(command, is_launcher)
  local found
  for _, words in ipairs(simple_commands(command)) do
    local texts = tables.map(words, function(word) return word.text end)
    local program = programs.of(texts)[1]
    local function is_it(word, index) return word:match "[^/]*$" == program and index or nil end
    local index = program and is_launcher(program) and tables.map(texts, is_it)[1]
    if index and found then fault.raise "a placement cannot be given to several launchers" end
    found = index and parse(words, index) or found
  end
  return found
end

---@param command string|string[]
---@param line benchlua.LaunchLine
---@param words string[] to stand just before the program
---@return string|string[]
function launch_line.insert(command, line, words)
  if type(command) == "string" then
    return ("%s%s %s"):format(
      command:sub(1, line.at - 1),
      text.command(words),
      command:sub(line.at)
    )
  end
  local before = tables.append(tables.first(command, line.at - 1), words)
  return table.move(command, line.at, #command, #before + 1, before)
end

return launch_line
