-- The answer of `ab` and `bisect`, as `summary.change`.

local changes = require "benchlua.measure.change"
local comparison = require "benchlua.report.comparison"
local culprit = require "benchlua.report.summary.change.culprit"
local format = require "benchlua.base.format"
local gates = require "benchlua.measure.gate"
local json = require "benchlua.base.json"
local layout = require "benchlua.report.layout"
local naming = require "benchlua.model.naming"
local status = require "benchlua.model.status"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local words = require "benchlua.report.words"

local change = {}

local MOST_NAMED, ERROR_WIDTH = 3, 120

---Pairs are proof against what these warn of, and the answer tells of failures itself.
local NO_DOUBT = tables.set_of "failed first-run drift outliers clusters other-tasks steal governor"

local IN_A_COPY = "Each runs in a scratch copy, which lacks what git ignores: make the program "
  .. "with --build, and share other files with --link."

local KINDS = {
  slower = "It is %s with %s already, and does not clearly scale worse.",
  scaling = "It is not clearly %s with %s: it only scales worse.",
  both = "It is %s with %s already, and it also scales worse.",
}

---@class benchlua.ChangeSummary
---@field old benchlua.Revision
---@field new benchlua.Revision
---@field points benchlua.ChangedPoint[]
---@field confidence number of each interval, as a share
---@field kind ("slower"|"scaling"|"both")? worse at the smallest count, only beyond it, or both
---@field limit number?
---@field status integer the exit status
---@field functions benchlua.GrownFunction[] the largest growth first
---@field params benchlua.Params? the point that those and `scaling` are of
---@field scaling benchlua.WorseScaling?
---@field stacks benchlua.Drawn[]? a sampled run of each revision there
---@field headline string
---@field details string[]

---@class benchlua.ChangeCase
---@field old benchlua.Revision
---@field new benchlua.Revision
---@field found benchlua.Comparison of those two
---@field standing benchlua.Bisection
---@field matches benchlua.Matches
---@field plan benchlua.StoredPlan with the count axes that were found
---@field worse string "slower"
---@field cut_short string what to say if the pairs ended too soon

---@return string? kind
---@return string? sentence
local function kind_of(case)
  local all = case.found.changes
  local own = tables.find(all, function(it) return it.scales_worse end)
    or tables.find(
      all,
      function(it) return it.verdict == "worse" and it.least.verdict == "worse" end
    )
  if not own then return nil end
  local kind = not own.scales_worse and "slower"
    or own.least.verdict == "worse" and "both"
    or "scaling"
  local has_counts = tables.find(
    all,
    function(it) return it.least ~= it and it.verdict == "worse" end
  )
  return kind,
    has_counts and KINDS[kind]:format(case.worse, naming.choices(own.least.params, case.plan))
end

---@return string[] # "main does not build (…)", for each side of a match that has failed
local function failures(case, match)
  return tables.map({ "old", "new" }, function(side)
    local run = tables.find(match[side .. "s"], status.has_failed)
    if not run then return nil end
    local cause = run.error:gsub("^build failed: ", ""):match "[^\n]*"
    local how = run.ruled_out == "build" and "does not build" or "fails"
    return ("%s %s (%s)"):format(case[side].name, how, layout.title(cause, ERROR_WIDTH))
  end)
end

local function without_gate(case)
  local reach = 0
  local changed = tables.map(case.found.changes, function(it)
    reach = it.loss_ci and math.max(reach, -it.loss_ci[1], it.loss_ci[2]) or reach
    if it.verdict ~= "worse" and it.verdict ~= "better" then return nil end
    local name, size = naming.point(it.params, case.found.axes), format.percent(math.abs(it.loss))
    -- Half the time is twice as fast, and not 50% faster.
    if it.verdict == "better" and it.ratio then
      size = words.ratio(math.max(it.ratio, 1 / it.ratio)) .. "×"
    end
    return ("%s is %s %s"):format(name, size, (words.verdict(case.found.objective, it.verdict)))
  end)
  return changed[1] and ("Changed: %s."):format(words.series(changed, MOST_NAMED))
    or ("No clear change: any is within %s."):format(format.percent(reach))
