-- The answers under several conditions as one: a grid with a row for each, the best choice under
-- all of them, and only what differs.

local explanation = require "benchlua.report.why.terminal"
local grid = require "benchlua.model.grid"
local layout = require "benchlua.report.layout"
local point = require "benchlua.model.point"
local precedence = require "benchlua.report.precedence"
local ranking = require "benchlua.report.terminal.ranking"
local tables = require "benchlua.base.tables"
local tuned = require "benchlua.measure.tuning"
local tuning = require "benchlua.report.terminal.tuning"
local words = require "benchlua.report.words"

local conditions = {}

---The grid is a part of the answer up to so many rows.
local FIRST_ROWS = 12

---No more choices than these could have a column.
local MOST_COLUMNS = 12

---The column of causes keeps its room longer than all but the first two choices.
local CAUSE_RANK = 2.5

---The columns of a choice's name, and of a tuning's setting.
local CHOICE_WIDTH, SETTING_WIDTH = 20, 36

local MARKS = {
  { "!", "! has runs that went wrong, or breaks a limit." },
  { "?", "? is too close to tell from another choice." },
}

---@class benchlua.Condition
---@field answer benchlua.Answer
---@field winner benchlua.Winner
---@field label string
---@field points benchlua.Point[]
---@field at table<string, benchlua.Point> the same by their choices

---@return benchlua.Condition[]
local function rows_of(summary, plan)
  return tables.map(summary.answers, function(answer, index)
    local winner, at = summary.choice[index], {}
    local points = tables.map(winner.points, function(place) return summary.points[place] end)
    for _, result in ipairs(points) do
      at[words.brief(result.params, plan)] = result
    end
    local label = point.label(answer.params, grid.varied(plan))
    return { answer = answer, winner = winner, label = label, points = points, at = at }
  end)
end

local function cell_of(result, goal)
  if not (result and precedence.was_tried(result)) then return layout.ABSENT .. " " end
  local shown = result.median and words.value(goal, result.median) or words.bound(goal, result)
  return shown and shown .. (precedence.is_troubled(result) and "!" or " ") or "failed "
end

---The choices in their order, and each one's place in the order of what is most worth a column.
local function choices_of(rows, summary, plan)
  local function name(params) return params and words.brief(params, plan) end
  local tried = {}
  for _, row in ipairs(rows) do
    tables.append(tried, tables.filter(row.points, precedence.was_tried))
  end
  local function names(results)
    return tables.map(results, function(it) return name(it.params) end)
  end
  local ranked = ranking.distinct(
    tables.chain(
      { name(summary.overall.params) },
      { name(rows[1].winner.baseline) },
      tables.map(rows, function(row) return name(row.winner.params) end),
      names { tables.find(tried, precedence.is_troubled) },
      names(ranking.outline(tried, summary)),
      names(tried)
    )
  )
  local _, by_name = tables.groups(tried, function(it) return name(it.params) end)
  local shown = tables.filter(
    tables.first(ranked, MOST_COLUMNS),
    function(own) return by_name[own] end
  )
  local choices = tables.map(shown, function(own, rank) return { name = own, rank = rank } end)
  local function count(choice) return ranking.count(by_name[choice.name][1], summary) end
  return ranking.by(choices, count), #ranked
end

local function column(title, rows, cell)
  return { title = title, cells = tables.map(rows, cell), left = true }
end

local function cause_of(winner, summary) return words.bottleneck(winner, summary) or layout.ABSENT end

