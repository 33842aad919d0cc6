-- bench.run_test: one run with its collectors, in a folder of its own.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local fields = require "benchlua.plan.fields"
local files = require "benchlua.base.files"
local folder = require "benchlua.store.folder"
local interrupts = require "benchlua.base.interrupts"
local metrics = require "benchlua.run.metrics"
local planning = require "benchlua.plan"
local privacy = require "benchlua.run.privacy"
local runner = require "benchlua.run.runner"
local screen = require "benchlua.base.screen"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local trouble = require "benchlua.run.trouble"
local values = require "benchlua.base.values"

local run_test = {}

---@param script benchlua.RunningScript
---@param platform benchlua.Platform
---@return benchlua.Plan
function run_test.plan(script, platform, command, stats, outfile, outdir, options)
  outfile = fault.within("outfile", values.text, outfile or "output")
  if outfile:find "/" then fault.about("outfile", "it is a name inside outdir, not a path") end
  values.fields(options or {}, fields.OF_A_RUN)
  command = fault.within("cmd", values.command, command)
  local given = { name = outfile, command = command, collectors = stats or {}, keep_output = "all" }
  local here = { kinds = platform.kinds, scheduler = platform.scheduler } -- never in a job array
  local plan = planning.make(tables.merge(options or {}, given), script, here)
  plan.outdir = outdir and fault.within("outdir", values.text, outdir)
  return plan
end

local function make_folder(plan)
  local owner = plan.user and plan.user.uid
  if not plan.outdir then return (folder.make_timestamped(plan.name, plan.dir_mode, owner)) end
  return folder.make(plan.outdir, plan.dir_mode, owner)
    or fault.raise("outdir: %s exists already; choose another folder", plan.outdir)
end

local function offer_to_clean(dir)
  if not core.is_terminal(io.stdin) or not core.is_terminal(io.stderr) then return end
  if (interrupts.signal() or core.SIGINT) ~= core.SIGINT then return end -- nobody would answer
  local answer
  repeat
    io.stderr:write "Clean output directory? [y/n] "
    answer = (io.stdin:read "l" or "n"):lower():match "^%s*([yn])"
  until answer
  if answer == "y" then files.remove_tree(dir) end
end

local function carry_out(plan)
  local dir = make_folder(plan)
  local stem = dir .. "/" .. plan.name
  metrics.join_single_runs(plan.metrics)
  local once <close> = runner.new(plan)
  local run = once:run {
    params = {},
    dir = dir,
    stdout = stem .. ".out",
    stderr = stem .. ".err",
    is_unique = true,
  }
  once:close()
  run.run, run.round, run.dir = 1, 1, dir
  if run.paused then table.insert(run.warnings, run.paused .. " during the run: do it again") end
  folder.write_json(dir, "run.json", run, false, plan.file_mode)
  metrics.check_sure { run }
  trouble.tell_warnings(run)
  if run.status == "ok" then return run end
  local command = text.command(plan.command)
  local lines = files.tail(stem .. ".err", 5)
  table.insert(lines, 1, ("test_failure: %s: %s"):format(command, run.error))
  offer_to_clean(dir)
  fault.fail {
    kind = "test_failure",
    message = plan.secrets:mask(table.concat(lines, "\n  | ")),
    command = command,
    status = run.status,
    exit_code = run.exit_code,
    run = run,
  }
end

---@param plan benchlua.Plan
---@param is_dry_run boolean?
---@return benchlua.Run
function run_test.run(plan, is_dry_run)
  privacy.begin(plan)
  if not is_dry_run then return interrupts.deferred(carry_out, plan) end
  local command = plan.secrets:mask(text.command(plan.command --[[@as string]]))
  screen.print(text.line("run_test: " .. command) .. "\n")
  return runner.not_started {}
end

return run_test
