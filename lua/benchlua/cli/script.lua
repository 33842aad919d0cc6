-- `benchlua EXPERIMENT.lua`: runs a script. Other commands run theirs through here too.

local allocation = require "benchlua.run.slurm.allocation"
local bench = require "benchlua"
local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local fields = require "benchlua.plan.fields"
local files = require "benchlua.base.files"
local folder = require "benchlua.store.folder"
local interrupts = require "benchlua.base.interrupts"
local launcher = require "benchlua.run.slurm.launcher"
local loader = require "benchlua.base.loader"
local nodes = require "benchlua.run.slurm.nodes"
local owned = require "benchlua.base.owned"
local screen = require "benchlua.base.screen"
local Session = require "benchlua.app.session"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local values = require "benchlua.base.values"
local variables = require "benchlua.base.variables"

local script = {
  summary = "Run an experiment script.",
  about = "Most experiments fit on one line, so start with `benchlua run`, or with the examples "
    .. "below. The arguments and options that follow are those of a Lua script.",
  runs_a_script = true,
}

---The kinds of workload. Each may wrap those before it.
local KINDS = {
  require "benchlua.run.workload.command",
  require "benchlua.run.slurm.step",
  require "benchlua.run.workload.server",
  (require "benchlua.run.progress"),
}

---The options that `benchlua run` shares.
---@param command table
function script.define_shared(command)
  command:option("--out", "The results folder: new or empty."):argname "DIR"
  command:option("--seed", "Fix the random order of the runs."):argname "N"
  command:flag("--cut-off", "Stop a run that is already far slower than the best point.")
  command
    :option("--keep-output", "How much of each run's output to keep, as in 100MiB, or all.")
    :argname "SIZE"
  command:flag("--explain", "Name the cause and the line, even with a fixed number of runs.")
  command
    :flag("--no-explain", "Leave out the extra runs that do so.")
    :target("explain")
    :action "store_false"
  command:flag("--dry-run", "Print the plan, and run nothing.")
  command:flag("-q --quiet", "Show no progress.")
end

---@param command table
function script.define(command)
  command:argument("script", "A Lua file that calls bench.experiment."):argname "EXPERIMENT.lua"
  command
    :argument("overrides", "Replace the values of one of its parameters.")
    :argname("AXIS=V1,V2")
    :args "*"
  command:option("--runs", "Run each point exactly N times."):argname "N"
  script.define_shared(command)
  command:flag(
    "--ptrace",
    "Stop the threads of a server.pid for their stacks, where perf events are denied."
  )
  command:flag("--slurm", "Submit the rounds as a Slurm job array.")
end

---A byte order mark or CRLF does not count as a change, since an editor may add them.
local function hash(source) return text.hash((text.without_bom(source):gsub("\r\n", "\n"))) end

---@param words string[]? each AXIS=V1,V2
---@return table<string, string[]>
function script.parse_overrides(words)
  local overrides = {}
  for _, word in ipairs(words or {}) do
    local name, list = word:match "^([%a_][%w_-]*)=(.*)$"
    if not name then fault.raise("%s is not of the form AXIS=V1,V2", fault.show(word)) end
    if overrides[name] then fault.raise("the axis '%s' is given twice", name) end
    overrides[name] = list == "" and {} or text.split(list, ",")
  end
  return overrides
end

---@return benchlua.Overrides
local function overrides_of(options)
  local function checked(field)
    return options[field]
      and fault.within("--" .. field, fields.OF_AN_EXPERIMENT[field], options[field])
  end
  return {
    axes = script.parse_overrides(options.overrides),
    revisions = options.revisions,
    fields = tables.merge(options.fields or {}, {
      runs = checked "runs",
      seed = checked "seed",
      explain = options.explain,
      cut_off = options.cut_off,
      keep_output = options.keep_output,
      ptrace = options.ptrace,
    }),
  }
end

---@return benchlua.Platform
local function platform_of(options, visit)
  local submits = options.slurm and not (visit and visit.action)
  return {
    kinds = KINDS,
    scheduler = launcher,
    host = nodes.own_name(),
    seconds_left = allocation.seconds_left,
    rounds_are_jobs = options.slurm,
    jobs = submits and require "benchlua.run.slurm.array" or nil,
  }
end

---@return benchlua.RunningScript
local function identify(source, options, stored)
  local name = options.script or "run.lua"
  local path = files.absolute(name)
  if stored and options.script and stored.hash ~= hash(source) then
    local hint = "put back the copy in the folder (%s), or start a new experiment"
    fault.raise("%s has changed since these runs: " .. hint, name, stored.copy)
  end
  return {
    name = name,
    path = path,
    folder = files.split(path),
    source = source,
    hash = hash(source),
    args = options.words,
    cwd = fault.check(core.realpath "."),
    invocation = stored and stored.invocation or ("%016x"):format(math.random(0)),
    is_generated = not options.script,
  }
end

---@param source string of the script that `options` name, or else of a generated one
---@param options table
---@param outlet benchlua.Outlet
---@param visit benchlua.Visit?
---@return integer status
function script.execute(source, options, outlet, visit)
  screen.quiet = screen.quiet or options.quiet
  outlet.out = options.out and files.absolute(fault.within("--out", values.text, options.out))
  if options.out and not visit then folder.check_unused(options.out) end
  local session = Session.new {
    overrides = overrides_of(options),
    script = identify(source, options, visit and visit.experiment.script),
    platform = platform_of(options, visit),
    outlet = outlet,
    visit = visit,
    is_dry_run = options.dry_run,
  }
  local chunk = loader.compile(source, session.script.name)
  if options.script then
    package.path = ("%s/?.lua;%s"):format(session.script.folder, package.path)
  end
  rawset(os, "getenv", variables.getenv)
  rawset(_G, "arg", { [0] = session.script.name })
  local _ <close> = owned.scope()
  bench.attach(session)
  interrupts.exposed(chunk)
  if visit and session.experiments < visit.experiment.script.index then
    fault.raise "the script ended before it came to this experiment"
  end
  if session.experiments == 0 and options.revisions then
    fault.raise "the script ran no bench.experiment, so there is nothing to compare"
  end
  local has_options = options.out or options.runs or options.slurm or next(session.overrides.axes)
  if session.experiments == 0 and has_options then
    screen.warn "the script ran no bench.experiment, so the options had nothing to act on"
  end
  return session.has_failed and 1 or session.is_undecided and 2 or 0
end

---@param options table
---@param visit benchlua.Visit?
---@return integer status
function script.run(options, visit)
  local source, problem = visit and visit.source, nil
  if not source then
    source, problem = files.read(options.script, loader.LARGEST)
  end
  if not source then return fault.raise("cannot read %s%s", problem, options.hint or "") end
  return script.execute(source, options, {}, visit)
end

return script
