-- `require "benchlua"`: the public interface. Modules load on first use, since every collector
-- thread requires this one too.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local kit = require "benchlua.collect.kit"

local bench = {}

bench.version = require "benchlua.base.version"

---@type benchlua.Session absent in a collector's thread
local session

---For the command line, before it runs a script.
---@private
---@param given benchlua.Session
function bench.attach(given) session = given end

local function folder() return session and session.script.folder end

---The line on which the call sets `field`, or else the line of the call.
local function line_of(field, call)
  local is_name = type(field) == "string" and field:find "^[%w_]+$"
  local file <close> = is_name and io.open(call.source:sub(2)) or nil
  if not file then return call.currentline end
  local number = 0
  for line in file:lines() do
    number = number + 1
    if number >= call.currentline and line:find("^[^-]*%f[%w_]" .. field .. "%s*=") then
      return number
    end
  end
  return call.currentline
end

---Calls a module's function. An error then names the line of the user's script, and not one of
---ours.
local function checked(module, name, ...)
  local ok, result = pcall(require(module)[name], ...)
  if ok then return result end
  local level, call = 2, debug.getinfo(2, "Sl")
  while call and not call.source:find "^@" do
    level = level + 1
    call = debug.getinfo(level, "Sl")
  end
  if not call or type(result) ~= "string" or session and session.script.is_generated then
    error(result, 0)
  end
  fault.raise("%s:%d: %s", call.source:sub(2), line_of(fault.field_of(result), call), result)
end

---Runs a sweep at once. See docs/reference.md for the fields.
---@param fields benchlua.Fields
---@return benchlua.Returned
function bench.experiment(fields)
  return session:run(checked("benchlua.app.session", "plan", session, fields))
end

---One run with collectors. Raises a `test_failure` unless it ends well.
---@param cmd string|string[]
---@param stats (string|benchlua.Collector)[]?
---@param outfile string? the output goes to OUTFILE.out and OUTFILE.err
---@param outdir string? must not exist
---@param options table? an experiment's settings for one run
---@return benchlua.Run
function bench.run_test(cmd, stats, outfile, outdir, options)
  local script, platform = session.script, session.platform
  local plan =
    checked("benchlua.app.run_test", "plan", script, platform, cmd, stats, outfile, outdir, options)
  return require("benchlua.app.run_test").run(plan, session.is_dry_run)
end

---Estimates counts that were not measured. See docs/size-a-long-job.md.
---@param source string|benchlua.Returned a results folder, a CSV file, or an experiment's result
---@param counts table<string, benchlua.Value|benchlua.Value[]> such as { ranks = { 128, 256 } }
---@return benchlua.Predictions
function bench.predict(source, counts)
  return checked("benchlua.app.predict", "for_script", source, counts)
end

---Numbers that are given as text, such as "1.0", keep their decimals in commands and names.
---@param first number|string
---@param last number|string
---@param step (number|string)?
---@return number[]
function bench.range(first, last, step)
  return checked("benchlua.plan.axes", "range", first, last, step)
end

---`first`, doubled as far as `last`.
---@param first number
---@param last number
---@return number[]
function bench.powers(first, last) return checked("benchlua.plan.axes", "powers", first, last) end

---An axis on which benchlua finds the best count without trying all.
---@param least integer
---@param most integer
---@return table
function bench.search(least, most) return checked("benchlua.plan.axes", "search", least, most) end

---An axis of ways to pin the workers. See docs/choose-a-count.md.
---@param names ("free"|"compact"|"spread"|"smt")[]
---@return string[]
function bench.placements(names) return checked("benchlua.plan.placing.axis", "axis", names) end

---An experiment's `command` that starts an MPI program with the flags for each point's ranks,
---threads and placement.
---@param options benchlua.MpirunOptions|(string|number)[]
---@return benchlua.Mpirun
function bench.mpirun(options) return checked("benchlua.plan.placing.mpirun", "new", options) end

---An experiment's `check` that compares each run's output with the baseline's or the smallest
---count's. See docs/tune.md.
---@param options benchlua.SameOutput?
---@return benchlua.SameOutput
function bench.same_output(options) return checked("benchlua.plan.check", "same_output", options) end

---A built-in, a file or a table, with options such as `interval`.
---@param name string|benchlua.Collector
---@param options table?
---@return benchlua.Collector
function bench.collector(name, options)
  return checked("benchlua.plan.collectors", "configure", name, options, folder())
end

---Several collectors on one thread and one wake-up.
---@param list table
---@return benchlua.Collector
function bench.group(list) return checked("benchlua.plan.collectors", "group", list, folder()) end

---A program as a collector.
---@param cmd string
---@param args (string|number)[]? `{pid}` and `{axis}` are filled in
---@param interval (number|string)? 1
---@param runonce boolean? true
---@return benchlua.Collector
function bench.statcmd(cmd, args, interval, runonce)
  return checked("benchlua.collect.statcmd", "new", cmd, args, interval, runonce)
end

---The matches of a pattern in the output or in a log, as a collector.
---@param options benchlua.LogOptions
---@return benchlua.Collector
function bench.log(options) return checked("benchlua.run.log", "new", options) end

---Inside a Slurm allocation: runs the collector on every node.
---@param collector string|benchlua.Collector
---@return benchlua.Collector
function bench.on_each_node(collector)
  if session and not (os.getenv "SLURM_JOB_ID" or session.platform.jobs or session.is_dry_run) then
    error("bench.on_each_node needs a Slurm allocation: use salloc, sbatch or --slurm", 2)
  end
  return checked("benchlua.plan.collectors", "on_each_node", collector, folder())
end

---Starts a command that cannot outlive benchlua.
---@param options string|benchlua.SpawnOptions
---@return benchlua.Process
function bench.spawn(options) return checked("benchlua.host.command.spawn", "start", options) end

---Starts a CPU load.
---@param options benchlua.BurnOptions
---@return benchlua.Burner
function bench.burn(options) return checked("benchlua.host.load.burner", "start", options) end

---Seconds on the monotonic clock.
bench.now = core.now

---The ids of the allowed CPUs.
---@return integer[]
function bench.cpus()
  if session then session.has_counted_cpus = true end
  return core.cpus()
end

---A process and its descendants, parents first.
bench.pids = core.pids

---@param duration number|string
function bench.sleep(duration)
  local seconds = type(duration) == "number" and duration
    or checked("benchlua.base.values", "duration", duration)
  local deadline = core.now() + seconds
  repeat
  until core.sleep_until(deadline)
end

for name, helper in pairs(kit) do
  bench[name] = helper
end

return bench
