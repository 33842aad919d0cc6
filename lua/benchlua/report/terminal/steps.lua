-- The next command: the one that gains the most from here, ready to be pasted.

local command_line = require "benchlua.report.summary.command_line"
local early_end = require "benchlua.report.summary.early_end"
local grid = require "benchlua.model.grid"
local point = require "benchlua.model.point"
local precedence = require "benchlua.report.precedence"
local runtimes = require "benchlua.model.runtimes"
local secrets = require "benchlua.base.secrets"
local stats = require "benchlua.base.stats"
local status = require "benchlua.model.status"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local words = require "benchlua.report.words"

local steps = {}

---@class benchlua.Step
---@field purpose string what follows "Next,"
---@field commands string[]
---@field is_own boolean? they run the user's program, and get lines of their own

---@class benchlua.Style
---@field here string? the working folder
---@field fresh string? a name for a further results folder, which is not taken

---A longer command would take too much of the screen.
local LONGEST = 150

---A one-liner with these may need them to run at all, and may have given them for each point.
local HOOKS = { "^%-[spC]", "^%-%-setup", "^%-%-prepare", "^%-%-conclude", "^%-%-output" }

local RUNS_FROM_SOURCE = tables.set(tables.map(runtimes, function(it) return it.scripts end))

---@param purpose string
---@param ... string commands, in which DIR is the folder
---@return benchlua.Step
local function step(case, purpose, ...)
  local folder = " " .. text.shell_word(case.style.folder or "DIR"):gsub("%%", "%%%%")
  local function named(command) return (command:gsub(" DIR", folder, 1)) end
  return { purpose = purpose, commands = tables.map({ ... }, named) }
end

local function is_usable(command)
  return command and #command <= LONGEST and not command:find(secrets.MASK, 1, true)
end

local function has_hooks(script)
  return tables.find(script.args, function(word) return text.matches(HOOKS, word) end)
end

---The experiment's own command line, with another results folder.
---@param name string? in place of its first word
local function repeated(case, name)
  local script, fresh = case.results.experiment.script, case.style.fresh
  if not fresh or script.cwd ~= case.style.here or script.index ~= 1 then return nil end
  local kept = tables.map(script.args, function(word, index)
    local is_out = word == "--out" or word:find "^%-%-out=" or script.args[index - 1] == "--out"
    return not is_out and word or nil
  end)
  local first = { "benchlua", name or kept[1], "--out", fresh }
  local command = text.command(tables.chain(first, tables.after(kept, 1)))
  return is_usable(command) and command or nil
end

local function show_output(case, run, purpose)
  local folder = text.shell_word((case.style.folder or "DIR") .. "/" .. run.dir)
  return { purpose = purpose, commands = { "tail " .. folder .. "/std*" } }
end

local function look_for_count(case)
  local run = case.summary.ended and early_end.uncounted(case.results)
  return run
    and run.dir
    and not case.plan.progress.file
    and show_output(case, run, "to see what it prints")
end

local function look_at_failure(case)
  local runs = case.results.runs
  local failed = tables.find(runs, function(run) return status.has_broken(run) and run.wall end)
  local is_hopeless = case.summary.ended and not (case.winner.point or case.summary.change)
    or not tables.find(runs, function(run) return run.status == "ok" end)
  return failed and failed.dir and is_hopeless and show_output(case, failed, "to see why it failed")
end

local function finish(case)
  return not case.summary.ended and step(case, "to go on", "benchlua resume DIR")
end

local function add_runs(case, purpose)
  local more = words.more_runs(case.plan, case.summary.ended)
  return step(case, purpose, "benchlua resume DIR " .. more)
end

local function add_time(case)
  local function is_untried(result) return not precedence.was_tried(result) end
  local lacks = not case.winner.point or tables.find(case.summary.points, is_untried)
  return case.summary.ended == "budget" and lacks and add_runs(case, "to go on")
end

local function settle(case) return case.answer.undecided and add_runs(case, "to settle it") end

local function confirm(case) return case.summary.provisional and add_runs(case, "to be sure") end

local function has_cause(why) return why and why.cause ~= "none" end

local function sample(case)
  local is_elsewhere = tables.find(case.results.runs, function(run) return run.launcher end)
  local was_tried = (case.results.extra or {})[1] or case.plan.samples_windows
  if is_elsewhere or was_tried or not case.winner.point then return nil end
  return step(case, "to find the busiest code", "benchlua explain DIR")
end

local function explain(case)
  local missing = has_cause(case.why) and case.why.missing or ""
  return missing:find "%. `benchlua explain DIR`"
    and step(
      case,
      case.why.stacks and "to find the reason" or "to name the line",
      "benchlua explain DIR"
    )
end

