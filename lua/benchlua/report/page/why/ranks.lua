-- Each MPI rank's useful time and its time by call, and the POP project's two efficiencies.

local chart = require "benchlua.report.page.charts.chart"
local format = require "benchlua.base.format"
local html = require "benchlua.report.page.html"
local palette = require "benchlua.report.page.why.palette"
local tables = require "benchlua.base.tables"
local thin = require "benchlua.report.page.charts.thin"

local ranks = {}

local MOST_RANKS, MOST_CALLS = 256, 5

---More ranks than this get thin bars, of which every eighth has a label.
local DENSE, LABELLED = 16, 8

local FIGURES = [[
<dl class="figures pair">
<div><dt>Load balance</dt><dd>$ <small>The mean useful time of the ranks, over that of the busiest.
It is 100% when all have equal work.</small></dd></div>
<div><dt>Communication efficiency</dt><dd>$ <small>The share of its time in which the busiest rank is
outside MPI. It is 100% when communication is free.</small></dd></div>
</dl>]]

---An even spread, with the busiest and the idlest.
local function some(all)
  if #all <= MOST_RANKS then return all end
  local busiest = tables.least(all, function(rank) return -rank.useful end)
  local idlest = tables.least(all, function(rank) return rank.useful end)
  return thin.keeping(
    all,
    MOST_RANKS - 2,
    function(rank) return rank == busiest or rank == idlest end
  )
end

---@param _ benchlua.View
---@param case benchlua.Explained
---@return string title
---@return benchlua.Content
function ranks.render(_, case)
  local mpi, totals, title = case.why.mpi, {}, "Each rank’s time in MPI"
  if not (mpi and mpi.ranks[1]) then return title, false end
  for _, rank in ipairs(mpi.ranks) do
    for call, share in pairs(rank.calls) do
      tables.add(totals, call, share)
    end
  end
  local ranked = palette.ranked(totals)
  local legend = tables.map(
    tables.first(ranked, MOST_CALLS),
    function(call)
      return { key = case.wait_colour(call), label = html.shorten(call, 40), call = call }
    end
  )
  local useful, others =
    { key = "running", label = "useful time" }, { key = "asleep", label = "other calls" }
  local shown = some(mpi.ranks)
  local rows = tables.map(shown, function(rank, index)
    local parts, rest = { tables.merge(useful, { share = rank.useful }) }, rank.mpi
    for _, entry in ipairs(legend) do
      local share = rank.calls[entry.call] or 0
      parts[#parts + 1], rest = tables.merge(entry, { share = share }), rest - share
    end
    parts[#parts + 1] = tables.merge(others, { share = rest })
    local name = "rank " .. rank.rank
    local label = (#shown <= DENSE or index % LABELLED == 1) and name
    return html.fill('<div class="row bar"><b>$</b>$</div>\n', label, chart.stacked(parts, name))
  end)
  for _, entry in ipairs(legend) do
    entry.label = ("%s (%s)"):format(entry.label, format.percent(totals[entry.call] / #mpi.ranks))
  end
  table.insert(legend, 1, useful)
  legend[#legend + 1] = #ranked > MOST_CALLS and others or nil
  return title,
    {
      html.note(
        "Between MPI_Init and MPI_Finalize%s. Useful time is all time outside MPI. "
          .. "The legend gives each call’s share over all ranks.",
        case.where
      ),
      html.fill(
        FIGURES,
        format.percent(mpi.load_balance),
        format.percent(mpi.communication_efficiency)
      ),
      html.fill(
        '<figure class="marks account ranks$">$<div class="row">$</div></figure>',
        #shown > DENSE and " thin",
        rows,
        chart.legend(legend)
      ),
      #shown < #mpi.ranks
        and html.note(
          "%d of %d ranks are shown, with the busiest and the idlest. summary.json has them all.",
          #shown,
          #mpi.ranks
        ),
    }
end

return ranks
