-- Why it stops scaling: the account for the top of the page, and the sections that name the code.

local account = require "benchlua.report.page.why.account"
local code = require "benchlua.report.page.why.code"
local html = require "benchlua.report.page.html"
local palette = require "benchlua.report.page.why.palette"
local places = require "benchlua.report.page.why.places"
local point = require "benchlua.model.point"
local precedence = require "benchlua.report.precedence"
local ranks = require "benchlua.report.page.why.ranks"
local runs = require "benchlua.report.page.why.runs"
local tables = require "benchlua.base.tables"
local thin = require "benchlua.report.page.charts.thin"
local threads = require "benchlua.report.page.why.threads"

local why = {}

local MOST_CURVES = 4

---For all curves together: the boxes of flame graphs, and the bytes of lanes.
local BOXES, LANE_BYTES = 1600, 300000

---One curve's explanation.
---@class benchlua.Explained
---@field why benchlua.Why
---@field index integer of its answer
---@field label string its other axes; empty if there is only one curve
---@field points benchlua.Point[]
---@field result benchlua.Point the one that is explained
---@field where string " with 4 ranks"; empty if there is no other point
---@field sampled benchlua.SampledRuns
---@field code benchlua.Code
---@field wait_colour fun(wait: string): string
---@field lane_bytes integer for each chart

local function sampled_runs(view, stacks, where)
  local other, side = stacks[2] and stacks[1], stacks[1] and stacks[#stacks].side
  return {
    stacks = stacks,
    which = (side and " of the " .. side or "") .. where,
    other = other and (other.side and "the " .. other.side or view:choices(other.params)),
  }
end

---@param charts integer how many share the room for each kind of chart
---@return benchlua.Explained?
local function explained(view, index, charts)
  local found, points = view:why(index), view:curve(index)
  local result = tables.find(
    points,
    function(it) return point.key(it.params) == point.key(found.params) end
  )
  if not result then return nil end
  local where = #view.summary.points > 1 and " with " .. view:count(result) or ""
  local sampled = sampled_runs(view, found.stacks or {}, where)
  local named = { blamed = found.place, others = tables.chain(found.where, found.grown or {}) }
  return {
    why = found,
    index = index,
    label = #view.summary.answers > 1 and view:label(view.summary.answers[index].params) or "",
    points = points,
    result = result,
    where = where,
    sampled = sampled,
    code = code.new(view, sampled, named, { id = "code-" .. index, boxes = BOXES // charts }),
    wait_colour = palette.new(),
    lane_bytes = LANE_BYTES // charts,
  }
end

local function flames(_, case) return "Flame graph", case.code.flames end

local function lanes(view, case)
  local lead = "Spinning counts as waiting, though it keeps a CPU busy."
  local function draw(profile) return threads.render(profile, case.wait_colour, case.lane_bytes) end
  return ("Each %s over time"):format(case.why.mpi and "rank" or "thread"),
    runs.render(view, case.sampled, lead, draw)
end

local SECTIONS = { places.to_change, flames, ranks.render, places.grown, lanes }

local function sections_of(view, case)
  return tables.map(SECTIONS, function(render)
    local title, body = render(view, case)
    return html.section(title, body, case.label)
  end)
end

---The page has room for a few: first the one that the screen explains, and then those with stacks.
---@return integer[] indexes of answers
---@return integer count of all that have an explanation
local function to_explain(view)
  local telling = precedence.telling(view.summary)
  if not view:why(telling) then return {}, 0 end
  local others = tables.map(
    view.summary.answers,
    function(_, index) return index ~= telling and view:why(index) and index or nil end
  )
  local function has_stacks(index) return view:why(index).stacks and 1 or 0 end
  return tables.chain({ telling }, thin.greatest(others, MOST_CURVES - 1, has_stacks)), 1 + #others
end

---@param view benchlua.View
---@return benchlua.Content accounts nothing, if no answer is explained
---@return benchlua.Content sections
---@return table<integer, benchlua.Content> pointers to the code, by the index of their answer
function why.render(view)
  local kept, count = to_explain(view)
  local cases = tables.map(kept, function(index) return explained(view, index, 2 * #kept) end)
  local accounts, sections, pointers = {}, {}, {}
  for place, case in ipairs(cases) do
    accounts[place], sections[place] = account.render(view, case), sections_of(view, case)
    pointers[case.index] = places.pointer(case)
  end
  local others = { tables.after(accounts, 1), html.thinned(#cases, count, "explanations") }
  local folded = accounts[2] and html.folded("Why, under the other conditions", others)
  return accounts[1] and { accounts[1], folded } or false, sections, pointers
end

return why
