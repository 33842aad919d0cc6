-- The top of the page: what to use, how sure that is, what limits it, and what went wrong.

local choice = require "benchlua.report.page.choice"
local conditions = require "benchlua.report.page.conditions"
local counts = require "benchlua.model.counts"
local glossary = require "benchlua.report.page.glossary"
local html = require "benchlua.report.page.html"
local problems = require "benchlua.report.page.problems"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local wording = require "benchlua.report.words"

local answer = {}

local MOST_CARDS, MOST_WARNINGS = 40, 20
local LONGEST_SENTENCE = 1000

local function sentence(template, words)
  return words and html.fill(template, html.lines(html.shorten(words, LONGEST_SENTENCE))) or false
end

---The same for advice, which names commands and fields in backquotes.
local function advice(template, words)
  return words and html.fill(template, html.prose(html.shorten(words, LONGEST_SENTENCE))) or false
end

local function figure(name, value, interval, reference)
  return html.fill("<div><dt>$</dt><dd>$</dd></div>", name, {
    value,
    reference and html.fill(" <small>against $</small>", reference) or false,
    interval and html.fill(" <small>$, with 95% confidence</small>", interval) or false,
  })
end

local function count_figure(view, result)
  local names = view.summary.counts
  local function joined(show) return table.concat(tables.map(names, show), " × ") end
  return figure(
    joined(function(name) return counts.NOUNS[name] or view.title(name) end),
    joined(function(name) return view:value(result.params[name]) end)
  )
end

---With no count axis, the headline tells the lead over the next best point, and not the speedup.
local function gain(view, verdict, result)
  local title, ratio, interval =
    "Speedup", result.speedup ~= 1 and result.speedup, result.speedup_ci
  local second = view.summary.points[verdict.next_best]
  if not view.summary.scale then
    title, ratio, interval = "Lead", verdict.lead, verdict.lead_ci
  end
  if not ratio or verdict.undecided then return false end
  local other = second and view:name(second.params) or view:against(result)
  return figure(title, view.ratio(ratio) .. "×", view:interval(interval, view.ratio), other)
end

---They come from the confirmation alone, where there is one.
local function tuned_figures(view, winner)
  local show, before = view.objective.show, winner.knobs[1] and winner.baseline_median
  return html.fill('<dl class="figures">$</dl>', {
    winner.gain and figure(
      "Gain",
      view.ratio(winner.gain) .. "×",
      view:interval(winner.gain_ci, view.ratio)
    ) or false,
    figure(view.objective.title, show(winner.median), view:interval(winner.ci)),
    before and figure("With the baseline", show(before)) or false,
    figure("Combinations tried", winner.searched),
  })
end

local SIDES = { server = "the server", client = "the client", both = "both sides" }

---With a server, a point's CPUs are only the client's. What matters is which side limits it.
local function usage_figure(result)
  if result.sides then
    local side = SIDES[(result.bottleneck or {}).side]
    return side and figure("Limited by", side) or false
  end
  return result.cpus_used and figure("CPUs used", ("%.2f"):format(result.cpus_used)) or false
end

local function key_figures(view, verdict, result, winner)
  if view.summary.tune then return tuned_figures(view, winner) end
  local compared = gain(view, verdict, result)
  return html.fill('<dl class="figures">$</dl>', {
    view.summary.scale and count_figure(view, result) or false,
    tables.map(
      view.summary.choose or {},
      function(name) return figure(view.title(name), view:value(result.params[name])) end
    ),
    compared,
    figure(view.objective.title, view.objective.show(result.median), view:interval(result.ci)),
    result.projected and figure("Whole job", wording.whole_job(result)) or false,
    compared and result.efficiency and figure("Efficiency", wording.share(result.efficiency))
      or false,
    usage_figure(result),
  })
end

local function lagging_nodes(result)
  local lags = tables.map(result.nodes or {}, function(node)
    local words = node.lag and ("Node %s lags: %s"):format(node.name, node.lag)
    return sentence('<p class="caveat">$</p>', words) or nil
  end)
  return tables.first(lags, 3)
end

---The headline's first sentence, and what it goes on to say of failures.
local function split(headline)
  local first, others = headline:match "^(.-%.) (%u.*)$"
  local is_quoted = first and select(2, first:gsub("'", "")) % 2 == 1
  if not first or is_quoted then return headline end
  return first, others
end

local function limits(verdict, bottleneck)
  local second = bottleneck.second
  return {
    sentence('<p class="limit">$</p>', verdict.aside),
    sentence("<p>$</p>", second and ("Next comes %s: %s."):format(second.limit, second.evidence)),
    advice("<p>$</p>", bottleneck.advice),
  }
end

local function card(view, verdict, index, pointer)
  local result, label = view.summary.points[verdict.point] or {}, view:label(verdict.params)
  local headline, what_failed = split(verdict.headline)
  return html.fill("<article>$</article>\n", {
    label ~= "" and html.fill('<p class="eyebrow">$</p>', label),
    sentence("<h2>$</h2>", headline),
    advice('<p class="limit">$</p>', what_failed),
    pointer or false,
    result.median and key_figures(view, verdict, result, view.summary.choice[index]) or false,
    advice(
      "<p>$</p>",
      verdict.details and verdict.details[1] and table.concat(verdict.details, " ")
    ),
    choice.card(view, index),
    limits(verdict, not (view:why(index) or view.summary.tune) and result.bottleneck or {}),
    lagging_nodes(result),
    tables.map(
      verdict.caveats,
      function(words) return sentence('<p class="caveat">$</p>', words) end
    ),
  })
end

local function cards(view, pointers)
  local all = view.summary.answers
  local shown = tables.map(
    tables.first(all, MOST_CARDS),
    function(one, index) return card(view, one, index, pointers[index]) end
  )
  return { html.fill('<div class="answers">$</div>', shown), html.thinned(#shown, #all, "answers") }
end

local function verdicts(view, pointers)
  local answers = cards(view, pointers)
  return {
    view.summary.overall and conditions.render(view, answers, pointers) or answers,
    tables.map(view.summary.notes, function(note) return advice('<p class="note">$</p>', note) end),
    glossary.load(view) and html.note("Background load: %s", glossary.load(view)) or false,
  }
end

local function warnings(view)
  local all = tables.map(view.summary.warnings, function(warning)
    return warning.kind ~= "failed" and warning.text or nil -- failures have a box of their own
  end)
  if #all == 0 then return false end
  local items = tables.map(
    tables.first(all, MOST_WARNINGS),
    function(words) return advice("<li>$</li>", words) end
  )
  return html.fill(
    '<aside class="warning"><h3>$</h3><ul>$</ul>$</aside>\n',
    text.count(#all, "warning"),
    items,
    html.thinned(#items, #all, "warnings")
  )
end

---@param view benchlua.View
---@param accounts benchlua.Content
---@param pointers table<integer, benchlua.Content> to the code, by the index of their answer
---@return benchlua.Content
function answer.render(view, accounts, pointers)
  return {
    problems.alerts(view),
    verdicts(view, pointers),
    accounts,
    not view.summary.tune and problems.failures(view),
    warnings(view),
  }
end

return answer
