-- A comparison of two results folders: its table and its sentences, and the whole as Markdown.

local format = require "benchlua.base.format"
local gates = require "benchlua.measure.gate"
local layout = require "benchlua.report.layout"
local markdown = require "benchlua.report.markdown"
local naming = require "benchlua.model.naming"
local point = require "benchlua.model.point"
local problems = require "benchlua.report.summary.problems"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local words = require "benchlua.report.words"

local comparison = {}

---The most points that one sentence names.
local MOST_NAMED = 4

local function verdict_words(found, verdict) return (words.verdict(found.objective, verdict)) end

local function listed(items) return words.series(items, MOST_NAMED) end

---@param found benchlua.Comparison
---@return benchlua.Column[]
function comparison.columns(found)
  local function column(title, cell)
    local function shown(change) return cell(change) or layout.ABSENT end
    return { title = title, cells = tables.map(found.changes, shown) }
  end
  local goal = found.objective
  local function median(result)
    return result.median and words.value(goal, result.median) or words.bound(goal, result)
  end
  local function amount(change, value)
    if not change.ratio then return (value > 0 and "+" or "") .. format.number(value) end
    return words.fine_ratio(value)
  end
  local columns = {
    column("old", function(change) return median(change.old) end),
    column("new", function(change) return median(change.new) end),
    column(
      "new ÷ old",
      function(change) return change.loss and amount(change, change.ratio or change.difference) end
    ),
    column(words.confidence(found.confidence) .. " interval", function(change)
      local ends = change.interval
      return ends and amount(change, ends[1]) .. " – " .. amount(change, ends[2])
    end),
    column("verdict", function(change) return verdict_words(found, change.verdict) end),
  }
  columns[1].spare, columns[2].spare, columns[5].left, columns[5].styles = 2, 3, true, {}
  for row, change in ipairs(found.changes) do
    columns[5].styles[row] = select(2, words.verdict(goal, change.verdict))
  end
  -- Beside other load, the medians of two sides may say something else than their pairs.
  local is_paired = tables.find(found.changes, function(change) return change.pairs end)
  if not is_paired then return columns end
  local count = column("pairs", function(change) return change.pairs and tostring(change.pairs) end)
  return { count, table.unpack(columns, 3) }
end

---@param found benchlua.Comparison
---@param names {old: string, new: string}
---@return string
function comparison.heading(found, names)
  local goal = found.objective
  local better = goal.direction == "maximize" and "higher" or "lower"
  return ("%s against %s, by %s (%s is better)."):format(names.new, names.old, goal.name, better)
end

local function labels(measurements, axes)
  return tables.map(
    measurements,
    function(it) return axes[1] and point.label(it.params, axes) or "the point with no parameters" end
  )
end

local function other_winner(choice)
  local label = choice.label ~= "" and choice.label .. ", " or ""
  return ("%sfrom %s to %s"):format(label, choice.from, choice.to)
end

local function too_good(change, goal)
  local witness = change.is_witness_old and "an old run" or "run " .. change.suspicion.witness.run
  return problems.suspicion(change.suspicion, goal, witness)
end

