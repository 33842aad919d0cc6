-- The program's code on the page: its flame graphs, the links that lead there, and its lines.

local calls = require "benchlua.report.page.why.calls"
local excerpts = require "benchlua.store.excerpts"
local files = require "benchlua.base.files"
local flame = require "benchlua.report.page.why.flame"
local html = require "benchlua.report.page.html"
local runs = require "benchlua.report.page.why.runs"
local sampled = require "benchlua.report.sampled"
local tables = require "benchlua.base.tables"

local code = {}

local LONGEST_NAME, MOST_LINES, LONGEST_LINE = 200, 20, 400

local TAB = "    "

local LEAD = "A box is as wide as the time that the threads spent in its function, and the "
  .. "functions that it calls hang below it."

---@class benchlua.Code
---@field flames benchlua.Content
---@field private ids table<string, string> by the keys of the places, if there is a graph
---@field private excerpts benchlua.Excerpt[]
---@field private home string the folder in which benchlua was started
local Code = {}
Code.__index = Code

local function short(value) return html.shorten(value, LONGEST_NAME) end

---The lists of a summary each have their own copy of a place.
local function key_of(place)
  return ("%s\0%s\0%s\0%s"):format(place.name, place.library, place.file, place.line)
end

---"src/heat.c:17 · in solver · called from step"
---@param place benchlua.Place
---@return benchlua.Markup
function Code:whereabouts(place)
  local file = place.file and short(files.from(place.file, self.home))
  local is_offset = place.library and place.name:find(place.library .. "+", 1, true) == 1
  return html.join({
    file and file .. (place.line and ":" .. place.line or "") or false,
    place.library and not is_offset and "in " .. short(place.library) or false,
    place.caller and "called from " .. short(place.caller) or false,
  }, " · ")
end

---Its name, as a link into the graph.
---@param place benchlua.Place
---@param more benchlua.Content to stand after the name
---@return benchlua.Markup
function Code:link(place, more)
  local name = html.fill("<code>$</code>$", short(place.name), more)
  local id = self.ids[key_of(place)]
  return id and html.fill('<a href="#$">$</a>', id, name) or name
end

---The line under a headline.
---@param opening string
---@param place benchlua.Place?
---@return benchlua.Content
function Code:pointer(opening, place)
  local line = place and calls.line_of(place)
  return place
      and html.fill(
        '<p class="pointer">$ $</p>',
        opening,
        self:link(place, line and " " .. short(line))
      )
    or false
end

---Deep code would leave a phone only its indentation.
local function unindented(lines)
  local shared
  for _, line in ipairs(tables.filter(lines, function(it) return it:find "%S" end)) do
    shared = shared or line:match "^[ \t]*"
    while line:sub(1, #shared) ~= shared do
      shared = shared:sub(1, -2)
    end
  end
  return tables.map(lines, function(line) return line:sub(#(shared or "") + 1) end)
end

---The lines around it, or why they are left out.
---@param place benchlua.Place
---@return benchlua.Content
function Code:lines(place)
  local kept = excerpts.find(self.excerpts, place)
  if not kept then return false end
  if not (kept.lines and kept.first) then
    return html.note(
      "The lines of %s are not shown: %s.",
      short(kept.file:match "[^/]*$"),
      short(kept.left_out)
    )
  end
  local items = tables.map(unindented(tables.first(kept.lines, MOST_LINES)), function(line, index)
    local words = html.shorten(line:gsub("\t", TAB), LONGEST_LINE)
    local is_blamed = kept.first + index - 1 == kept.line
    return html.fill(is_blamed and "<li><mark>$</mark></li>" or "<li>$</li>", words)
  end)
  return html.fill('<ol class="source" start="$">$</ol>', kept.first, items)
end

---@param view benchlua.View
---@param case benchlua.SampledRuns
---@param named {blamed: benchlua.Place?, others: benchlua.Place[]}
---@param options {id: string, boxes: integer} the start of its ids, and the most boxes of a graph
---@return benchlua.Code
function code.new(view, case, named, options)
  local profile = case.stacks[1] and sampled.profile(case.stacks[#case.stacks], view.results)
  local kept = profile and excerpts.read(view.results.dir, profile.folded[1]) or {}
  local ids, places = {}, profile and tables.chain({ named.blamed }, named.others) or {}
  local self =
    setmetatable({ ids = ids, excerpts = kept, home = view.results.experiment.script.cwd }, Code)
  local targets = tables.map(tables.groups(places, key_of), function(copies, index)
    local place, id = assert(copies[1]), ("%s-%d"):format(options.id, index)
    local card = html.fill(
      "<p><code>$</code> <small>$</small></p>$",
      short(place.name),
      self:whereabouts(place),
      self:lines(place)
    )
    ids[key_of(place)] = id
    return { place = place, id = id, card = card, is_blamed = place == named.blamed }
  end)
  local function draw(each)
    return flame.render(each, options.boxes, each == profile and targets or {})
  end
  self.flames = runs.render(view, case, LEAD, draw)
  return self
end

return code
