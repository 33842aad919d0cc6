-- The diagnoses of a curve as the summary has them: each point's verdict, and one explanation.

local causes = require "benchlua.diagnose.causes"
local diagnose = require "benchlua.diagnose"
local headline = require "benchlua.report.why.headline"
local json = require "benchlua.base.json"
local keys = require "benchlua.report.why.keys"
local knobs = require "benchlua.diagnose.knobs"
local missing = require "benchlua.report.why.missing"
local objective = require "benchlua.model.objective"
local rows = require "benchlua.report.why.rows"
local stacks = require "benchlua.store.stacks"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local wanted = require "benchlua.diagnose.wanted"
local wording = require "benchlua.report.why.wording"

local why = {}

---@class benchlua.Why
---@field count number?
---@field params benchlua.Params
---@field cause string its point's, or "none" if it scales well or only works
---@field share number
---@field text string
---@field side string? with a server, as is `evidence`
---@field evidence string?
---@field advice string
---@field account table<string, number> cause -> share, with `work` and `other`
---@field rows benchlua.Row[]
---@field where benchlua.Place[]
---@field place benchlua.Place? the one to change
---@field is_work boolean? that is only the busiest, as no loss is to blame
---@field tunable boolean? `benchlua tune` has knobs against the cause
---@field grown benchlua.Growth[]?
---@field mpi benchlua.RankTimes?
---@field controls {cpu: number, memory: number}?
---@field unsteadiness number? where it kept the controls from telling
---@field missing string?
---@field is_doubtful boolean? that may make the answer wrong, or tells of harm
---@field stacks benchlua.Drawn[]? the explained one is the last

---@class benchlua.Row
---@field cause string
---@field label string
---@field meaning string? if it is not the cause's
---@field share number
---@field ci benchlua.Interval?
---@field detail string?

---@class benchlua.Drawn
---@field count number?
---@field params benchlua.Params
---@field run integer
---@field timed boolean? the run is a timed one, and not in explain/
---@field side string?