---@param found benchlua.Comparison
---@return string[]
function comparison.notes(found)
  local lines = {}
  local function note(title, items)
    if items[1] then lines[#lines + 1] = ("%s: %s."):format(title, listed(items)) end
  end
  local limits, failures, differences, disturbed, suspects = {}, {}, {}, {}, {}
  for _, change in ipairs(found.changes) do
    local name, old, new = naming.point(change.params, found.axes), change.old, change.new
    if change.bottleneck then
      local from, to = change.bottleneck.from, change.bottleneck.to
      table.insert(limits, ("%s, from %s to %s"):format(name, from, to))
    end
    local load = change.disturbance and change.disturbance.reach > 0 and change.disturbance.text
    disturbed[#disturbed + 1] = load and ("%s, %s"):format(name, load) or nil
    suspects[#suspects + 1] = change.suspicion
      and ("%s, %s"):format(name, too_good(change, found.objective))
    local before, after = old.failed + (old.spoiled or 0), new.failed + (new.spoiled or 0)
    if after > before then
      table.insert(failures, ("%s, from %d to %d"):format(name, before, after))
    end
    differences[#differences + 1] = change.difference and name
  end
  note("More failed runs", failures)
  note("Too good to be true", suspects)
  note("The load on the machine differed", disturbed)
  note("The machines differ", found.machine)
  note("Not changed or rebuilt in between", found.unchanged or {})
  note("Changed recommendation", tables.map(found.choices, other_winner))
  note("Changed bottleneck", limits)
  note("Shown as new - old, as not all values are above zero", differences)
  note("Only in the old results", labels(found.only_old, found.old_axes))
  note("Only in the new results", labels(found.only_new, found.axes))
  for _, side in ipairs(found.unfinished) do
    lines[#lines + 1] = ("The %s experiment is unfinished."):format(side)
  end
  if tables.find(found.changes, function(change) return change.verdict == "few" end) then
    lines[#lines + 1] = ("A verdict takes %d runs of a point on each side."):format(found.fewest)
  end
  if not found.changes[1] then lines[#lines + 1] = "No point is on both sides." end
  return lines
end

---What follows a point's name.
local function flaw_words(flaw, goal)
  return flaw.broken and problems.broken_runs(flaw.broken, goal)
    or flaw.ignored and "now ends with " .. problems.cause(flaw.ignored)
    or "now breaks its limit on " .. flaw.breach.name
end

local function culprit(found, change, gate)
  local name, verdict =
    naming.point(change.params, found.axes), verdict_words(found, change.verdict)
  if change.verdict == "broken" then return name .. " " .. verdict end
  if change.flaw then return name .. " " .. flaw_words(change.flaw, found.objective) end
  if change.suspicion then return name .. " is too good to be true" end
  if gate.outcome == "undecided" and change.interval then return name .. " met a changing load" end
  if change.verdict ~= "worse" then return name .. " has " .. verdict end
  local size = change.loss < math.huge and format.percent(change.loss) .. " " or ""
  return ("%s is %s%s"):format(name, size, verdict)
end

---@param found benchlua.Comparison
---@param gate benchlua.Gate
---@return string
function comparison.gate_sentence(found, gate)
  local limit = ("%g%%"):format(100 * gate.limit)
  if gate.outcome == "passed" then
    local worse, judged = verdict_words(found, "worse"), text.count(gate.judged, "point")
    return ("Passed: nothing is clearly over %s %s (%s judged)."):format(limit, worse, judged)
  end
  local reasons = tables.map(
    gate.culprits,
    function(change) return culprit(found, change, gate) end
  )
  if gate.outcome == "failed" then
    for _, new in ipairs(found.flawed_new) do
      local name = naming.point(new.params, found.axes)
      reasons[#reasons + 1] = name .. " " .. problems.broken_runs(new, found.objective)
    end
    tables.append(reasons, found.failed_warmups)
    local with = gate.limit < math.huge and ", with a limit of " .. limit or ""
    return ("Failed%s: %s."):format(with, listed(reasons))
  end
  if found.is_other_machine then table.insert(reasons, 1, "the machines differ") end
  local is_unfair = found.is_other_machine
    or tables.find(gate.culprits, function(change) return change.disturbance end)
  return ("Cannot judge: %s.%s"):format(
    reasons[1] and listed(reasons) or "no point has results on both sides",
    is_unfair and " Measure both builds again on one quiet machine." or ""
  )
end

---@class benchlua.ComparisonOptions : benchlua.Style
---@field old string the folder's name
---@field new string
---@field gate benchlua.Gate?
---@field answer benchlua.ChangeSummary? of `ab` or `bisect`, in place of a gate

---@param found benchlua.Comparison
---@param options benchlua.ComparisonOptions
---@return string? sentence
---@return string[] details
---@return integer? status
function comparison.conclusion(found, options)
  local gate, answer = options.gate, options.answer
  local function filled(sentence) return layout.with_folder(sentence, options.folder) end
  if answer then return answer.headline, tables.map(answer.details, filled), answer.status end
  local details = found.regression and found.regression.sentences or {}
  return gate and comparison.gate_sentence(found, gate),
    details,
    gate and gates.STATUS[gate.outcome]
end

---@param found benchlua.Comparison
---@param options benchlua.ComparisonOptions
---@return string
function comparison.markdown(found, options)
  local blocks = { "Comparing " .. markdown.cell(comparison.heading(found, options)) .. "\n" }
  local header = tables.map(found.axes, function(axis) return axis.name end)
  local rows = tables.map(found.changes, function(change)
    return tables.map(found.axes, function(axis) return point.text(change.params[axis.name]) end)
  end)
  local right_aligned = {}
  for _, column in ipairs(comparison.columns(found)) do
    header[#header + 1] = column.title
    right_aligned[#header] = not column.left
    for index, row in ipairs(rows) do
      row[#row + 1] = column.cells[index]
    end
  end
  if rows[1] then blocks[2] = markdown.table(header, rows, right_aligned) end
  local function item(line) return "- " .. markdown.cell(line) .. "\n" end
  local lines = tables.map(comparison.notes(found), item)
  if lines[1] then blocks[#blocks + 1] = table.concat(lines) end
  local sentence, details = comparison.conclusion(found, options)
  blocks[#blocks + 1] = sentence and ("**%s**\n"):format(markdown.cell(sentence))
  blocks[#blocks + 1] = details[1] and table.concat(tables.map(details, item))
  return table.concat(blocks, "\n")
end

return comparison
