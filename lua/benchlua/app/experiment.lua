-- One experiment in its folder: it is stored, gets the runs that it lacks, and is published.

local answer = require "benchlua.app.answer"
local builds = require "benchlua.run.builds"
local core = require "benchlua.core"
local extend = require "benchlua.app.extend"
local early_end = require "benchlua.report.summary.early_end"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local folder = require "benchlua.store.folder"
local interrupts = require "benchlua.base.interrupts"
local ledger = require "benchlua.store.ledger"
local machine = require "benchlua.host.proc.machine"
local machines = require "benchlua.model.machine"
local metrics = require "benchlua.run.metrics"
local origin = require "benchlua.store.origin"
local privacy = require "benchlua.run.privacy"
local publish = require "benchlua.app.publish"
local reader = require "benchlua.store.reader"
local rebuilt = require "benchlua.run.rebuilt"
local screen = require "benchlua.base.screen"
local stored_metrics = require "benchlua.run.metrics.stored"
local stored_plan = require "benchlua.plan.stored"
local sweep = require "benchlua.app.sweep"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local version = require "benchlua.base.version"

local experiment = {}

---What the script gets back: summary.json, with the runs and the folder.
---@class benchlua.Returned : benchlua.Summary
---@field runs benchlua.Run[]
---@field dir string?

---Where results go.
---@class benchlua.Outlet
---@field out string? the folder that the user has named
---@field make_folder (fun(name: string): string)? in place of results/NAME-TIMESTAMP
---@field kept string? a name that the new folder may already hold
---@field export fun(results: benchlua.Results, secrets: benchlua.Secrets)?
---@field close function? is called before benchlua exits

---What `benchlua resume` asks of a stored experiment.
---@class benchlua.Resumption
---@field dir string
---@field additions benchlua.Additions?
---@field picks string[]? the words of `--pick`
---@field allows_rebuilt boolean? it may mix runs of two builds

---What experiment.json holds.
---@param plan benchlua.Plan
---@param host string?
---@return benchlua.Experiment
function experiment.describe(plan, host)
  return {
    format = reader.FORMAT,
    version = version,
    name = plan.name,
    started = os.date "!%Y-%m-%dT%H:%M:%SZ",
    seed = plan.seed or math.floor(core.now() * 1e6) % 1000000, -- math.random is the script's
    plan = stored_plan(plan),
    script = origin.script(plan),
    machine = machine.describe(host),
  }
end

---@param results benchlua.Results
---@param host string?
function experiment.compare_machine(results, host)
  for _, warning in ipairs(machines.warnings(results.experiment.machine, machine.describe(host))) do
    screen.warn(warning)
  end
end

---@param results benchlua.Results
---@param summary benchlua.Summary? if it is at hand
---@return benchlua.Returned
function experiment.returned(results, summary)
  summary = summary or answer(results)
  return tables.merge(summary, { runs = results.runs, dir = results.dir })
end

---Gives a plan the folder's ledger, and the check that the program was not rebuilt between runs.
---@param plan benchlua.Plan
---@param root string
---@param policy benchlua.RebuildPolicy
function experiment.attach(plan, root, policy)
  plan.ledger = ledger.new(root)
  plan.rebuilt = rebuilt.new(plan, policy)
end

local function create(plan, root, platform, outlet)
  experiment.attach(plan, root, {})
  folder.check_unused(root, outlet.kept) -- again, now that no other writer can come between
  local described = experiment.describe(plan, platform.host)
  local is_private = plan.file_mode or privacy.secrets_in(plan, described)
  folder.write_json(root, "experiment.json", described, true, is_private and files.PRIVATE or nil)
  local results = reader.open(root)
  origin.adopt_plan(results.experiment, stored_plan(plan))
  stored_metrics.follow(plan, results)
  return results
end

local function reopen(plan, asked, platform)
  local may_mix, additions = asked.allows_rebuilt, asked.additions
  experiment.attach(plan, asked.dir, { may_mix = may_mix, adopts = may_mix })
  local results = reader.open(asked.dir)
  -- `setup` may build the program, so then only the runs can tell.
  if not plan.setup and (additions or not results.state.ended) then plan.rebuilt:check_stored() end
  if additions then
    extend.begin(results, stored_plan(plan), additions)
  else
    origin.adopt_plan(results.experiment, stored_plan(plan))
  end
  if not (results.state.ended or platform.jobs) then
    experiment.compare_machine(results, platform.host)
  end
  if results.torn_at then
    screen.say "note: the last line of runs.jsonl was cut short; that run is done again"
  end
  if results.lost then
    local note = "note: runs.jsonl lacks %s that had finished; what is missing is measured now"
    screen.say(note:format(text.count(results.lost, "run")))
  end
  stored_metrics.resume(plan, results, asked.picks)
  metrics.check_sure(results.runs, publish.shown(results.dir))
  return results
end

local function measure(plan, results, platform)
  privacy.notice(plan, plan.script.source)
  privacy.notice(plan, results.experiment)
  origin.keep_script(results.dir, plan.script.source, plan.file_mode)
  if results.state.ended then return end
  sweep.all(plan, results, platform)
  origin.add_variables(results.dir, plan)
end

local function conclude(plan, results, outlet, seen_live)
  local _ <close> = folder.lock_summaries(results.dir)
  local summary = publish.all(results, { seen_live = seen_live, has_run = true })
  if outlet.export then outlet.export(results, plan.secrets) end
  -- The published summary has its secrets masked, so the script then gets one of its own.
  return experiment.returned(results, not plan.file_mode and summary or nil)
end

---Whatever goes wrong with the runs, those that have finished are published.
---@param plan benchlua.Plan
---@param platform benchlua.Platform
---@param outlet benchlua.Outlet
---@param resumption benchlua.Resumption? if it has a folder already
---@return benchlua.Returned
function experiment.run(plan, platform, outlet, resumption)
  local root = resumption and resumption.dir
    or outlet.make_folder and outlet.make_folder(plan.name)
    or origin.make_folder(plan, outlet.out)
  local _ <close>, is_ours = folder.lock(root)
  local results = resumption and reopen(plan, resumption, platform)
    or create(plan, root, platform, outlet)
  local ran, problem = pcall(measure, plan, results, platform)
  if not is_ours() then
    if results.runs[1] then publish.show(results, {}) end
    fault.raise("%s was removed or replaced while the experiment ran: no more is written", root)
  end
  -- The revisions' copies go last, as the page quotes their source.
  local _ <close> = (results.state.ended or not interrupts.signal()) and builds.clearing(plan)
  metrics.check_sure(results.runs, publish.shown(root)) -- an ambiguous metric gets no answer
  results.experiment = reader.experiment(root)
  local published, returned = true, nil
  if ran or results.runs[1] then
    published, returned = pcall(conclude, plan, results, outlet, not (resumption or platform.jobs))
  elseif outlet.export and fault.exit_status(problem) == 1 then
    outlet.export(results, plan.secrets) -- `setup` has failed: an old export must not pass for new
  end
  local has_seen = published and returned and core.is_terminal(io.stdout) and not screen.silent
  if (early_end.is_worth_resuming(results) or not published) and not has_seen then
    screen.say_unmasked(
      "To go on: benchlua resume " .. text.line(text.shell_word(publish.shown(root)))
    )
  end
  if not ran or not published then error(not ran and problem or returned, 0) end
  return returned --[[@as benchlua.Returned]]
end

return experiment
