-- Reads the words that a user gives an MPI launcher: what they ask for, and where more flags can
-- go.

local fault = require "benchlua.base.fault"
local programs = require "benchlua.host.command.programs"
local scanner = require "benchlua.base.shell.scanner"
local shell = require "benchlua.base.shell"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local launch_line = {}

---The word after each flag, or its part after "=", by the flag's long name without dashes.
---@alias benchlua.LaunchFlags table<string, string>

---@class benchlua.LaunchLine
---@field launcher string as typed
---@field ranks string? as typed
---@field flags benchlua.LaunchFlags
---@field at integer the program's position: a word of a list, or a byte of a string

local RANKS = tables.set_of "n np ntasks"

---These are the scheduler's short flags. To Open MPI, -c is a number of ranks, but that is hardly
---used.
local LONG_NAMES = { c = "cpus-per-task", m = "distribution", O = "overcommit" }

---With these the user says how ranks are pinned.
local PINS = tables.set_of "bind-to cpu-set cpu-list rankfile rf binding cpu-bind hint"

---These too decide where ranks go. Like those above, each takes one value.
local MAPS = tables.set_of [[map-by rank-by cpus-per-proc cpus-per-rank npernode npersocket ppn
  cpus-per-task distribution threads-per-core]]

---These may be given many times.
local SETTERS = tables.set_of "x env genv mca"

---These send ranks to other machines, whose CPUs are not known here.
local HOSTS = tables.set_of "H host hosts hostfile machinefile f"

---The flags that may stand beside a placement, by the number of their values.
local VALUES = {
  [0] = tables.set_of [[allow-run-as-root oversubscribe q quiet v verbose l label prepend-rank tag-output
    timestamp-output merge-stderr-to-stdout report-bindings display-map genvall envall overlap
    exact exclusive overcommit u unbuffered use-hwthread-cpus]],
  tables.set_of [[n np ntasks x wdir wd path prefix stdin timeout launcher iface genvlist envlist mpi N
    nodes p partition t time A account J job-name]],
  tables.set_of "mca gmca omca pmixmca prtemca env genv",
}

local IS_NO_CODE = tables.set_of "comment document literal"

---Where a word that the shell computes ends, such as $(nproc). It may hold blanks.
local function after_substitution(command, at)
  return command:match("^%$%b()()%s", at) or command:match("^`[^`]*`()%s", at)
end