local function tune(case)
  local why, plan, script = case.why, case.plan, case.results.experiment.script
  local is_plain = script.args[1] == "run"
    and not (has_hooks(script) or plan.build or plan.progress)
  if not (why and why.tunable and is_plain and script.cwd == case.style.here) then return nil end
  local key = point.key(why.params)
  local run = tables.find(case.results.runs, function(it) return point.key(it.params) == key end)
  local own = command_line.of(plan, assert(run), script.cwd)
  local command = own and "benchlua tune " .. text.shell_word(own)
  return is_usable(command)
    and { purpose = "to try the runtime's settings", commands = { command } }
end

---Once the program has changed, its old folder can get no more runs.
local function measure_again(case)
  local why = case.why
  local command = has_cause(why) and why.place and repeated(case)
  if not command then return nil end
  local function is_explained(result) return point.key(result.params) == point.key(why.params) end
  if assert(tables.find(case.summary.points, is_explained)).n < stats.FEWEST then
    local resume = "benchlua resume DIR --runs " .. stats.FEWEST
    return step(case, "before you change it, to have runs to compare with", resume)
  end
  local needs_build = not (case.plan.build or RUNS_FROM_SOURCE[why.place.library])
  local done = needs_build and "changed and rebuilt" or "changed"
  local compare = text.command { "benchlua", "compare", case.style.folder, case.style.fresh }
  return {
    purpose = ("once you have %s it, to see the gain"):format(done),
    commands = { command, compare },
  }
end

local function go_further(case)
  local summary, experiment = case.summary, case.results.experiment
  if not case.answer.gaining or grid.is_joint(summary) then return nil end
  local largest, cpus = case.winner.fastest.count, #experiment.machine.cpus
  local function with(count) return text.shell_word(summary.scale .. "=" .. point.text(count)) end
  local is_fixed = case.plan.kept or case.plan.axes[1].point_names or has_hooks(experiment.script)
  if largest < cpus and not is_fixed then
    return step(case, "to try more", "benchlua resume DIR " .. with(math.min(2 * largest, cpus)))
  end
  return math.type(largest) == "integer"
    and summary.scaling[1].predictions
    and step(case, "to size a larger machine", "benchlua predict DIR " .. with(4 * largest))
end

---The lines that run a winner.
---@param winner benchlua.Winner
---@return string[]
function steps.command_lines(winner)
  local server = winner.server_command
  return tables.chain(
    { winner.build_command },
    server and { "server: " .. server, "client: " .. winner.command } or { winner.command }
  )
end

local function run_tuned(case)
  local winner = case.winner
  if not (winner.knobs[1] and winner.command) then return nil end
  local label = case.summary.overall and point.label(winner.conditions, grid.varied(case.plan))
  local purpose = "to run it" .. (label and " with " .. label or " so")
  return { purpose = purpose, commands = steps.command_lines(winner), is_own = true }
end

local function search_on(case)
  local lacked_time = case.winner.search_ended == "budget" or case.summary.ended == "budget"
  return lacked_time and add_runs(case, "to search further")
end

local function show_commit(case)
  local commit = case.summary.change.commit
  return commit and step(case, "to see what it changed", "git show " .. commit:sub(1, 12))
end

local function add_pairs(case)
  local change = case.summary.change
  local function goes_on(sentence) return sentence:find "`benchlua resume DIR" end
  return tables.find(change.details, goes_on) and add_runs(case, "to go on")
end

local function bisect(case)
  local change, args = case.summary.change, case.results.experiment.script.args
  local command = change.kind and args[1] == "ab" and repeated(case, "bisect")
  return command and { purpose = "to find the commit", commands = { command } }
end

---For each kind of answer, the rules in the order of their urgency.
local RULES = {
  sweep = {
    look_at_failure,
    look_for_count,
    finish,
    add_time,
    explain,
    tune,
    measure_again,
    settle,
    go_further,
    confirm,
    sample,
  },
  tuning = { look_at_failure, look_for_count, finish, run_tuned, search_on },
  revisions = { look_at_failure, finish, show_commit, add_pairs, bisect },
  watch = {},
}

---@param summary benchlua.Summary
---@param results benchlua.Results
---@param style benchlua.Style
---@param index integer of the answer to go by
---@return benchlua.Step? # nil if nothing is left to do
function steps.next(summary, results, style, index)
  if not (summary.ended or early_end.can_resume(results)) then return nil end
  local winner = summary.choice[index]
  local case = { summary = summary, results = results, style = style, winner = winner }
  case.answer, case.why, case.plan = summary.answers[index], winner.why, results.experiment.plan
  local kind = results.experiment.watched and "watch"
    or summary.change and "revisions"
    or summary.tune and "tuning"
    or "sweep"
  for _, rule in ipairs(RULES[kind]) do
    local found = rule(case)
    if found then return found end
  end
end

return steps
