-- `benchlua run`: an experiment with no script, in hyperfine's spelling.

local exports = require "benchlua.report.exports"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local oneliner = require "benchlua.cli.oneliner"
local screen = require "benchlua.base.screen"
local script = require "benchlua.cli.script"
local tables = require "benchlua.base.tables"
local template = require "benchlua.command.template"
local text = require "benchlua.base.text"
local values = require "benchlua.base.values"

local run = {
  summary = "Benchmark commands with no script; takes hyperfine's options.",
  runs_a_script = true,
  examples = {
    "benchlua run -P threads 1 8 'xz -T{threads} -k -c big > /dev/null'",
    "benchlua run -w 1 -r 20 'gzip -c big' 'zstd -c big' --export-json out.json",
    "benchlua run -L threads 1,2,4 --load 0,50 'make -Bj{threads}' --print-script",
  },
}

---Flags, their arguments, and help. A "*" may be repeated.
local OPTIONS = {
  { "-w --warmup", "N", "Rounds to run first, and not record." },
  { "-r --runs", "N", "Run exactly N rounds.", target = "rounds" },
  { "-m --min-runs", "N", "At least N rounds." },
  { "-M --max-runs", "N", "At most N rounds." },
  { "-P --parameter-scan", { "VAR", "MIN", "MAX" }, "Sweep {VAR} over a range.", count = "*" },
  { "-D --parameter-step-size", "STEP", "The step of -P." },
  {
    "-L --parameter-list",
    { "VAR", "VALUES" },
    "Sweep {VAR} over a list with commas.",
    count = "*",
  },
  { "--scale", "VAR", "The parameter that counts threads. Default: threads." },
  { "--load", "PERCENTS", "Sweep over background CPU loads, as in 0,30." },
  { "-s --setup", "CMD", "Run once, before all runs." },
  { "-p --prepare", "CMD", "Run before each run; once, or once for each command.", count = "*" },
  { "-C --conclude", "CMD", "Run after each run; once, or once for each command.", count = "*" },
  { "-c --cleanup", "CMD", "Run once, after all runs." },
  { "-S --shell", "SHELL", "The shell, as in 'bash --norc'; or default, or none." },
  { "-N", nil, "Use no shell.", target = "no_shell" },
  { "-n --command-name", "NAME", "A name for each command in turn.", count = "*" },
  { "-i --ignore-failure", nil, "Count runs that exit non-zero. =1,2 names the codes." },
  { "-u --time-unit", "UNIT", "microsecond, millisecond or second." },
  { "--input", "FILE", "The commands' standard input." },
  { "--show-output", nil, "Show what the commands print." },
  { "--cpus", "LIST", "Confine the commands to these CPUs." },
  { "--timeout", "TIME", "Limit for one run." },
  { "--collect", "NAMES", "Collectors or their files, with commas; or none.", count = "*" },
  { "--export-json", "FILE", "Write hyperfine's JSON; - is standard output." },
  { "--export-csv", "FILE", "Write hyperfine's CSV." },
  { "--export-markdown", "FILE", "Write hyperfine's Markdown table." },
  { "--print-script", nil, "Print the same experiment as Lua, and run nothing." },
}

local UNSUPPORTED = {
  ["--export-asciidoc"] = "use --export-markdown",
  ["--export-orgmode"] = "use --export-markdown",
  ["--output"] = "each run's output is kept in the results folder",
  ["--reference"] = "the first command is the reference",
  ["--reference-name"] = "the first command is the reference; name it with -n",
  ["--sort"] = "points keep the order given",
  ["--style"] = "use --quiet or NO_COLOR",
}

---@param command table
function run.define(command)
  command:usage "Usage: benchlua run [OPTIONS] COMMAND..."
  command:argument("commands", "One or more commands to compare."):argname("COMMAND"):args "+"
  for _, option in ipairs(OPTIONS) do
    local names, argument, help = option[1], option[2], option[3]
    local element = argument and command:option(names, help):argname(argument)
      or command:flag(names, help)
    if type(argument) == "table" then element:args(#argument) end
    if option.count then element:count(option.count) end
    if option.target then element:target(option.target) end
  end
  command:option("--ignore-codes"):hidden(true)
  script.define_shared(command)
end

---argparse has no flag whose value is optional and only joined by "=".
---@param word string
---@return string
function run.respell(word)
  local flag = word:match "^%-%-[%w-]+"
  if UNSUPPORTED[flag] then
    fault.raise("hyperfine's %s is not supported: %s", flag, UNSUPPORTED[flag])
  end
  return (word:gsub("^%-%-ignore%-failure=", "--ignore-codes="):gsub("^%-i=", "--ignore-codes="))
end

local function export(path, content)
  if path == "-" then return screen.print(content) end
  local file <close>, problem = io.open(path, "wb")
  local ok, failure = fault.check(file, problem):write(content)
  if not ok or not fault.check(file):flush() then
    fault.raise("cannot write %s: %s", path, failure or "no space")
  end
end

local function exporter(options, time_unit)
  local paths = {}
  for kind in pairs(exports.FORMATS) do
    local path = options["export_" .. kind]
    if path and (files.is_folder(path) or not files.is_folder((files.split(path)))) then
      local cause = "cannot write %s: it must be a file in a folder that exists"
      fault.about("--export-" .. kind, cause, path)
    end
    paths[kind] = path
  end
  local position = {}
  for index, label in ipairs(oneliner.labels(options)) do
    position[text.utf8(label)] = index
  end
  local function identify(params)
    local index = #options.commands > 1 and position[params.command] or 1
    local others = tables.merge(params)
    if #options.commands > 1 then others.command = nil end
    return options.command_name[index] or options.commands[index], others
  end
  return next(paths)
    and function(results)
      local entries = exports.entries(results, identify, template.text)
      for _, kind in ipairs(tables.keys(paths)) do
        export(paths[kind], exports.FORMATS[kind](entries, time_unit))
      end
    end
end

---hyperfine pastes values as shell code, so its users may expect several words from one.
local function warn_of_spaces(options)
  for _, list in ipairs(options.parameter_list) do
    local bare = "%s{" .. list[1]:gsub("%p", "%%%0") .. "}%s"
    local function has_it_bare(command) return (" " .. command .. " "):find(bare) end
    if list[2]:find "%s" and tables.find(options.commands, has_it_bare) then
      local warning = "each value of {%s} stays one word; {%s:raw} pastes it as shell code"
      screen.warn(warning:format(list[1], list[1]))
    end
  end
end

---@param options table
---@param wishes table?
---@return integer status
function run.run(options, wishes)
  options.ignore_failure = options.ignore_codes or options.ignore_failure and "all-non-zero"
  local source = oneliner.script(options)
  if options.print_script then
    screen.print(source)
    return 0
  end
  warn_of_spaces(options)
  local unit = options.time_unit
    and fault.within("-u", values.one_of("microsecond", "millisecond", "second"), options.time_unit)
  local own = { time_unit = unit, on_results = exporter(options, unit), unseen = true }
  return script.execute("run.lua", source, options, tables.merge(own, wishes or {}))
end

return run
