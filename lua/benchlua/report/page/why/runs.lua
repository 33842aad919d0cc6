-- A chart of a sampled run, with that of another folded away below it for comparison.

local html = require "benchlua.report.page.html"
local sampled = require "benchlua.report.sampled"

local runs = {}

---@class benchlua.SampledRuns
---@field stacks benchlua.Drawn[] none, one, or the one for comparison and then the main one
---@field which string tells the main one: " with 4 ranks"
---@field other string? and the other: "1 rank"

---@param view benchlua.View
---@param case benchlua.SampledRuns
---@param lead string on how to read the chart
---@param draw fun(profile: benchlua.Profile): benchlua.Content
---@return benchlua.Content
function runs.render(view, case, lead, draw)
  local stacks = case.stacks
  local function chart(drawn)
    local profile, problem = sampled.profile(drawn, view.results)
    return profile and draw(profile) or html.note("No chart: %s.", problem or "no thread was seen")
  end
  if not stacks[1] then return false end
  return {
    html.note("A sampled run%s. %s", case.which, lead),
    chart(stacks[#stacks]),
    stacks[2] and html.folded({ "For comparison: ", case.other }, chart(stacks[1])),
  }
end

return runs
