-- Keeps the lines around the places that an answer names, while their source is still at hand.

local files = require "benchlua.base.files"
local literals = require "benchlua.base.secrets.literals"
local sampled = require "benchlua.report.sampled"
local screen = require "benchlua.base.screen"
local source = require "benchlua.host.source"
local stored = require "benchlua.store.excerpts"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local excerpts = {}

---Of each list of places, and on each side of a place's line.
local MOST_PLACES, AROUND = 3, 4

---Of a line: the characters that are kept, and the bytes that are searched for secrets.
local LONGEST_LINE, SEARCHED = 200, 4000

---A secret is masked before its line is cut, as a part of one could not be found.
local function shareable(line, results)
  line = text.utf8(results.secrets:mask(line:sub(1, SEARCHED)))
  line = screen.secrets and screen.secrets:mask_known(line) or line -- those of the environment
  return utf8.len(line) > LONGEST_LINE and line:sub(1, utf8.offset(line, LONGEST_LINE) - 1) .. "…"
    or line
end

local function cut(content, line, results)
  local first, number, lines = math.max(1, line - AROUND), 0, {}
  for each in literals.mask(content):gsub("[^\n]$", "%0\n"):gmatch "([^\n]*)\n" do
    number = number + 1
    if number > line + AROUND then break end
    lines[#lines + 1] = number >= first and shareable(each, results) or nil
  end
  if number < line then return { left_out = ("it has no line %d"):format(line) } end
  return { first = first, lines = lines }
end

---A revision's places are named as in the user's checkout, and its frames as in its scratch copy.
local function file_in_copy(place, profile)
  local ending = files.plain("/" .. place.file)
  local function is_there(frame)
    return frame.title == place.name
      and files.plain("/" .. (frame.file or "")):sub(-#ending) == ending
  end
  for moment in profile:moments() do
    for _, stack in pairs(moment.stacks) do
      local frame = tables.find(stack.frames, is_there)
      if frame then return frame.file end
    end
  end
end

---Lines that were kept before stay, whatever has become of their source.
local function keep(results, drawn, lists)
  local profile = drawn and drawn[1] and sampled.profile(drawn[#drawn], results)
  local known = profile and stored.provenance(results.dir, profile.folded[1])
  if not (profile and known) then return end
  local all = stored.read(results.dir, profile.folded[1])
  local before = #all
  local function add(place)
    if not (place.file and place.line) or stored.find(all, place) then return end
    local file = not results.experiment.plan.revisions and place.file
      or file_in_copy(place, profile)
    if not file then return end
    local content, problem = source.read(file, place.library, known)
    local found = content and cut(content, place.line, results) or { left_out = problem }
    all[#all + 1] = tables.merge(found, { file = place.file, line = place.line })
  end
  for _, list in ipairs(lists) do
    for _, place in ipairs(tables.first(list, MOST_PLACES)) do
      add(place)
    end
  end
  if #all > before then stored.write(results.dir, profile.folded[1], all) end
end

---Only for runs that were just made: a stranger's folder could name any file of this machine.
---@param summary benchlua.Summary
---@param results benchlua.Results with its secrets masked
function excerpts.keep(summary, results)
  local change = summary.change
  if change then
    keep(results, change.stacks, { change.functions, (change.scaling or {}).where })
  end
  for _, winner in ipairs(summary.choice) do
    local why = winner.why
    if why then keep(results, why.stacks, { { why.place }, why.where, why.grown }) end
  end
end

return excerpts
