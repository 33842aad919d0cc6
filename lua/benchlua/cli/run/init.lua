-- `benchlua run`: an experiment with no script, in hyperfine's spelling.

local benchmarks = require "benchlua.cli.run.benchmarks"
local fault = require "benchlua.base.fault"
local fields = require "benchlua.plan.fields"
local hints = require "benchlua.cli.run.hints"
local judging = require "benchlua.cli.judging"
local oneliner = require "benchlua.cli.run.oneliner"
local outlets = require "benchlua.cli.run.outlet"
local screen = require "benchlua.base.screen"
local script = require "benchlua.cli.script"
local tables = require "benchlua.base.tables"
local values = require "benchlua.base.values"

local run = {
  summary = "Measure a command, choose its count, and name what holds it back.",
  about = "Write {VAR} in the command, and give its values with -L or -P. Each combination of "
    .. "values is a point. A VAR named threads, ranks, np, j, jobs or workers is a count: the "
    .. "answer says which to use, and why more do not help. Compile with -g to get lines. "
    .. "Without -r, it takes about 2 minutes at most, or one run of each point. It accepts all "
    .. "of hyperfine's options.",
  runs_a_script = true,
  examples = {
    "# Choose a count, and find the line that holds it back",
    "benchlua run -L threads 1,2,4,8 'OMP_NUM_THREADS={threads} ./app'",
    "# Choose two counts together",
    "benchlua run -P n 1 8 -P t 1 8 --scale n,t --where 'n*t<=8' './job {n} {t}'",
    "# Size a long job, in a copy of its folder, and estimate a larger count",
    "benchlua run -L j 2,4,8 --progress 'step%s+(%d+)' --total 90000 './sim -j{j}'",
    "benchlua predict results/latest j=32",
    "# Tune two knobs, and check that the output stays the same",
    "benchlua run --tune a 8,16,32 --tune b on,off --same-output './app {a} {b}'",
    "# Compare two commands, on an idle and on a busy machine",
    "benchlua run --load 0,50 'gzip -c big' 'zstd -c big'",
  },
}

---Under each title: flags, their arguments, and help. A "*" may be repeated.
local GROUPS = {
  {
    title = "What to try",
    {
      "-L --parameter-list",
      { "VAR", "VALUES" },
      "Try each of these values of {VAR}, as in 1,2,4.",
      count = "*",
    },
    { "-P --parameter-scan", { "VAR", "MIN", "MAX" }, "Try a range of {VAR}.", count = "*" },
    { "-D --parameter-step-size", "STEP", "The step of -P." },
    { "--where", "EXPR", "Keep only these points, as in 'ranks*threads<=8'." },
    { "--place", "NAMES", "Try ways to pin the workers, as in free,compact,spread,smt." },
    { "--load", "PERCENTS", "Try background CPU loads, as in 0,30." },
    { "--reference", "CMD", "A command to compare the others with." },
    { "--reference-name", "NAME", "Its name." },
  },
  {
    title = "How long to measure",
    { "-r --runs", "N", "Run each point exactly N times.", target = "rounds" },
    { "-m --min-runs", "N", "Run each point at least N times." },
    { "-M --max-runs", "N", "Run each point at most N times." },
    { "-w --warmup", "N", "First run each point N times, without recording it." },
    { "--budget", "TIME", "Without -r: the time to spend, as in 10m." },
    { "--precision", "SHARE", "Without -r: stop when the intervals are this narrow, as in 2%." },
    { "--timeout", "TIME", "The time limit for one run." },
  },
  {
    title = "A long job, whose runs are killed once their rate is known",
    { "--progress", "PATTERN", "A Lua pattern for the work done so far, as in '^step (%d+)'." },
    { "--progress-file", "FILE", "Look for that pattern in this log, and not in the output." },
    { "--total", "N", "The work of the whole job, to project its time." },
    { "--skip", "TIME", "With --progress: do not measure before this time." },
    { "--measure", "TIME", "With --progress: measure for this long." },
  },
  {
    title = "Tuning, and checking the result",
    { "--tune", { "VAR", "VALUES" }, "Search for the best of these values of {VAR}.", count = "*" },
    { "--baseline", "SETTING", "Your present setting, as in a=1,b=2. Default: the first values." },
    { "--trials", "N", "With --tune: try at most N combinations." },
    { "--check", "CMD", "Run on each run's output; a failure rules the point out." },
    { "--same-output", nil, "Rule out a point whose output differs. =FILE compares that file." },
    { "--tolerance", "SHARE", "With --same-output: numbers may differ by this, as in 1e-9." },
    { "--ignore-lines", "PATTERN", "With --same-output: lines to pass over.", count = "*" },
  },
  {
    title = "Around the runs",
    { "-s --setup", "CMD", "Run once, before all runs." },
    { "--build", "CMD", "Build into the folder {build}, once for each value of its {VAR}s." },
    {
      "-p --prepare",
      "CMD",
      "Run before each run. Give one, or one for each command.",
      count = "*",
    },
    {
      "-C --conclude",
      "CMD",
      "Run after each run. Give one, or one for each command.",
      count = "*",
    },
    { "-c --cleanup", "CMD", "Run once, after all runs." },
    { "-S --shell", "SHELL", "The shell, as in 'bash --norc'; or default, or none." },
    { "-N", nil, "Use no shell.", target = "no_shell" },
    { "--input", "FILE", "The commands' standard input." },
    { "--cpus", "LIST", "Confine the commands to these CPUs." },
    { "-i --ignore-failure", nil, "Count runs that exit non-zero. =1,2 names the codes." },
    {
      "--collect",
      "NAMES",
      "What to sample, as in system,threads,mine.lua; or none.",
      count = "*",
    },
  },
  {
    title = "Output",
    {
      "-n --command-name",
      "NAME",
      "A name for each command or point; may hold {VAR}.",
      count = "*",
    },
    { "-u --time-unit", "UNIT", "microsecond, millisecond or second." },
    { "--style", "TYPE", "auto, basic, full, nocolor, color or none." },
    {
      "--output",
      "WHERE",
      "The commands' output goes to null, pipe, inherit or ./FILE.",
      count = "*",
    },
    { "--show-output", nil, "Show what the commands print." },
    { "--export-json", "FILE", "Write hyperfine's JSON; - is standard output." },
    { "--export-csv", "FILE", "Write hyperfine's CSV." },
    { "--export-markdown", "FILE", "Write hyperfine's Markdown table." },
    { "--export-asciidoc", "FILE", "Write the same table as AsciiDoc." },
    { "--export-orgmode", "FILE", "Write the same table for Org mode." },
    { "--sort", "METHOD", "The order of exported tables: command or mean-time." },
    { "--print-script", nil, "Print the same experiment as Lua, and run nothing." },
  },
}