end

---@return string headline
---@return string? detail
local function verdict(case, gate)
  local failed = tables.find(case.standing.shown, function(match) return match.has_failed end)
  local broken = failed and gate.judged == 0 and failures(case, failed) or {}
  if broken[1] then
    return ("No result: %s."):format(table.concat(broken, ", and ")), broken[2] and IN_A_COPY
  end
  local open = tables.map(gate.outcome == "undecided" and gate.culprits or {}, function(it)
    local is_open = it.is_open or it.verdict == "missing" and not failed
    return is_open and not it.suspicion and naming.point(it.params, case.found.axes) or nil
  end)
  local has_limit = gate.limit < math.huge
  if open[1] then
    local by = has_limit and ("over %g%% "):format(100 * gate.limit) or ""
    local at = case.found.axes[1] and " at " .. words.series(open, MOST_NAMED) or ""
    return ("Cannot tell whether it is %s%s%s."):format(by, case.worse, at), case.cut_short
  end
  if has_limit or gate.outcome ~= "passed" then
    return comparison.gate_sentence(case.found, gate)
  end
  return without_gate(case)
end

local function cut_short(plan, ended)
  local more = " " .. words.more_runs(plan, ended)
  local cause = ended == "budget" and "The budget ended first." or "The pairs are too few."
  if ended == "max_runs" then return cause end
  return ("%s `benchlua resume DIR%s` goes on."):format(cause, ended and more or "")
end

---@param case benchlua.ChangeCase
---@return benchlua.ChangeSummary
local function answer_of(case)
  local found, limit = case.found, case.plan.revisions.limit
  local gate = gates.of(found, limit or math.huge)
  local own = { old = case.old, new = case.new, limit = limit, confidence = found.confidence }
  own.points = json.list(tables.map(found.changes, changes.point))
  local kind, scaling = kind_of(case)
  local headline, detail = verdict(case, gate)
  local is_as_asked = case.plan.runs and not limit and not next(case.matches.is_broken)
  own.status = is_as_asked and gate.outcome == "undecided" and 0 or gates.STATUS[gate.outcome]
  own.kind, own.headline, own.details = kind, headline, { detail }
  if case.standing.suspects then
    own = tables.merge(own, culprit.of(case))
  elseif case.plan.revisions.steps and gate.outcome == "passed" then
    own.details[#own.details + 1] = "So there is no commit to look for."
  end
  local told = found.regression or { functions = json.list {}, sentences = {} }
  own.params, own.functions, own.scaling = told.params, told.functions, told.scaling
  own.stacks = told.stacks
  own.details = json.list(tables.chain(own.details, { scaling }, told.sentences))
  return own
end

---Adds `change` to a summary, and makes it the one answer.
---@param summary benchlua.Summary
---@param case table a benchlua.ChangeCase, up to `matches`
function change.add(summary, case)
  case.plan = tables.merge(case.matches.plan, { scale = summary.scale, counts = summary.counts })
  case.worse = words.verdict(case.found.objective, "worse")
  case.cut_short = cut_short(case.plan, summary.ended)
  local own, all = answer_of(case), tables.map(summary.points, function(_, index) return index end)
  local unfinished = summary.ended and "" or " so far: the experiment is unfinished"
  summary.change, summary.provisional = own, own.status == 2
  summary.ending = ("%s of runs%s."):format(text.count(case.matches.pairs, "pair"), unfinished)
  tables.append(summary.notes, comparison.notes(case.found))
  summary.choice = { { conditions = {}, points = all } }
  summary.answers =
    { { params = {}, headline = own.headline, details = own.details, caveats = json.list {} } }
  summary.warnings =
    json.list(tables.filter(summary.warnings, function(it) return not NO_DOUBT[it.kind] end))
end

return change
