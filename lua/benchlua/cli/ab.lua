-- `benchlua ab`: a one-liner or a script, with two revisions as one more axis.

local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local judging = require "benchlua.cli.judging"
local loader = require "benchlua.base.loader"
local revisions = require "benchlua.plan.revisions"
local run = require "benchlua.cli.run"
local screen = require "benchlua.base.screen"
local script = require "benchlua.cli.script"
local tables = require "benchlua.base.tables"

local ab = {
  summary = "Say whether one revision of git is slower than another.",
  runs_a_script = true,
  about = "It builds both revisions in scratch copies, runs them in pairs until the result is "
    .. "clear, and names the functions that grew. Your files and .git stay as they are. If the "
    .. "new one is slower, `benchlua bisect` finds the commit.",
  examples = {
    "# Did my uncommitted change help?",
    "benchlua ab HEAD.. --build make './app input'",
    "# In CI: fail if the branch is over 3% slower with 1 or 8 threads",
    "benchlua ab main...HEAD --build make -L n 1,8 --fail-above 3% './app -j{n}'",
    "# Two releases, measured by a script",
    "benchlua ab v1.0..v1.1 solver.lua threads=8",
  },
}

local HIDDEN = tables.set_of [[--tune --baseline --trials --cut-off --reference --reference-name]]

local HELP = {
  ["--build"] = "The command that builds each revision, such as make.",
  ["--budget"] = "Without -r: the time for the runs of one comparison, as in 10m.",
  ["--precision"] = "Without --fail-above: the least change that matters. Default: 2%.",
}

---What may be given beside a script: the flags that replace its fields, and the others.
local FIELDS = { "build", "budget", "precision", "warmup" }
local FOR_A_SCRIPT =
  tables.set_of [[build budget precision warmup rounds out seed keep_output explain
  dry_run quiet verbose fail_above link markdown range commands words parse bisects]]

---@param command table
---@param range string? how the help spells it
function ab.define(command, range)
  range = range or "OLD..NEW"
  local meaning = "Two revisions. With no second, the working tree as it stands. "
    .. "With three dots, the first is the commit at which they parted."
  command:argument("range", meaning):argname(range)
  command
    :option("--fail-above")
    :argname("PERCENT")
    :description "Exit 1 if a point is clearly slower by more than this. 2 means that it cannot tell."
  command
    :option("--link", "Share this file or folder, which git ignores, with the scratch copies.")
    :argname("PATH")
    :count "*"
  command:flag("--markdown", "Print Markdown, for a pull request.")
  command:group("The comparison", table.unpack(command._options, 2)) -- all but --help
  command:flag("--slurm"):hidden(true)
  run.define(command)
  local usage = "Usage: %s %s [OPTIONS] COMMAND\n       %s %s [OPTIONS] SCRIPT.lua [AXIS=V1,V2]..."
  command:usage(usage:format(command._name, range, command._name, range))
  command._arguments[2]:description "It runs in each revision's scratch copy."
  for _, option in ipairs(command._options) do
    if HIDDEN[option._name] then option:hidden(true) end
    option:description(HELP[option._name] or option._description or "")
  end
end

---A revision's name may begin with a dash.
---@param word string
---@return string
function ab.respell(word)
  return (word .. " "):find "^%-[^=/]*%.%.[^/]" and "\0" .. word or run.respell(word)
end

local function revisions_of(options)
  local found = revisions.of(options.range, options.bisects)
  found.limit = options.fail_above and judging.limit(options.fail_above)
  found.links = options.link[1]
    and tables.map(options.link, function(path)
      if not files.identity(path) then fault.about("--link", "there is no %s", fault.show(path)) end
      return files.plain(files.absolute(path))
    end)
  return found
end

---A program may be written in Lua too.
local function is_script(word)
  local source = word:find "%.lua$" and files.read(word, loader.LARGEST)
  return source and source:find "benchlua" or not source and word:find "^%S*%.lua$"
end

local function as_script(options)
  for _, key in ipairs(tables.keys(options)) do
    local is_given = options[key] and (type(options[key]) ~= "table" or options[key][1])
    if is_given and not FOR_A_SCRIPT[key] then
      fault.raise("--%s is for a command: a script sets that itself", (key:gsub("_", "-")))
    end
  end
  options.script, options.runs, options.fields =
    table.remove(options.commands, 1), options.rounds, {}
  options.overrides = options.commands
  for _, field in ipairs(FIELDS) do
    options.fields[field] = tonumber(options[field] or "") or options[field]
  end
end

---@param options table
---@param visit benchlua.Visit?
---@return integer status
function ab.run(options, visit)
  if options.slurm then
    fault.about(
      "--slurm",
      "each pair depends on those before it: run benchlua inside an allocation"
    )
  end
  local module = is_script(options.commands[1]) and script or run
  if module == script then as_script(options) end
  -- The folder knows the commits, wherever the branches are by now.
  options.revisions = visit and visit.experiment.plan.revisions or revisions_of(options)
  screen.is_markdown = options.markdown
  return module.run(options, visit)
end

return ab
