-- Each rank or thread of a sampled run over time: working, or waiting in what.

local bands = require "benchlua.report.page.charts.bands"
local chart = require "benchlua.report.page.charts.chart"
local format = require "benchlua.base.format"
local html = require "benchlua.report.page.html"
local palette = require "benchlua.report.page.why.palette"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local thin = require "benchlua.report.page.charts.thin"

local threads = {}

local MOST_LANES, MOST_WAITS = 144, 4

---A wait with less of the time than this gets no colour of its own.
local NOTABLE = 0.005

---A column of fewer samples would look like one long wait too often.
local FEWEST_POOLED = 8

---In thousandths of the chart's width.
local WIDEST_TICK = 4

local AS_TICKS = "Each tick is a sample, which shows only that instant. They are about %s apart, "
  .. "and a wait may be far shorter than that."
local AS_SHARES = "Each column is divided as its %d samples were, which are about %s apart. "
  .. "That tells how much a thread waited, and not how long each wait was."

---"rank 3", "rank 3.1" for its second thread, or else the thread's own name and id.
local function lanes_of(profile, ids)
  local in_rank = {}
  return tables.map(ids, function(id)
    local thread = profile.threads[id]
    local rank = thread.rank
    if not rank then
      return {
        thread = id,
        cells = {},
        name = html.shorten(thread.name or "thread", 16),
        id = tostring(thread.goroutine or thread.tid),
      }
    end
    in_rank[rank] = (in_rank[rank] or -1) + 1
    return {
      thread = id,
      cells = {},
      name = "rank",
      id = rank .. (in_rank[rank] > 0 and "." .. in_rank[rank] or ""),
    }
  end)
end

---What a thread does in place of the program's work, if anything.
local function diversion(stack) return (stack.chore or not stack.working) and stack.waits_in end

---Working, the commonest waits and chores, and all the other waits.
local function states_of(profile, lanes, colour)
  local waited, is_chore, total = {}, {}, 0
  for moment in profile:moments() do
    for _, lane in ipairs(lanes) do
      local stack = moment.stacks[lane.thread]
      total = total + (stack and moment.seconds or 0)
      local what = stack and diversion(stack)
      if what then
        tables.add(waited, what, moment.seconds)
        is_chore[what] = is_chore[what] or stack.chore
      end
    end
  end
  local states, ranked = { { key = "running", label = "working" } }, palette.ranked(waited)
  for _, wait in ipairs(tables.first(ranked, MOST_WAITS)) do
    local label = is_chore[wait] and wait or "waits in " .. html.shorten(wait, 40)
    states[#states + 1] = waited[wait] >= NOTABLE * total
        and { key = colour(wait), label = label, wait = wait }
      or nil
  end
  states[#states + 1] = #ranked >= #states and { key = "asleep", label = "other waits" } or nil
  return states
end

---Gives each lane its cells: for each column of `pooled` samples, the states of its bands.
---@return table<integer, number> # when each column ends, from index 0
local function fill_cells(profile, lanes, states, pooled, each)
  local edges, seen, by_wait = { [0] = 0 }, 0, {}
  for index, state in ipairs(states) do
    by_wait[state.wait or index] = index
  end
  for moment in profile:moments() do
    local column = seen // pooled + 1
    edges[column], seen = moment.t, seen + 1
    for _, lane in ipairs(lanes) do
      local stack = moment.stacks[lane.thread]
      if stack then
        local what = diversion(stack)
        lane.cells[column] = lane.cells[column] or tables.map(states, function() return 0 end)
        tables.add(lane.cells[column], not what and 1 or by_wait[what] or #states, 1)
      end
    end
  end
  for _, lane in ipairs(lanes) do
    for column, counts in pairs(lane.cells) do
      lane.cells[column] = bands.deal(counts, each)
    end
  end
  return edges
end

---One dashed line as high as the chart, which hides all of each column but a tick at its end.
local function veil(edges, seconds, height)
  local dashes, tick, before = {}, math.min(WIDEST_TICK, 500 / #edges), 0
  for _, edge in ipairs(edges) do
    local width = math.max(0, math.floor(1000 * edge / seconds + 0.5) - before)
    tables.append(dashes, { math.max(0, width - tick), math.min(width, tick) })
    before = before + width
  end
  local line = '<line class="veil" x2="1000" stroke-width="$" stroke-dasharray="$"/>'
  return html.fill(line, 2 * height, html.join(dashes, " "))
end

---While there is room, each sample is drawn at its instant.
local function chart_of(profile, lanes, states, bytes)
  local each, pitch = bands.for_states(#lanes)
  local columns = bands.affordable(bytes, #lanes, each)
  local kind = { title = "What each thread did", lanes = lanes, pitch = pitch, bands = each }
  local apart = format.time(profile.seconds / profile.samples)
  if profile.samples > columns then
    local pooled = math.max(FEWEST_POOLED, math.ceil(profile.samples / columns))
    local edges = fill_cells(profile, lanes, states, pooled, each)
    kind.paints = bands.paints(states)
    return bands.draw(kind, edges, profile.seconds), html.note(AS_SHARES, pooled, apart)
  end
  local edges = fill_cells(profile, lanes, states, 1, 1)
  local function as_tick(state)
    return { key = state.key, label = "at the next tick: " .. state.label }
  end
  kind.paints, kind.bands = bands.paints(tables.map(states, as_tick)), 1
  kind.veil = veil(edges, profile.seconds, #lanes)
  return bands.draw(kind, edges, profile.seconds), html.note(AS_TICKS, apart)
end

---@param profile benchlua.Profile
---@param colour fun(wait: string): string
---@param bytes integer a target for the size
---@return benchlua.Content
function threads.render(profile, colour, bytes)
  local all = lanes_of(profile, profile:notable_threads())
  if #all == 0 or profile.seconds <= 0 or profile.samples == 0 then return false end
  local lanes = thin.evenly(all, MOST_LANES)
  local states = states_of(profile, lanes, colour)
  local drawn, how_to_read = chart_of(profile, lanes, states, bytes)
  local axis, attributes = chart.time_axis(profile.seconds)
  local idle = #profile.threads - #all
  return {
    html.fill(
      '<div class="run" $><div class="collectors sampled">$$$</div></div>',
      attributes,
      chart.legend(states),
      drawn,
      axis
    ),
    how_to_read,
    #lanes < #all and html.note("%d of %d working threads are shown.", #lanes, #all),
    idle > 0 and html.note("Left out: %s that hardly worked.", text.count(idle, "thread")),
  }
end

return threads