local function sweep_columns(shown, case)
  local summary, plan = case.summary, case.plan
  local columns = tables.map(case.choices, function(choice)
    local function result(row) return row.at[choice.name] end
    local function cell(row) return cell_of(result(row), summary.objective) end
    local own = { title = layout.title(choice.name, CHOICE_WIDTH) .. " ", styles = {} }
    own.cells, own.spare = tables.map(shown, cell), choice.rank > 1 and 1 / choice.rank or nil
    for index, row in ipairs(shown) do
      local wins = row.winner.point and result(row) == summary.points[row.winner.point]
      own.styles[index] = wins and "green" or nil
    end
    return own
  end)
  columns[#columns + 1] = column("use", shown, function(row)
    local name = row.winner.params and words.brief(row.winner.params, plan)
    return name and layout.title(name, CHOICE_WIDTH) .. (row.answer.undecided and "?" or "")
      or "none"
  end)
  local function cause(row) return cause_of(row.winner, summary) end
  if precedence.bottlenecks_differ(summary) then
    columns[#columns + 1] =
      tables.merge(column("bottleneck", shown, cause), { spare = 1 / CAUSE_RANK })
  end
  return columns
end

local function tuning_columns(shown, case)
  local function setting(row)
    local label = row.winner.params and tuned.label(case.plan, row.winner.params)
    return label == "" and "your baseline" or layout.title(label or "none", SETTING_WIDTH)
  end
  local function gain(row)
    local own = row.winner
    return tuning.gain(case.plan.objective, own.gain, own.gain_ci, own.difference) or layout.ABSENT
  end
  return { column("use", shown, setting), column("gain", shown, gain) }
end

local function draw(shown, case, colour)
  local columns = (case.plan.tune and tuning_columns or sweep_columns)(shown, case)
  local axes = tables.filter(
    grid.varied(case.plan),
    function(it) return shown[1].answer.params[it.name] ~= nil end
  )
  local names = tables.map(shown, function(row) return row.answer.params end)
  local lines, kept = layout.point_table(names, axes, columns, colour)
  local notes = tables.map(MARKS, function(mark)
    local function is_marked(cell) return cell:sub(-1) == mark[1] end
    return tables.find(kept, function(it) return tables.find(it.cells, is_marked) end) and mark[2]
  end)
  local figures = #tables.filter(kept, function(it) return it.styles end)
  if figures < case.choice_count then
    notes[#notes + 1] = ("The columns are %d of %d choices."):format(figures, case.choice_count)
  end
  return lines .. layout.paragraph(table.concat(notes, " "))
end

---Those with no answer, that in which the best choice does worst, and one for each other winner.
local function ranked(rows, summary, plan)
  local worst = summary.overall.worst and point.key(summary.overall.worst)
  local function winner(row) return row.winner.params and words.brief(row.winner.params, plan) or "" end
  return tables.chain(
    { tables.find(rows, function(row) return not row.winner.point end) },
    { tables.find(rows, function(row) return point.key(row.answer.params) == worst end) },
    ranking.leaders(rows, winner),
    tables.last(rows, 1),
    rows
  )
end

local function problems_of(row) return words.problems(row.answer) end

---Adds the explanation of one condition, which stands for all.
---@param sheet benchlua.Sheet
---@param summary benchlua.Summary
---@param experiment benchlua.Experiment
function conditions.explain(sheet, summary, experiment)
  local winner = summary.choice[precedence.telling(summary)]
  if not winner.why then return end
  local whose = (" That is with %s%s."):format(
    point.label(winner.conditions, grid.varied(experiment.plan)),
    precedence.bottlenecks_differ(summary) and "" or ", and the others have the same cause"
  )
  sheet:gap(sheet.ANSWER)
  explanation.add(
    sheet,
    tables.merge(winner.why, { text = winner.why.text .. whose }),
    experiment.script.cwd
  )
end

---"The median wall time by ranks × threads, place:"
---@param summary benchlua.Summary
---@return string?
function conditions.caption(summary)
  if summary.tune then return nil end
  local counts = summary.counts and table.concat(summary.counts, " × ")
  local axes = table.concat(tables.chain({ counts }, summary.choose or {}), ", ")
  return ("The median %s by %s:"):format(words.objective(summary.objective), axes)
end

---@param sheet benchlua.Sheet
---@param summary benchlua.Summary with `overall`
---@param experiment benchlua.Experiment
function conditions.add(sheet, summary, experiment)
  local plan = tables.merge(experiment.plan)
  plan.scale, plan.counts, plan.choose = summary.scale, summary.counts, summary.choose
  local rows, overall = rows_of(summary, plan), assert(summary.overall)
  local case = { summary = summary, plan = plan, choice_count = 0 }
  local telling = ranked(rows, summary, plan)
  if not plan.tune then
    case.choices, case.choice_count = choices_of(ranking.distinct(telling), summary, plan)
  end
  sheet:table {
    all = rows,
    ranked = telling,
    noun = "conditions",
    first = FIRST_ROWS,
    draw = function(shown) return draw(shown, case, sheet.style.colour) end,
  }
  sheet:gap(sheet.ANSWER)
  sheet:state(overall.commands or overall.headline, 3, "bold")
  if sheet.style.verbose then return end -- each answer follows whole
  sheet:abridge()
  sheet:list(words.differences(rows, "condition", problems_of), "problem", sheet.SAFETY)
  local caveats = words.differences(rows, "condition", function(row) return row.answer.caveats end)
  local exclusions = words.differences(
    rows,
    "condition",
    function(row) return tuning.exclusions(row.winner) end
  )
  sheet:list(tables.chain(caveats, exclusions), "remark", sheet.CONTEXT, "yellow")
end

return conditions