local function drawn(diagnosis)
  local found, list = diagnosis.finding, json.list {}
  if not (found.sheet and found.sheet.profiles) then return nil end
  for _, seen in ipairs(tables.append({ diagnosis.baseline }, { diagnosis })) do
    for _, sheet in ipairs(seen.sheets) do
      local run, side = seen.sampled[1], sheet.peer and sheet.scope.name
      local count = seen.measurement.count or not side and sheet.count or nil
      local entry = { count = count, params = run.params, run = run.run, side = side }
      entry.timed = not run.purpose or nil
      table.insert(list, side and sheet ~= found.sheet and 1 or #list + 1, entry)
    end
  end
  return list
end

---The share of the account that the cause has. A server's has a row only for its own limits.
local function share_of(diagnosis, cause)
  local found, shares = diagnosis.finding, diagnosis.account.shares
  if found.side == "client" then return shares.idle or 0 end
  if cause == "none" and not found.side then return 1 - shares.work end
  return shares[found.cause]
    or found.is_work and shares.work
    or found.loss and found.loss.share
    or shares.other
end

local TRY_TUNING = " `benchlua tune 'COMMAND'` tries the runtime's settings for you."

---That command runs a program on one machine, and need not point to itself.
local function is_tunable(diagnosis, cause, experiment)
  local is_tuning = experiment.plan.tune or experiment.script.args[1] == "tune"
  local is_plain = not (experiment.watched or diagnosis.scopes[2] or diagnosis.scopes[1].nodes)
  return is_plain and not is_tuning and knobs.against(diagnosis, cause) and true or nil
end

---Stacks are added up in no fixed order, so a sum's last bits differ from one analysis to the next.
---@generic Figures
---@param figures Figures
---@return Figures # to ten decimals, so that a folder always has the same summary
local function rounded(figures)
  if math.type(figures) == "float" then return tonumber(("%.10f"):format(figures)) or figures end
  if type(figures) ~= "table" then return figures end
  local copy = {}
  for key, value in pairs(figures) do
    copy[key] = rounded(value)
  end
  return setmetatable(copy, getmetatable(figures))
end

local function explain(diagnosis, curve, experiment)
  local found, account = diagnosis.finding, diagnosis.account
  local list, where, elsewhere = rows.of(diagnosis)
  local lack, is_doubtful = missing.of(diagnosis, where)
  local place, is_work = rows.place(diagnosis)
  local cause = (diagnosis.scales_well or found.is_work and not found.side) and "none"
    or found.cause
  local evidence = diagnosis.scopes[2] and text.sentence(wording.evidence(found))
  local controls, tunable = account.controls, is_tunable(diagnosis, cause, experiment)
  return {
    count = diagnosis.measurement.count or not evidence and account.slots and math.floor(
      account.slots + 0.5
    ) or nil,
    params = diagnosis.measurement.params,
    side = found.side,
    cause = cause,
    share = rounded(share_of(diagnosis, cause)),
    text = headline.text(diagnosis, curve),
    evidence = evidence
        and elsewhere
        and ("%s The %s%s."):format(evidence, found.sheet.scope.name, elsewhere)
      or evidence,
    advice = headline.advice(diagnosis, curve.plan.objective) .. (tunable and TRY_TUNING or ""),
    tunable = tunable,
    account = rounded(account.shares),
    rows = rounded(list),
    where = rounded(where),
    place = rounded(place),
    is_work = is_work or nil,
    grown = rounded(rows.grown(account)),
    mpi = account.sheet and account.sheet.mpi,
    controls = controls and { cpu = controls.cpu, memory = controls.memory },
    unsteadiness = controls and controls.unsteadiness,
    missing = lack,
    is_doubtful = is_doubtful,
    stacks = drawn(diagnosis),
  }
end

---Gives each point of a curve its verdict.
---@param curve benchlua.Curve
---@param results benchlua.Results
---@return table<benchlua.Measurement, benchlua.Diagnosis>
function why.judge(curve, results)
  local diagnoses = {}
  for _, measurement in ipairs(curve.measurements) do
    if measurement.ok_runs[1] then
      diagnoses[measurement] = diagnose.point(measurement, curve, results, stacks.read)
      for key, value in pairs(keys.of(diagnoses[measurement], curve.plan.objective)) do
        measurement.point[key] = value
      end
    end
  end
  return diagnoses
end

---Does that too, and explains one of the points. Those that its bars show get their `account`.
---@param curve benchlua.Curve
---@param choice benchlua.Choice
---@param results benchlua.Results
---@return benchlua.Why? # for a command with no curve, only after extra runs
---@return benchlua.Diagnosis?
function why.of(curve, choice, results)
  local experiment, diagnoses = results.experiment, why.judge(curve, results)
  local has_curve = choice.recommended and choice.recommended.point.efficiency and curve.measured[2]
  local scales = has_curve and objective.is_speed(curve.plan.objective)
  local is_due = scales
    or experiment.plan.server
    or experiment.watched
    or experiment.plan.samples_windows
  local target = wanted.latest(curve, results)
    or is_due and wanted.usual(curve, choice, experiment.machine)
  if not target then return nil end
  for _, measurement in ipairs(scales and curve.measured or { target }) do
    local diagnosis = diagnoses[measurement]
    measurement.point.account = not diagnosis.scopes[2] and rounded(diagnosis.account.shares) or nil
  end
  return explain(diagnoses[target], curve, experiment), diagnoses[target]
end

---Whether a point's verdict is worth a sentence beside an explanation, which does not tell it.
---@param found benchlua.Bottleneck
---@param explained benchlua.Why
---@return any
function why.leaves_out(found, explained)
  if found.because then
    return found.side ~= explained.side
      or explained.cause ~= "none" and found.kind ~= explained.cause
  end
  return causes[found.kind].is_common and found.kind ~= explained.cause
end

return why