---The words of each simple command, as {text, at}.
local function simple_commands(command)
  if type(command) == "table" then
    return { tables.map(command, function(word, index) return { text = word, at = index } end) }
  end
  local commands, after = { {} }, 1
  shell.rewrite(command, function(at, quoting)
    local is_redirection = command:find("^[<>]&", math.max(1, at - 1))
    if IS_NO_CODE[quoting] or at < after or command:find("^\\\n", at) then return end
    if command:find("^[;&|()\n]", at) then
      commands[#commands + 1] = not is_redirection and {} or nil
    elseif command:find("^%S", at) then
      local word, ending = scanner.word(command, at, "%s;&|()")
      local previous = commands[#commands][#commands[#commands]]
      local computed = previous and previous.text:find "^%-" and after_substitution(command, at)
      if computed then
        word, ending = command:sub(at, computed - 1), computed
      end
      table.insert(commands[#commands], { text = word, at = at })
      after = math.max(ending, at + 1)
    end
  end)
  return commands
end

---@return string? name nil if the word is no flag
---@return string? value if it is part of the word
local function flag_of(word)
  local name, value = word:match "^%-([nc])([%d{$].*)$"
  if not name then
    name, value = word:match "^%-%-?([^=]+)=(.*)"
  end
  name = name or word:match "^%-%-?(.+)"
  return LONG_NAMES[name] or name, value
end

---How many of the next words belong to this one; nil for a flag that is not known.
local function values_of(word)
  local flag, value = flag_of(word)
  if value then return 0 end
  if PINS[flag] or MAPS[flag] or HOSTS[flag] then return 1 end
  for count = 0, #VALUES do
    if VALUES[count][flag] then return count end
  end
end

---@param words string[] those after a launcher's name, without the program
---@return benchlua.LaunchFlags
function launch_line.flags(words)
  local flags = {}
  for index, word in ipairs(words) do
    local flag, value = flag_of(word)
    -- Intel MPI pins by variables, and Open MPI also by a width in its mapping.
    if word:find "^I_MPI_PIN" or word:lower():find ":pe=%d" then flags.binding = word end
    if flag then flags[flag] = value or words[index + 1] or "" end
  end
  return flags
end

local function first_of(flags, set)
  return tables.find(tables.keys(flags), function(flag) return set[flag] end)
end

---@param flags benchlua.LaunchFlags
---@return string? # the number of ranks, as typed
function launch_line.ranks(flags) return flags[first_of(flags, RANKS)] end

---@param flags benchlua.LaunchFlags
---@return boolean # whether they say how ranks are pinned, or that they are not to be
function launch_line.pins(flags) return first_of(flags, PINS) ~= nil end

---Raises at a flag that would fight those of a placement.
---@param words string[]
function launch_line.check_unplaced(words)
  for _, word in ipairs(words) do
    local flag = flag_of(word)
    if PINS[flag] or MAPS[flag] or word:find "^I_MPI_PIN" then
      fault.raise("a placement writes the flags that bind the ranks: take %s out", word)
    end
  end
end

---benchlua's own words for a launcher, less each flag that the user has given, with its values.
---@param words string[] flags, and then perhaps a command that starts the program
---@param flags benchlua.LaunchFlags the user's
---@return string[]
function launch_line.without(words, flags)
  local kept, index = {}, 1
  while words[index] and flag_of(words[index]) do
    local flag, last = flag_of(words[index]), index + assert(values_of(words[index]), words[index])
    if SETTERS[flag] or not flags[flag] then table.move(words, index, last, #kept + 1, kept) end
    index = last + 1
  end
  return tables.append(kept, tables.after(words, index - 1))
end

---Whether a word begins something that the shell computes, and that goes on in the next ones.
local function is_cut(word)
  return word:gsub("`[^`]*`", ""):find "`" or word:find "%$$" or word:find "%${[^}]*$"
end

local function parse(words, texts, first, is_placed)
  local launcher, index = texts[first], first + 1
  while texts[index] and flag_of(texts[index]) do
    local word = texts[index]
    if HOSTS[flag_of(word)] then
      fault.raise("a placement works only on this machine, and %s names others", word)
    end
    local cause = "%s is a flag that benchlua does not know, so it cannot tell where the program "
      .. "begins: use bench.mpirun, and put the flag in `launcher`"
    index = index + 1 + (values_of(word) or fault.raise(cause, word))
  end
  local own = table.move(texts, first + 1, index - 1, 1, {})
  if is_placed then launch_line.check_unplaced(own) end
  if not words[index] then fault.raise("%s is given no program", launcher) end
  -- A variable in the program's place may hold more flags. A user who asks for a placement is
  -- trusted that it does not.
  local unclear = tables.find(own, is_cut) or not is_placed and texts[index]:match "^[$`<>][^/]*$"
  if unclear then fault.raise("benchlua cannot tell where the program begins after %s", unclear) end
  local flags = launch_line.flags(own)
  local ranks = launch_line.ranks(flags)
  if is_placed and not ranks then
    fault.raise("a placement needs the number of ranks: give %s -n", launcher)
  end
  if tables.has(texts, ":") then
    fault.raise "a placement cannot be given to several programs with ':' between them"
  end
  return { launcher = launcher, flags = flags, ranks = ranks, at = words[index].at }
end

---Raises if the command has a launcher whose ranks cannot be placed.
---@param command string|string[]
---@param is_launcher fun(name: string): any
---@param as_it_is boolean? it may bind its ranks, and need not say how many they are
---@return benchlua.LaunchLine? # nil if it has none
function launch_line.find(command, is_launcher, as_it_is)
  local found
  for _, words in ipairs(simple_commands(command)) do
    local texts = tables.map(words, function(word) return word.text end)
    local program = programs.of(texts)[1]
    local function is_it(word, index) return word:match "[^/]*$" == program and index or nil end
    local index = program and is_launcher(program) and tables.map(texts, is_it)[1]
    if index and found then fault.raise "a placement cannot be given to several launchers" end
    found = index and parse(words, texts, index, not as_it_is) or found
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
  return tables.append(before, tables.after(command, line.at - 1))
end

return launch_line
