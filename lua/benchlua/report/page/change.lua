-- The sections that hold one program against another: two revisions, or the commands of a sweep.

local chart = require "benchlua.report.page.charts.chart"
local code = require "benchlua.report.page.why.code"
local couples = require "benchlua.report.page.charts.couples"
local effects = require "benchlua.report.page.charts.effects"
local html = require "benchlua.report.page.html"
local paired = require "benchlua.measure.paired"
local places = require "benchlua.report.page.why.places"
local point = require "benchlua.model.point"
local revisions = require "benchlua.measure.revisions"
local tables = require "benchlua.base.tables"
local thin = require "benchlua.report.page.charts.thin"
local words = require "benchlua.report.words"

local change = {}

local MOST_ROWS, MOST_CHARTS, MOST_COMMANDS, MOST_BOXES, LONGEST_NAME = 40, 4, 8, 800, 60

local function short(name) return html.shorten(name, LONGEST_NAME) end

local function loss_of(entry) return math.abs(math.log(entry.ratio or 1)) end

---@param entries benchlua.ChangedPoint[]
local function ratios(view, entries, title, confidence)
  local is_ratio = not tables.find(entries, function(entry) return entry.difference end)
  local rows = tables.map(thin.greatest(entries, MOST_ROWS, loss_of), function(entry)
    local verdict, value = words.verdict(view.summary.objective, entry.verdict), entry.difference
    if is_ratio then value = entry.ratio end
    local label = view:label(entry.params)
    local name = label == "" and verdict or html.fill("$ <small>$</small>", label, verdict)
    return { name = name, value = value, ci = entry.ci, words = "" }
  end)
  return {
    effects.figure(view, rows, {
      origin = is_ratio and 1 or 0,
      show = is_ratio and words.fine_ratio or view.objective.show,
      caption = chart.caption(title, nil, { view.objective.title, "; ", view.better }),
      keys = {
        is_ratio and "ratio" or "difference",
        ("its %s interval"):format(words.confidence(confidence)),
      },
    }),
    #entries > #rows and html.note("The %d largest changes of %d are shown.", #rows, #entries),
  }
end

local function pairs_of(view, own)
  local old, new = revisions.sides(view.results)
  local figures = tables.map(thin.greatest(own.points, MOST_CHARTS, loss_of), function(entry)
    local key = point.key(entry.params)
    local function is_here(run) return point.key(run.params) == key end
    local all = paired.values(
      view.summary.objective,
      tables.filter(old.runs, is_here),
      tables.filter(new.runs, is_here)
    )
    return couples.figure(view, all, {
      title = next(entry.params) and view:name(entry.params) or "Each pair",
      names = { short(own.old.name), short(own.new.name) },
      axis = "the pairs, in the order run",
    })
  end)
  return figures[1]
    and {
      html.note "The two runs of a pair follow each other in random order, so both meet the same machine.",
      html.fill('<div class="pair course">$</div>', figures),
    }
end

---@return benchlua.Content sections
---@return benchlua.Content pointer
local function functions(view, own)
  local names = { short(own.old.name), short(own.new.name) }
  local at = own.points[2] and own.params and " with " .. view:name(own.params) or ""
  local all = tables.chain(own.functions, own.scaling and own.scaling.where or {})
  local named = { blamed = all[1], others = all }
  local sampled = { stacks = own.stacks or {}, which = " of " .. names[2] .. at, other = names[1] }
  local linked = code.new(view, sampled, named, { id = "code-1", boxes = MOST_BOXES })
  local list = places.before_and_after(linked, own.functions, names, true)
  local note = "Each bar is a function's part of one run%s, without the program's functions that it "
    .. "calls. A thread that waits for another counts towards what that one runs."
  return {
    html.section("The functions that grew", list and { html.note(note, at), list }),
    html.section("Flame graph", linked.flames),
  },
    linked:pointer("The code to look at is", named.blamed)
end

local function commits(view, own)
  local by_commit = {}
  for _, entry in ipairs(own.tried or {}) do
    by_commit[entry.commit] = entry
  end
  local tried = tables.map(
    view.plan.revisions.commits,
    function(it) return by_commit[it.commit] end
  )
  local rows = tables.map(thin.evenly(tried, MOST_ROWS), function(entry)
    local name = html.fill("<code>$</code> $", entry.commit:sub(1, 7), short(entry.subject or ""))
    local culprit = '<strong>$</strong> <small class="bad">the first bad commit</small>'
    return {
      name = entry.commit == own.commit and html.fill(culprit, name) or name,
      value = not entry.broken and entry.ratio or nil,
      words = entry.broken and "does not build or run, and was skipped" or "",
    }
  end)
  return effects.figure(view, rows, {
    origin = 1,
    show = words.fine_ratio,
    caption = chart.caption("Each commit ÷ the good one", nil, "the oldest first"),
    keys = { "a rough ratio, from the few pairs that steered the search" },
  })
end

local function of_revisions(view, own)
  local title = ("%s ÷ %s"):format(short(own.new.name), short(own.old.name))
  local sections, pointer = functions(view, own)
  return {
    html.section("The change", own.points[1] and ratios(view, own.points, title, own.confidence)),
    sections,
    html.section("The commits that were tried", commits(view, own)),
    html.section("The pairs", pairs_of(view, own)),
  },
    pointer
end

---@param view benchlua.View
---@return benchlua.Content # nothing for one program
---@return benchlua.Content pointer to the function that grew most, for the answer
function change.render(view)
  local summary = view.summary
  if summary.change then return of_revisions(view, summary.change) end
  local figures = tables.map(tables.first(summary.versus or {}, MOST_COMMANDS), function(each)
    local title = ("%s ÷ %s"):format(view:value(each.command), view:value(each.against))
    return ratios(view, each.points, title, each.confidence)
  end)
  return html.section("The commands against each other", figures[1] and figures)
end

return change
