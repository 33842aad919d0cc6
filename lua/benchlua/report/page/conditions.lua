-- The top of the page with several conditions: the best choice under all of them, over their grid.

local html = require "benchlua.report.page.html"
local overview = require "benchlua.report.page.overview"
local precedence = require "benchlua.report.precedence"
local tables = require "benchlua.base.tables"
local words = require "benchlua.report.words"

local conditions = {}

local MOST_CAVEATS, LONGEST_SENTENCE = 4, 1000

---As on the screen, what all the answers warn of is said once.
local function caveats(view)
  local cases = tables.map(
    view.summary.answers,
    function(answer)
      return {
        label = view:label(answer.params),
        problems = words.problems(answer),
        caveats = answer.caveats,
      }
    end
  )
  local function told(field)
    return words.differences(cases, "condition", function(case) return case[field] end)
  end
  local all = tables.chain(told "problems", told "caveats")
  local shown = tables.map(
    tables.first(all, MOST_CAVEATS),
    function(sentence)
      return html.fill(
        '<p class="caveat">$</p>',
        html.prose(html.shorten(sentence, LONGEST_SENTENCE))
      )
    end
  )
  return { shown, all[#shown + 1] and html.note "The answer under each condition has more." }
end

---@param view benchlua.View with `summary.overall`
---@param answers benchlua.Content those of the single conditions
---@param pointers table<integer, benchlua.Content> to the code, by the index of their answer
---@return benchlua.Content
function conditions.render(view, answers, pointers)
  local found = assert(view.summary.overall)
  local lead = html.fill(
    '<div class="answers"><article><h2>$</h2>$$</article></div>\n',
    html.shorten(found.commands or found.headline, LONGEST_SENTENCE),
    pointers[precedence.telling(view.summary)],
    caveats(view)
  )
  -- A tuning has too many choices for a grid, and its answers hold the commands to copy.
  if view.summary.tune then return { lead, answers } end
  return { lead, overview.render(view), html.folded("The answer under each condition", answers) }
end

return conditions
