-- The manual page and bash completion, generated from the argument parsers.

local commands = require "benchlua.cli.commands"
local placement = require "benchlua.model.placement"
local tables = require "benchlua.base.tables"
local version = require "benchlua.base.version"

local manual = {}

local function visible_options(parser)
  return tables.filter(parser._options, function(option) return not option._hidden end)
end

local function roff(line)
  return "\\&" .. line:gsub("[\\'-]", { ["\\"] = "\\e", ["'"] = "\\(aq", ["-"] = "\\-" })
end

local function argument_names(element)
  local names = element._argname or element._choices and table.concat(element._choices, "|") or ""
  return type(names) == "table" and table.concat(names, " ") or names
end

local function examples(lines)
  return lines and ".PP\n.nf\n" .. table.concat(tables.map(lines, roff), "\n") .. "\n.fi" or nil
end

local function section(name)
  local parser, module = commands.parser(name), commands.module(name)
  local words, items = { parser._name, "[OPTIONS]" }, {}
  local function item(title, help)
    items[#items + 1] = (".TP\n.B %s\n%s"):format(roff(title), roff(help or ""))
  end
  for _, argument in ipairs(parser._arguments) do
    local title = argument_names(argument) ~= "" and argument_names(argument)
      or argument._name:upper()
    words[#words + 1] = title .. (argument._maxargs > 1 and "..." or "")
    item(title, argument._description)
  end
  for _, option in ipairs(visible_options(parser)) do
    item(table.concat(option._aliases, ", ") .. " " .. argument_names(option), option._description)
  end
  items[#items + 1] = examples(module.examples)
  local title = roff(table.concat(words, " "))
  local purpose = table.concat({ module.summary, module.about }, " ")
  return (".SS %s\n%s\n%s"):format(title, roff(purpose), table.concat(items, "\n"))
end

---@return string
function manual.page()
  return table.concat({
    ('.TH BENCHLUA 1 "" "benchlua %s"'):format(version),
    ".SH NAME\nbenchlua \\- benchmark runner for parallel programs",
    ".SH DESCRIPTION\n" .. roff(commands.PURPOSE),
    "benchlua sweeps a program over thread counts and CPU loads, samples the machine",
    "during each run, and gives the answer with its evidence.",
    ".SH COMMANDS",
    section(nil),
    table.concat(tables.map(commands.NAMES, section), "\n"),
    ".SH EXAMPLES",
    examples(commands.EXAMPLES) or "",
    ".SH EXIT STATUS\n" .. roff(commands.EXIT_STATUS),
    ".SH ENVIRONMENT\n.TP\n.B NO_COLOR\nTurns colour off.",
    ".TP\n.B BENCHLUA_RUN_DIR\nSet for the workload: the folder of its run.",
    ".TP\n.B BENCHLUA_ITERATION, HYPERFINE_ITERATION",
    "Set for the workload: its round, counted from 0, or warmup\\-0 and so on.",
    "A run that is repeated, and an extra run, get the next free number.",
    ".TP\n.B XDG_STATE_HOME\nHolds the results of benchlua run until it ends.\n",
  }, "\n")
end

local COMPLETION = [=[
# bash completion for benchlua. Where it offers nothing, bash completes file names.
_benchlua() {
  local word=${COMP_WORDS[COMP_CWORD]} flags first
  case ${COMP_WORDS[1]} in
%s
  esac
  if [[ ${COMP_WORDS[COMP_CWORD - 1]} == --place ]]; then
    mapfile -t COMPREPLY < <(compgen -P "${word%%"${word##*,}"}" -W "%s" -- "${word##*,}")
  elif [[ $word == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$flags" -- "$word")
  elif ((COMP_CWORD == 1)); then
    mapfile -t COMPREPLY < <(compgen -W "%s" -- "$word"; compgen -f -X '!*.lua' -- "$word"; compgen -d -- "$word")
  elif ((COMP_CWORD == 2)); then
    mapfile -t COMPREPLY < <(compgen -W "$first" -- "$word")
  fi
}
complete -o default -o filenames -F _benchlua benchlua
]=]

local function case_of(name)
  local parser, flags = commands.parser(name), {}
  for _, option in ipairs(visible_options(parser)) do
    tables.append(flags, option._aliases)
  end
  local first = parser._arguments[1] and parser._arguments[1]._choices or {}
  local case = '    %s) flags="%s" first="%s" ;;'
  return case:format(name or "*", table.concat(flags, " "), table.concat(first, " "))
end

---@return string
function manual.completion()
  local cases = tables.append(tables.map(commands.NAMES, case_of), { case_of(nil) })
  local placements, names = table.concat(placement.NAMES, " "), table.concat(commands.NAMES, " ")
  return COMPLETION:format(table.concat(cases, "\n"), placements, names)
end

return manual
