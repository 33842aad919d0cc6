-- The choice among several axes, or by cost: what the answer's card adds, and the charts behind it.

local chart = require "benchlua.report.page.charts.chart"
local cost = require "benchlua.report.page.choice.cost"
local grid = require "benchlua.model.grid"
local html = require "benchlua.report.page.html"
local maps = require "benchlua.report.page.choice.maps"
local objective = require "benchlua.model.objective"
local tables = require "benchlua.base.tables"
local thin = require "benchlua.report.page.charts.thin"

local choice = {}

local MOST_CONDITIONS, LONGEST_COMMAND = 4, 4000

---The points of one condition, as the charts need them.
---@class benchlua.Contest
---@field points benchlua.Point[] by count, and then by merit
---@field winner benchlua.Point
---@field fastest benchlua.Point
---@field baseline benchlua.Point
---@field against string the baseline's name
---@field axes benchlua.Axis[] the count axes, and then the other choices
---@field counts integer how many of them are count axes
---@field is_speed boolean
---@field min_efficiency number?
---@field count fun(result: benchlua.Point): number
---@field is_wasteful fun(result: benchlua.Point): boolean
---@field groups fun(from: integer): table the points by their values on the axes from that one on

---As many groups as there are colours, in the plan's order, with the winner's among them.
local function grouped(view, case, from)
  local is_here = tables.set(case.points)
  local points = tables.filter(view.summary.points, function(result) return is_here[result] end)
  local groups = view:groups_by(points, tables.after(case.axes, from - 1))
  local function rank(group) return tables.has(group.points, case.winner) and 1 or 0 end
  local shown = thin.greatest(groups, chart.COLOURS, rank)
  return tables.merge(shown, { left_out = #shown < #groups })
end

local function contest(view, winner)
  local summary, plan = view.summary, view.results.experiment.plan
  local names = grid.choice_axes(view.plan)
  local case = {
    points = tables.map(winner.points, function(index) return summary.points[index] end),
    winner = summary.points[winner.point],
    fastest = summary.points[winner.fastest.point],
    counts = #summary.counts,
    is_speed = objective.is_speed(summary.objective),
    min_efficiency = plan.min_efficiency,
  }
  case.axes = tables.map(names, function(name)
    return tables.find(view.axes, function(axis) return axis.name == name end)
  end)
  case.baseline = tables.find(
    case.points,
    function(result) return result.params == winner.baseline end
  )
  case.against = view:choices(winner.baseline)
  function case.count(result) return result.count or result.params[summary.scale] end
  function case.is_wasteful(result) return not grid.is_efficient(plan, result.efficiency or 1) end
  function case.groups(from) return grouped(view, case, from) end
  return case
end

---@param view benchlua.View
---@return benchlua.Content # nothing for a plain curve
function choice.render(view)
  local summary = view.summary
  local winners = tables.map(
    summary.choice,
    function(winner, index) return summary.answers[index].cost and winner or nil end
  )
  local panels = tables.map(
    tables.first(winners, MOST_CONDITIONS),
    function(winner) ---@cast winner benchlua.Winner
      local case, label = contest(view, winner), view:label(winner.conditions)
      local mapped, costs = case.axes[2] ~= nil and maps.render(view, case), cost.render(view, case)
      local title = label ~= "" and html.fill("<h3>$</h3>", label)
      return (mapped or costs)
          and html.fill('<div class="choice">$</div>', { title, mapped, costs })
        or nil
    end
  )
  return panels[1] and { panels, html.thinned(MOST_CONDITIONS, #winners, "conditions") }
end

---A command that is cut short would do harm when it is copied.
local function command(label, line)
  if not line then return false end
  return #line <= LONGEST_COMMAND and html.command(label, line)
    or html.note("%s: it is too long for this page, and summary.json has it.", label)
end

---For the card of an answer: the cost, and the commands to copy.
---@param view benchlua.View
---@param index integer of the answer
---@return benchlua.Content
function choice.card(view, index)
  local sentence, winner = view.summary.answers[index].cost, view.summary.choice[index]
  if not (sentence or view.summary.choose) then return false end
  local needs = winner.needs_env and table.concat(winner.needs_env, ", ")
  return {
    sentence and html.fill('<p class="limit">$</p>', html.shorten(sentence, 1000)) or false,
    command("To build it", winner.build_command),
    command("To start the server", winner.server_command),
    command(winner.server_command and "To run the client" or "To run it", winner.command),
    needs and html.note("It also needs the script’s values of %s.", needs) or false,
  }
end

return choice
