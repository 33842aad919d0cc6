-- Why a count falls short: a bar for each count, what its parts mean, and what to do.

local causes = require "benchlua.diagnose.causes"
local chart = require "benchlua.report.page.charts.chart"
local explanation = require "benchlua.report.why.terminal"
local html = require "benchlua.report.page.html"
local palette = require "benchlua.report.page.why.palette"
local tables = require "benchlua.base.tables"
local thin = require "benchlua.report.page.charts.thin"
local words = require "benchlua.report.words"

local account = {}

local MOST_COUNTS, LONGEST_SENTENCE = 16, 1000

---A thinner part of a bar cannot be seen, and needs no legend.
local VISIBLE = 0.005

---With no speedup there is no smallest count, by which `causes` defines the work.
local PLAIN_WORK = "The time in which the threads do the program’s work."

local function prose(sentence) return html.prose(html.shorten(sentence, LONGEST_SENTENCE)) end

---The explained count's causes in the order of its rows, and then those of the other counts.
local function causes_in_order(why, points)
  local order, largest = {}, {}
  for _, row in ipairs(why.rows) do
    order[#order + 1] = row.cause ~= "other" and row.cause or nil
  end
  local listed = tables.set(order)
  for _, result in ipairs(points) do
    for name, share in pairs(result.account or {}) do
      if name ~= "other" and not listed[name] then
        largest[name] = math.max(largest[name] or 0, share)
      end
    end
  end
  return tables.append(order, palette.ranked(largest))
end

local function segments(shares, order, labels, colour)
  local parts = tables.map(
    order,
    function(name)
      return {
        key = colour(name),
        label = labels[name] or causes[name].label,
        share = shares[name] or 0,
      }
    end
  )
  parts[#parts + 1] = { key = colour "other", label = causes.other.label, share = shares.other }
  return parts
end

---As on the screen, a lone "100% useful work" is not shown: it may only mean that nothing is known.
local function bars(view, case, colour)
  local why, scale = case.why, view.summary.scale
  local all = tables.filter(
    case.points,
    function(result) return result.account or result == case.result end
  )
  if not (explanation.has_account(why) or all[2] and why.cause ~= "unknown") then return false end
  local function is_marked(result) return view.chosen[result] or result == case.result end
  local points = thin.keeping(all, MOST_COUNTS, is_marked)
  local order, seen, labels = causes_in_order(why, points), {}, {}
  for _, row in ipairs(why.rows) do
    labels[row.cause] = row.label
  end
  local rows = tables.map(points, function(result)
    local parts = segments(result.account or why.account, order, labels, colour)
    for index, part in ipairs(parts) do
      seen[index] = seen[index] or part.share >= VISIBLE and part
    end
    local name = view:count(result)
    return html.fill(
      '<div class="row bar$"><b>$ <small>$</small></b>$</div>\n',
      result == case.result and " chosen",
      result.count and html.shorten(words.brief(result.params, view.plan), 60) or name,
      scale and result.speedup and view.ratio(result.speedup) .. "×",
      chart.stacked(parts, name)
    )
  end)
  local legend = tables.map(seen, function(part) return part or nil end)
  return html.fill('<figure class="marks account">$</figure>', {
    chart.caption(
      "Where the time goes",
      nil,
      why.evidence and "as a share of the time of the server’s workers"
        or all[2] and "as a share of all the CPU time that each count could use"
        or "as a share of all the CPU time that its threads could use"
    ),
    rows,
    html.fill('<div class="row">$</div>', chart.legend(legend)),
    html.thinned(#points, #all, "counts"),
  })
end

local function explained_rows(case, colour)
  return tables.map(case.why.rows, function(row)
    local is_plain = row.cause == "work" and (case.result.sides or not case.result.efficiency)
    return html.fill(
      '<li class="$"><b>$</b> <span>$</span> <p>$ <small>$</small></p></li>\n',
      colour(row.cause),
      ("%.0f%%"):format(100 * row.share),
      row.label,
      row.detail and html.shorten(row.detail, LONGEST_SENTENCE),
      row.meaning or is_plain and PLAIN_WORK or causes[row.cause].meaning
    )
  end)
end

local function controls(found)
  if not found then return false end
  return html.note(
    "In control runs, the smallest count took %.2f× its CPU time beside a plain CPU load, "
      .. "and %.2f× beside a memory load.",
    found.cpu,
    found.memory
  )
end

---@param view benchlua.View
---@param case benchlua.Explained
---@return benchlua.Content
function account.render(view, case)
  local why, colour = case.why, palette.new()
  return html.fill('<div class="why">$</div>\n', {
    case.label ~= "" and html.fill('<p class="eyebrow">$</p>', case.label),
    html.fill("<h2>$</h2>", html.shorten(why.text, LONGEST_SENTENCE)),
    why.evidence and html.fill("<p>$</p>", prose(why.evidence)) or false,
    bars(view, case, colour),
    explanation.has_account(why) and html.fill(
      '<h3>In detail$</h3><ul class="causes">$</ul>',
      case.where,
      explained_rows(case, colour)
    ) or false,
    html.fill('<aside class="advice"><h3>What to try</h3><p>$</p></aside>', prose(why.advice)),
    why.missing and html.fill('<p class="caveat">$</p>', prose(why.missing)) or false,
    controls(why.controls),
  })
end

return account
