-- The sections of a tuning: its knobs, its search and confirmation, and what it ruled out.

local course = require "benchlua.report.page.tuning.course"
local html = require "benchlua.report.page.html"
local knobs = require "benchlua.report.page.tuning.knobs"
local problems = require "benchlua.report.page.problems"
local tables = require "benchlua.base.tables"

local tuning = { view = require "benchlua.report.page.tuning.view" }

local MOST_CONDITIONS, MOST_REASONS, MOST_EXAMPLES, LONGEST_REASON = 4, 20, 3, 600

local function exclusion(view, group)
  local names = tables.map(
    tables.first(group.knob and {} or group.points, MOST_EXAMPLES),
    function(index) return view:name(view.summary.points[index].params) end
  )
  local more = #group.points > #names and "; …" or ""
  return html.fill(
    "<li>$$</li>",
    html.shorten(group.text, LONGEST_REASON),
    names[1] and html.fill("<br><small>$</small>", table.concat(names, "; ") .. more)
  )
end

local function ruled_out(view, winner)
  local all = winner.ruled_out
  local items = tables.map(
    tables.first(all, MOST_REASONS),
    function(group) return exclusion(view, group) end
  )
  return items[1]
    and {
      html.fill('<ul class="reasons">$</ul>', items),
      html.thinned(#items, #all, "reasons"),
    }
end

local SECTIONS = {
  { "The knobs", knobs.render },
  { "How it was found", course.render },
  { "What was ruled out", ruled_out },
}

---@param view benchlua.View
---@return benchlua.Content # nothing for a sweep
function tuning.render(view)
  if not view.summary.tune then return false end
  ---@cast view benchlua.TunedView
  local winners = view.summary.choice
  local sections = tables.map(tables.first(winners, MOST_CONDITIONS), function(winner)
    local label = view:label(winner.conditions)
    return tables.map(
      SECTIONS,
      function(section) return html.section(section[1], section[2](view, winner), label) end
    )
  end)
  local failures = problems.failures(view)
  return {
    sections,
    failures and html.fill(
      '<details class="messages"><summary>The failed runs</summary>$</details>',
      failures
    ),
    html.thinned(MOST_CONDITIONS, #winners, "conditions"),
  }
end

return tuning
