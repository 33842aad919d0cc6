-- The command line's grammar. The help, the manual page and the completion all come from it.

local argparse = require "argparse"
local dashes = require "benchlua.cli.dashes"
local fault = require "benchlua.base.fault"
local screen = require "benchlua.base.screen"
local tables = require "benchlua.base.tables"

local commands = {}

---@class benchlua.Command
---@field summary string
---@field about string? what it does, and what to do next
---@field examples string[]?
---@field respell (fun(word: string): string)? rewrites each flag before the parser sees it
---@field has_nothing_to_stop boolean? it starts no process, so Ctrl-C may break it off anywhere
---@field ends_at_ctrl_c boolean? Ctrl-C is its normal end, and gives the exit status 0
---@field runs_a_script boolean? so `resume` can run it again
---@field define fun(command: table)
---@field run fun(options: table, visit: benchlua.Visit?): integer

commands.NAMES = {
  "run",
  "tune",
  "watch",
  "burn",
  "cpu",
  "resume",
  "explain",
  "report",
  "compare",
  "ab",
  "bisect",
  "predict",
  "new",
  "collectors",
  "doctor",
}

---The commands that only benchlua itself starts.
local IS_INTERNAL = tables.set { "sampler", "slurm-task", "slurm-node" }

local GIVES_AN_ANSWER =
  tables.set_of "script run tune watch resume explain report compare ab bisect predict"

local MEASURES_A_COMMAND = tables.set_of "run tune ab bisect"

commands.PURPOSE = "How many threads should a program use, and what holds it back?"

commands.EXAMPLES = {
  "# Choose a count, and find the line that holds it back",
  "benchlua run -L threads 1,2,4,8 './app --threads {threads}'",
  "# Size a long job from its first steps",
  "benchlua run -L np 2,4,8 --progress 'step%s+(%d+)' 'mpirun -np {np} ./solver'",
  "# Tune the settings of malloc, OpenMP and other runtimes",
  "benchlua tune './solver mesh.in'",
  "# Guard a build: fail if the working tree is slower than main",
  "benchlua ab main.. --build make --fail-above 3% './app input'",
  "# Load a CPU",
  "benchlua burn 30 --cpus 0 --for 1m",
  "# Write a collector, or an experiment as a script",
  "benchlua new collector queue",
  "benchlua new experiment solver && benchlua solver.lua threads=1,2,4",
}

commands.EXIT_STATUS = "0 all runs ok; 1 a run failed, or a gate found a regression; "
  .. "2 a wrong call or script, a disk fault, or a gate cannot tell; 128+N signal N."

---@param name string? nil for a script
---@return benchlua.Command
function commands.module(name)
  if name and IS_INTERNAL[name] then name = "internal." .. name:gsub("%-", "_") end
  return (require("benchlua.cli." .. (name or "script")))
end

local function examples_text(examples) return "Examples:\n   " .. table.concat(examples, "\n   ") end

local function overview()
  local function entry(name) return ("   %-12s%s"):format(name, commands.module(name).summary) end
  return ("Other commands, each with its own --help:\n%s\n\n%s\n\n%s"):format(
    table.concat(tables.map(commands.NAMES, entry), "\n"),
    examples_text(commands.EXAMPLES),
    screen.wrap("Exit status: " .. commands.EXIT_STATUS)
  )
end

---"-r, --runs N", where argparse would give each spelling a line.
local function one_line_label(option)
  local words = { table.concat(option._public_aliases, ", ") }
  return { table.concat(tables.append(words, option:_get_argument_list()), " ") }
end

---@param name string? nil for a script
---@param for_help boolean? the overview loads every command, so it is left out otherwise
---@return table parser
function commands.parser(name, for_help)
  local module = commands.module(name)
  local title = name and "benchlua " .. name or "benchlua"
  local purpose = name and module.summary or commands.PURPOSE
  local parser = argparse(title, table.concat({ purpose, module.about }, "\n\n"))
  parser:help_max_width(80):usage_max_width(80):help_description_margin(27)
  module.define(parser)
  if GIVES_AN_ANSWER[name or "script"] then
    parser:flag("--verbose", "Print the whole answer, and not only what fits the screen.")
  end
  for _, option in ipairs(parser._options) do
    option._get_label_lines = one_line_label
  end
  if module.examples then parser:epilog(examples_text(module.examples)) end
  if not name then parser:flag("-V --version", "Show the version.") end
  if not name and for_help then parser:epilog(overview()) end
  return parser
end

---@param words string[]
---@return benchlua.Command
---@return table options
function commands.parse(words)
  local name = (tables.has(commands.NAMES, words[1]) or IS_INTERNAL[words[1]]) and words[1] or nil
  local given = tables.set(words)
  local parser = commands.parser(name, given["-h"] or given["--help"])
  local respell = commands.module(name).respell or tostring
  local ok, options = dashes.parse(parser, tables.after(words, name and 1 or 0), respell)
  if not ok then
    local may_lack_quotes = MEASURES_A_COMMAND[name] and options:find "^unknown option"
    -- Every letter is near to any other, so a list of them helps nobody.
    local problem = options:gsub("\nDid you mean one of these: '%-%a'.*", "")
      .. (may_lack_quotes and "\nIf it belongs to your command, put that in quotes." or "")
    fault.raise("%s\nSee `benchlua %s--help`.", problem, name and name .. " " or "")
  end
  -- `resume` and `tune` parse other command lines, and cannot import the module that imports them.
  options.words, options.parse = words, commands.parse
  options.hint = not name and fault.suggest(options.script, commands.NAMES) or nil
  return commands.module(name), options
end

return commands
