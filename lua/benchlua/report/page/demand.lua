-- How many threads wanted a CPU or the disk, on average: for points with no account, a server and
-- its client, and the nodes of a cluster. Sleeping threads are left out, as they cost nothing.

local chart = require "benchlua.report.page.charts.chart"
local html = require "benchlua.report.page.html"
local scale = require "benchlua.report.page.charts.scale"
local tables = require "benchlua.base.tables"
local thin = require "benchlua.report.page.charts.thin"

local demand = {}

local MOST_POINTS, MOST_NODES = 48, 8

local STATES = tables.first(chart.STATES, 4)

---The threads in each state, and their sum. Running and kernel time together are the CPUs used.
local function threads_of(measured)
  local time = measured.time
  if not (time and measured.cpus_used and time.running + time.kernel > 0) then return nil, 0 end
  local threads, total = {}, 0
  for index, state in ipairs(STATES) do
    threads[index] = time[state.key] * measured.cpus_used / (time.running + time.kernel)
    total = total + threads[index]
  end
  return threads, total
end

local function bar(measured, name, axis)
  local threads = threads_of(measured)
  if not threads then return false end
  local parts = tables.map(
    STATES,
    function(state, index)
      return tables.merge(
        state,
        { share = axis.at(threads[index]), amount = ("%.2f"):format(threads[index]) }
      )
    end
  )
  return chart.stacked(parts, name)
end

local function parts_of(result) return result.nodes or result.sides or {} end

local function rows(view, result, axis)
  local nodes = parts_of(result)
  local shown = thin.greatest(nodes, MOST_NODES, function(node) return node.lag and 1 or 0 end)
  local name = view:name(result.params)
  local function node_row(node)
    local node_name = html.shorten(node.name, 40)
    return html.fill(
      '<div class="row bar node"><b>$</b>$$</div>\n',
      node_name,
      bar(node, node_name, axis) or html.note "no samples",
      node.lag and html.fill('<p class="caveat">Lags: $</p>', node.lag)
    )
  end
  return {
    html.fill(
      '<div class="row bar$"><b>$ <small>$</small></b>$</div>\n',
      view.chosen[result] and " chosen",
      name,
      view.cause(result),
      bar(result, name, axis)
    ),
    tables.map(shown, node_row),
    html.thinned(#shown, #nodes, "nodes"),
  }
end

---@param view benchlua.View
---@return benchlua.Content
function demand.render(view)
  local known = tables.filter(
    view:notable(view.summary.points),
    function(result)
      return result.nodes
        or result.sides and result.sides[1].time
        or (view.summary.change or not result.account) and threads_of(result)
    end
  )
  if #known == 0 then return false end
  local shown, note = view:some(known, MOST_POINTS)
  local most = 1
  for _, result in ipairs(shown) do
    for _, measured in ipairs(tables.chain({ result }, parts_of(result))) do
      local _, total = threads_of(measured)
      most = math.max(most, total)
    end
  end
  local axis = scale.linear(0, most, 5, true)
  return html.fill('<figure class="marks">$</figure>', {
    chart.caption("Threads with something to do", nil, "on average; those that sleep are left out"),
    chart.legend(STATES),
    tables.map(shown, function(result) return rows(view, result, axis) end),
    chart.axis(axis),
    note,
  })
end

return demand
