-- `benchlua tune`: two one-liners in one folder. The first shows where the time goes, and the
-- second tunes the knobs that could help.

local argparse = require "argparse"
local benchmarks = require "benchlua.cli.run.benchmarks"
local core = require "benchlua.core"
local env_source = require "benchlua.app.tune.env_source"
local fault = require "benchlua.base.fault"
local fields = require "benchlua.plan.fields"
local interrupts = require "benchlua.base.interrupts"
local look = require "benchlua.app.tune.look"
local lua_source = require "benchlua.base.lua_source"
local oneliner = require "benchlua.cli.run.oneliner"
local outlets = require "benchlua.cli.run.outlet"
local publish = require "benchlua.app.publish"
local reader = require "benchlua.store.reader"
local run = require "benchlua.cli.run"
local screen = require "benchlua.base.screen"
local script = require "benchlua.cli.script"
local shell = require "benchlua.base.shell"
local tables = require "benchlua.base.tables"
local witness = require "benchlua.app.tune.witness"

local tune = {
  summary = "Find the environment variables that make a command faster.",
  about = "It tries the settings of malloc, OpenMP, BLAS, MPI, Go, the JVM and Node.js that could "
    .. "help, checks that the output stays the same, and ends with a line to copy. The "
    .. "command runs many times. To search your program's own options, use `benchlua run "
    .. "--tune`.",
  runs_a_script = true,
  respell = run.respell,
  examples = {
    "benchlua tune './solver mesh.in'",
    "benchlua tune --same-output=result.txt --budget 20m 'python3 fit.py'",
    "benchlua tune --progress '^step (%d+)' 'mpirun -np 2 ./simulate'",
    "# Your own knobs, of which the first values are your present setting",
    "benchlua run --tune b 64,32,128 --tune alg a,b './solver -b {b} -a {alg}'",
  },
}

local FROM_RUN = tables.set_of [[--setup --prepare --conclude --cleanup --check --same-output
  --same-file --tolerance --ignore-lines --shell -N --ignore-failure --ignore-codes --input --cpus
  --timeout --progress --progress-file --total --skip --measure --metric --pick --minimize
  --maximize --at-most --at-least --out --seed --cut-off --keep-output --quiet]]

---Without --budget, a tuning takes under two minutes, or the time of this many runs if that is
---more.
local USUAL_SECONDS, USUAL_RUNS = 105, 60

---A smaller gain is not worth a setting that has to be remembered.
local LEAST_GAIN = "3%"

---@param command table
function tune.define(command)
  command:usage "Usage: benchlua tune [OPTIONS] COMMAND"
  command:argument("command", "The command, as you run it now."):argname "COMMAND"
  command:option("--budget", "The time to spend. Default: 105s, or that of 60 runs."):argname "TIME"
  command:option("--precision", "The least gain that counts. Default: 3%."):argname "SHARE"
  local of_run = argparse()
  run.define(of_run)
  for _, option in ipairs(of_run._options) do
    if FROM_RUN[option._aliases[#option._aliases]] then table.insert(command._options, option) end
  end
end

---The options of the `benchlua run` that both experiments build on.
---@return table options
---@return table<string, string> variables from before the program, where they would undo a knob
local function as_run(given)
  local variables, command = shell.assignments(given.command)
  local options = tables.merge(select(2, given.parse { "run", "--", command }), given)
  if not options.check then
    options.if_repeatable = not (options.same_output or options.same_file) or nil
    options.same_output, options.same_file = true, options.same_file or options.progress_file
    table.insert(options.ignore_lines, "^Picked up JAVA_TOOL_OPTIONS: ")
  end
  return options, variables
end

---@param offers benchlua.Offer[]
local function tuning_script(options, variables, offers, seconds)
  local values, baseline = {}, {}
  for _, offer in ipairs(offers) do
    values[offer.knob.name], baseline[offer.knob.name] = offer.values, offer.values[1]
  end
  return oneliner.script(options, benchmarks.of(options), {
    tune = lua_source.map(values),
    baseline = lua_source.map(baseline),
    env = env_source(offers, variables),
    -- Only a budget that the user has set may stop a run before its end.
    [options.budget and "budget" or "usual_budget"] = seconds,
    precision = not options.precision and LEAST_GAIN or nil,
    explain = false,
    on_failure = "continue",
  })
end

---Runs the command twice as it is. The summary of these runs is shown only if the command fails.
---@return integer status
---@return benchlua.Results
local function take_look(options, variables, outlet, visit)
  local results
  local function keep(made) results = made end
  local two_runs = options.budget and { min_runs = 2, max_runs = 2 } or { rounds = 2 }
  options = tables.merge(options, two_runs, {
    explain = true,
    fields = { collectors = { "system", "threads", witness.new(variables) } },
  })
  local env = lua_source.map(variables)
  local source = oneliner.script(options, benchmarks.of(options), { env = env })
  screen.silent = true
  local status = script.execute(source, options, tables.merge(outlet, { export = keep }), visit)
  screen.silent = false
  if status ~= 0 and results then publish.show(results, { seen_live = true }) end
  return status, results
end

local function look_and_tune(options, variables, outlet, visit)
  local began = core.now()
  if visit and visit.additions then -- they are meant for the tuning
    options.budget, visit.additions = visit.additions.budget or options.budget, nil
  end
  local budget = options.budget
    and fault.within("--budget", fields.OF_AN_EXPERIMENT.budget, options.budget)
  local status, results = take_look(options, variables, outlet, visit)
  if status ~= 0 or interrupts.signal() then return status end
  local seen = look.of(results, variables, options.check ~= nil)
  local total = budget or math.max(USUAL_SECONDS, USUAL_RUNS * seen.seconds)
  local seconds = math.max(1, math.floor(total - (core.now() - began)))
  look.tell(seen, results, seconds)
  if not seen.offers[1] then return 0 end
  local source = tuning_script(options, variables, seen.offers, seconds)
  return script.execute(source, tables.merge(options, { out = false }), look.outlet(results))
end

---@param given table
---@param visit benchlua.Visit?
---@return integer status
function tune.run(given, visit)
  local options, variables = as_run(given)
  screen.quiet = screen.quiet or options.quiet
  local outlet = outlets.new(options, benchmarks.of(options), visit)
  local _ <close> = setmetatable({}, { __close = outlet.close or function() end })
  if visit and (visit.action or visit.experiment.plan.tune) then
    -- The knobs were chosen once, and the folder's copy of the script has them.
    local source = visit.source
      or fault.check(reader.script(reader.open(visit.dir)), "the folder has lost its script.lua")
    return script.execute(source, options, outlet, visit)
  end
  return look_and_tune(options, variables, outlet, visit)
end

return tune
