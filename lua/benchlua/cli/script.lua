-- `benchlua EXPERIMENT.lua`: runs a script. Other commands run theirs through here too.

local allocation = require "benchlua.run.slurm.allocation"
local bench = require "benchlua"
local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local folder = require "benchlua.store.folder"
local interrupts = require "benchlua.base.interrupts"
local caps = require "benchlua.model.caps"
local loader = require "benchlua.base.loader"
local nodes = require "benchlua.run.slurm.nodes"
local owned = require "benchlua.base.owned"
local find_axis = require "benchlua.cli.find_axis"
local screen = require "benchlua.base.screen"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local values = require "benchlua.base.values"
local variables = require "benchlua.base.variables"

local script = { summary = "Run an experiment script.", runs_a_script = true }

---The kinds of workload, each built on those before it.
local WORKLOADS = {
  require "benchlua.run.workload.command",
  require "benchlua.run.slurm.step",
  (require "benchlua.run.workload.server"),
}

---What the command line asks of one start of a script, and what has come of it so far.
---@class benchlua.Invocation
---@field script benchlua.Script|{name: string, folder: string, source: string}
---@field workloads benchlua.WorkloadKind[]
---@field overrides table<string, string[]> axis values from AXIS=V1,V2
---@field may_have_axis fun(name: string): boolean
---@field out string?
---@field runs integer?
---@field seed integer?
---@field dry_run boolean?
---@field explain boolean?
---@field fields table? that flags set, in place of the script's
---@field source string? of the script, in place of what its file holds now
---@field make_folder (fun(name: string): string)? in place of results/NAME-TIMESTAMP
---@field host string?
---@field seconds_left fun(): number? until the machine is gone
---@field is_generated boolean? benchlua wrote the script, so its line numbers would only confuse
---@field rounds_are_jobs boolean?
---@field batch table? has other machines run the rounds: `check`, `run` and `MARK`
---@field resume {dir: string, experiment: benchlua.Experiment}?
---@field allows_rebuilt boolean? `resume` may mix runs of two builds
---@field picks string[]? the words of `resume --pick`
---@field additions benchlua.Additions? to the experiment that is resumed
---@field instead_of_resume (fun(plan, experiment, root): integer)? does something else there
---@field on_plan fun(plan: benchlua.Plan)? before it runs
---@field on_results fun(results: benchlua.Results, summary: benchlua.Summary)? for exports
---@field experiments integer how many the script has begun
---@field has_counted_cpus boolean? whether the script has called bench.cpus
---@field failed boolean? whether any run has failed

---The options that `benchlua run` shares.
---@param command table
function script.define_shared(command)
  command:option("--out", "The results folder: new or empty."):argname "DIR"
  command:option("--seed", "Seed of the order of runs."):argname "N"
  command:flag("--cut-off", "Stop a run that is already far slower than the best point.")
  command
    :option("--keep-output", "How much of each run's output to keep, as in 100MiB, or all.")
    :argname "SIZE"
  command:flag("--explain", "Make extra runs that name the cause and the code.")
  command:flag("--no-explain", "Make no extra runs."):target("explain"):action "store_false"
  command:flag("--dry-run", "Print the plan, and run nothing.")
  command:flag("-q --quiet", "Show no progress.")
end

---@param command table
function script.define(command)
  command:argument("script", "A Lua file that calls bench.experiment."):argname "EXPERIMENT.lua"
  command:argument("overrides", "Replace the values of an axis."):argname("AXIS=V1,V2"):args "*"
  command:option("--runs", "Run exactly N rounds."):argname "N"
  script.define_shared(command)
  command:flag(
    "--ptrace",
    "Stop the threads of a server.pid for their stacks, where perf events are denied."
  )
  command:flag("--slurm", "Submit the rounds as a Slurm job array.")
end

---Of the text as it is after any editor.
---@param source string
---@return string
function script.hash(source) return text.hash((text.without_bom(source):gsub("\r\n", "\n"))) end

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

local function take_options(invocation, options)
  screen.quiet = screen.quiet or options.quiet
  invocation.overrides = script.parse_overrides(options.overrides)
  invocation.runs = options.runs
    and fault.within("--runs", values.integer(1, caps.runs), options.runs)
  invocation.seed = options.seed
    and fault.within("--seed", values.integer(0, 1 << 53), options.seed)
  invocation.dry_run, invocation.rounds_are_jobs = options.dry_run, options.slurm
  invocation.batch = options.slurm
      and not invocation.instead_of_resume
      and require "benchlua.run.slurm.array"
    or nil
  invocation.explain = options.explain
  invocation.fields =
    { cut_off = options.cut_off, keep_output = options.keep_output, ptrace = options.ptrace }
  invocation.out = options.out and files.absolute(fault.within("--out", values.text, options.out))
  if options.out and not invocation.resume then folder.check_unused(options.out) end
end

---@param name string
---@param source string
---@param options table
---@param preset table? of the command that calls this
---@return integer status
function script.execute(name, source, options, preset)
  local invocation = tables.merge(preset or {}, { workloads = WORKLOADS, experiments = 0 })
  invocation.host, invocation.seconds_left = nodes.own_name(), allocation.seconds_left
  function invocation.may_have_axis(axis) return find_axis.may_have_axis(name, source, axis) end
  take_options(invocation, options)
  local path, resumed =
    files.absolute(name), invocation.resume and invocation.resume.experiment.script
  invocation.script = {
    name = name,
    path = path,
    folder = files.split(path),
    source = source,
    hash = script.hash(source),
    args = options.words,
    cwd = fault.check(core.realpath "."),
    invocation = resumed and resumed.invocation or ("%016x"):format(math.random(0)),
  }
  if resumed and options.script and resumed.hash ~= invocation.script.hash then
    local hint = "put back the copy in the folder (%s), or start a new experiment"
    fault.raise("%s has changed since these runs: " .. hint, name, resumed.copy)
  end
  local chunk = loader.compile(source, name)
  if options.script then
    package.path = ("%s/?.lua;%s"):format(invocation.script.folder, package.path)
  end
  rawset(os, "getenv", variables.getenv)
  rawset(_G, "arg", { [0] = name })
  local _ <close> = owned.scope()
  bench.attach(invocation)
  interrupts.exposed(chunk)
  if resumed and invocation.experiments < resumed.index then
    fault.raise "the script ended before it came to this experiment"
  end
  local has_options = options.out or options.runs or options.slurm or next(invocation.overrides)
  if invocation.experiments == 0 and has_options then
    screen.warn "the script ran no bench.experiment, so the options had nothing to act on"
  end
  return invocation.failed and 1 or 0
end

---@param options table
---@param preset table?
---@return integer status
function script.run(options, preset)
  local source, problem = preset and preset.source, nil
  if not source then
    source, problem = files.read(options.script, loader.LARGEST)
  end
  if not source then return fault.raise("cannot read %s%s", problem, options.hint or "") end
  return script.execute(options.script, source, options, preset)
end

return script