---What each --style sets on the screen.
local STYLES = {
  auto = {},
  basic = { colour = false, is_live = false },
  full = { colour = true, is_live = true },
  nocolor = { colour = false, is_live = true },
  color = { colour = true, is_live = false },
  none = { silent = true, quiet = true },
}

local function check_choices(options)
  local function check(flag, value, checker) return value and fault.within(flag, checker, value) end
  check("-u", options.time_unit, fields.OF_AN_EXPERIMENT.time_unit)
  check("--sort", options.sort, values.one_of("auto", "command", "mean-time"))
  check("--style", options.style, values.one_of(table.unpack(tables.keys(STYLES))))
end

local function add_option(command, option)
  local names, argument, help = option[1], option[2], option[3]
  local element = argument and command:option(names, help):argname(argument)
    or command:flag(names, help)
  if type(argument) == "table" then element:args(#argument) end
  if option.count then element:count(option.count) end
  if option.target then element:target(option.target) end
  return element
end

---@param command table
function run.define(command)
  command:usage "Usage: benchlua run [OPTIONS] COMMAND..."
  command:argument("commands", "One or more commands to compare."):argname("COMMAND"):args "+"
  for _, group in ipairs(GROUPS) do
    local options = tables.map(group, function(option) return add_option(command, option) end)
    command:group(group.title, table.unpack(options))
  end
  local first = #command._options + 1
  judging.define(command)
  command:group("Choosing the winner", table.unpack(command._options, first))
  command:option("--ignore-codes"):hidden(true)
  command:option("--same-file"):hidden(true)
  script.define_shared(command)
end

---argparse has no flag whose value is optional and only joined by "=", and does not know "-r=3".
---@param word string
---@return string
function run.respell(word)
  word = word:gsub("^%-%-ignore%-failure=", "--ignore-codes="):gsub("^%-i=", "--ignore-codes=")
  word = word:gsub("^%-%-same%-output=", "--same-file=")
  return (word:gsub("^(%-%a)=(.)", "%1%2"))
end

---@param options table
---@param visit benchlua.Visit?
---@return integer status
function run.run(options, visit)
  check_choices(options)
  hints.on_names(options)
  local set = benchmarks.of(options)
  local source = oneliner.script(options, set)
  if set.lists_points and visit and visit.additions and next(visit.additions.values) then
    fault.raise "no point can be added, because an option of this one-liner was given for each point"
  end
  if options.print_script then
    screen.print(source)
    return 0
  end
  screen.quiet = screen.quiet or options.quiet
  for setting, value in pairs(STYLES[options.style or "auto"]) do
    screen[setting] = value
  end
  hints.on_quotes(options)
  hints.on_values(options, set)
  local outlet = outlets.new(options, set, visit)
  local ok, result = pcall(script.execute, source, options, outlet, visit)
  if outlet.close then outlet.close() end
  return ok and result or error(result, 0)
end

return run
