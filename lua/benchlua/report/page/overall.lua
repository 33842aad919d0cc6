-- The top of the page with several conditions: the best choice under all of them, over their grid.

local html = require "benchlua.report.page.html"
local overview = require "benchlua.report.page.overview"
local tables = require "benchlua.base.tables"

local overall = {}

local MOST_CAVEATS, LONGEST_SENTENCE = 4, 1000

---What must not be folded away: whatever all the answers warn of, and any one's failures.
local function caveats(view)
  local answers, counts, all = view.summary.answers, {}, {}
  for _, answer in ipairs(answers) do
    for _, words in ipairs(tables.chain(answer.problems or {}, answer.caveats)) do
      all[#all + 1] = not counts[words] and { words = words, answer = answer } or nil
      tables.add(counts, words, 1)
    end
  end
  local shown = tables.map(all, function(it)
    local is_general = counts[it.words] >= #answers
    if not (is_general or tables.has(it.answer.problems or {}, it.words)) then return nil end
    local where = not is_general and html.fill("<b>$.</b> ", view:label(it.answer.params))
    local words = html.lines(html.shorten(it.words, LONGEST_SENTENCE))
    return html.fill('<p class="caveat">$$</p>', where, words)
  end)
  return tables.first(shown, MOST_CAVEATS)
end

---@param view benchlua.View with `summary.overall`
---@param answers benchlua.Content those of the single conditions
---@param pointers table<integer, benchlua.Content> to the code, by the index of their answer
---@return benchlua.Content
function overall.render(view, answers, pointers)
  local found = assert(view.summary.overall)
  local pointer =
    tables.map(view.summary.answers, function(_, index) return pointers[index] or nil end)[1]
  local lead = html.fill(
    '<div class="answers"><article><h2>$</h2>$$</article></div>\n',
    html.shorten(found.commands or found.headline, LONGEST_SENTENCE),
    pointer,
    caveats(view)
  )
  -- A tuning has too many choices for a grid, and its answers hold the commands to copy.
  if view.summary.tune then return { lead, answers } end
  return { lead, overview.render(view), html.folded("The answer under each condition", answers) }
end

---The first condition's account, and the others' folded away.
---@param accounts benchlua.Content[]
---@return benchlua.Content
function overall.accounts(accounts)
  local others = tables.after(accounts, 1)
  return { accounts[1], others[1] and html.folded("Why, under the other conditions", others) }
end

return overall
