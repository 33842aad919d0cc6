-- The functions to open: those to blame for the loss, and those whose cost grows.

local chart = require "benchlua.report.page.charts.chart"
local format = require "benchlua.base.format"
local html = require "benchlua.report.page.html"
local tables = require "benchlua.base.tables"

local places = {}

local MOST_PLACES = 12

local PLACE = '<li><div>$ <small>$</small></div><div class="amounts">$</div>$</li>\n'

local WORK = "Little is lost%s, so these are the functions that do the work. Each bar is a share of "
  .. "all the time, the lost part included."
local BLAME = "Each bar is the share of the time that a function costs%s. "
  .. "The blame goes to code that runs while others wait, takes a lock, communicates, or gets slower."

---@param linked benchlua.Code
---@param shows_lines boolean? of the first; the lines of any other are a click away
local function list_of(linked, all, amounts_of, shows_lines)
  local items = tables.map(tables.first(all, MOST_PLACES), function(place, index)
    local lines = shows_lines and index == 1 and linked:lines(place)
    return html.fill(
      PLACE,
      linked:link(place),
      { linked:whereabouts(place), place.overlaps and " · the same time as above" or false },
      amounts_of(place),
      lines
    )
  end)
  return html.fill('<ol class="places">$</ol>', items)
end

local function amount(class, share, words)
  local width = chart.percent(math.max(0, math.min(1, share)))
  return html.fill('<span><i class="$" style="width:$"></i></span><b>$</b>', class, width, words)
end

---@param case benchlua.Explained
---@return benchlua.Content # for the answer
function places.pointer(case)
  local place = case.why.place
  local verb = place and place.line and "The code to change is" or "The code to look at is"
  return case.code:pointer(case.why.is_work and "The busiest code is" or verb, place)
end

---@param _ benchlua.View
---@param case benchlua.Explained
---@return string title
---@return benchlua.Content
function places.to_change(_, case)
  local is_work, where = case.why.cause == "none", case.why.where
  local function share(place)
    return amount(is_work and "running" or "loss1", place.share, format.percent(place.share))
  end
  local lead = is_work and WORK or BLAME
  if case.result.sides then
    local side = case.why.side == "client" and "client" or "server"
    lead = "Each bar is the share of the time of the "
      .. side
      .. "’s workers that a function takes%s."
  end
  return is_work and "Where the work’s time goes" or "Where to change the code",
    where[1] and { html.note(lead, case.where), list_of(case.code, where, share, true) }
end

---@param linked benchlua.Code
---@param grown benchlua.Growth[]
---@param names string[] what the first bar of each is of, and the second
---@param shows_lines boolean?
---@return benchlua.Content
function places.before_and_after(linked, grown, names, shows_lines)
  local most = 1e-9
  for _, place in ipairs(grown) do
    most = math.max(most, place.before, place.after)
  end
  local function times(place)
    return {
      amount("running", place.before / most, format.time(place.before)),
      amount("loss1", place.after / most, format.time(place.after)),
    }
  end
  return grown[1]
    and {
      chart.legend { { key = "running", label = names[1] }, { key = "loss1", label = names[2] } },
      list_of(linked, grown, times, shows_lines),
    }
end

---@param view benchlua.View
---@param case benchlua.Explained
---@return string title
---@return benchlua.Content
function places.grown(view, case)
  local names = { "with " .. view:against(case.result), "with " .. view:count(case.result) }
  local list = places.before_and_after(case.code, case.why.grown or {}, names)
  return "Functions that grow",
    list and {
      html.note "These need more CPU time for the same work, summed over all threads.",
      list,
    }
end

return places
