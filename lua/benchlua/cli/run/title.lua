-- The name of a one-liner's experiment: the user's program, and not what starts it.

local programs = require "benchlua.host.command.programs"
local tables = require "benchlua.base.tables"

---They only set the scene for the program that is measured.
local IS_PRELUDE =
  tables.set_of ". : [ cd export for module pushd set source test ulimit umask unset"

local IS_SHELL = tables.set_of "sh bash"

---Launchers, with their options that take no value. Any other is taken to have one.
local LAUNCHERS = {
  mpirun = [[--allow-run-as-root --oversubscribe -oversubscribe --use-hwthread-cpus --report-bindings
    --display-map --tag-output --quiet -q -v -l -prepend-rank]],
  srun = [[--exclusive --exact --overlap --overcommit --oversubscribe --label --unbuffered --pty
    --quiet --verbose -l -O -Q -s -u -v]],
  numactl = "--localalloc --all --balancing -l -a -b",
  taskset = "--all-tasks --cpu-list -a -c",
  env = "--ignore-environment -i -v",
  timeout = "--foreground --preserve-status --verbose -v",
}
for name in ("mpiexec orterun prterun"):gmatch "%S+" do
  LAUNCHERS[name] = LAUNCHERS.mpirun
end

---These options of Open MPI take a name and a value.
local TAKES_TWO = tables.set_of "--mca -mca --gmca --prtemca -genv -env"

---Their first argument that is no option is the user's program.
local IS_INTERPRETER = tables.set_of "python pypy java node ruby perl php lua luajit julia Rscript"

---An interpreter's options that take a value, and those whose value is the program's text.
local TAKES_ONE = tables.set_of [[-cp -classpath --class-path -p --module-path --add-opens
  --add-modules -X -W -r --require -I -t]]
local IS_INLINE = tables.set_of "-c -e -E --eval"

---@return integer # the place of the first word after the launcher's options
local function after_options(words, at, flags)
  local is_flag = tables.set_of(flags)
  while (words[at] or ""):find "^%-" and words[at] ~= "--" do
    local word = words[at]
    local is_whole = is_flag[word] or word:find "=" or word:find "^%-%a%d"
    at = at + (is_whole and 1 or TAKES_TWO[word] and 3 or 2)
  end
  return at
end

local function without_launchers(words)
  local kept, at = {}, 1
  while words[at] do
    local flags = LAUNCHERS[words[at]:match "([^/.]*)[^/]*$"]
    kept[#kept + 1] = not flags and words[at] or nil
    at = flags and after_options(words, at + 1, flags) or at + 1
  end
  return kept
end

local function script_of(interpreter, words)
  local is_after = false
  for at, word in ipairs(words) do
    if is_after and (IS_INLINE[word] or word:find "^[%z<>]") then return nil end
    if is_after and not (word:find "^%-" or TAKES_ONE[words[at - 1]]) then
      return word:match "[^/]+$"
    end
    is_after = is_after or word:match "[^/]*$" == interpreter
  end
end

local function is_program(name) return not IS_PRELUDE[name] and name:find "^[^{$]+$" end

---@param command string
---@return string?
local function title_of(command)
  -- A parameter between a wrapper and its program, as in `nice -n {level} ./p`, is an argument.
  local all = programs.words((command:gsub(" {[%w_:-]+} ", " 0 ")))
  if IS_SHELL[all[1]] and all[2] == "-c" and all[3] and not all[4] then return title_of(all[3]) end
  local words = without_launchers(all)
  local name = tables.find(programs.of(words), is_program)
  local script = name and IS_INTERPRETER[name:match "^(%a+)[%d.]*$"] and script_of(name, words)
  return script and is_program(script) and script
    or name
    or tables.find(programs.of(all), is_program)
end

return title_of
