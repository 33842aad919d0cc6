-- The small print under a chart: what was thinned, left out or missing.

local html = require "benchlua.report.page.html"

local notes = {}

local LONGEST = 700

---@class benchlua.Notes
---@field private sentences string[]
local Notes = {}
Notes.__index = Notes

---@return benchlua.Notes
function notes.new() return setmetatable({ sentences = {} }, Notes) end

---@param message string a format
function Notes:add(message, ...)
  local sentence = html.shorten(message:format(...), LONGEST)
  table.insert(self.sentences, sentence:find "[.!?]$" and sentence or sentence .. ".")
end

---@return benchlua.Content
function Notes:markup()
  if #self.sentences == 0 then return false end
  return html.note(table.concat(self.sentences, " "))
end

return notes
