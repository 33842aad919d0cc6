-- Reads an output of any size in bounded memory, by lines or by the words and numbers in them.

local fault = require "benchlua.base.fault"
local interrupts = require "benchlua.base.interrupts"
local text = require "benchlua.base.text"

local cursor = {}

---The cursor holds at least this many bytes ahead, so a longer line is seen in parts.
local SIGHT = 64 << 10

---A longer word or number is cut into several, at the same places in every file.
local LONGEST_TOKEN = 128

---This many bytes before a token are kept, so that a message can quote its line.
local CONTEXT = 1 << 10

---@class benchlua.Cursor
---@field line integer the number of the line that it is in
---@field private file file*
---@field private left number bytes that are still to be read
---@field private buffer string
---@field private at integer
---@field private passed integer bytes before the buffer
local Cursor = {}
Cursor.__index = Cursor

---Reads ahead. An interrupt counts as the end of the file.
---@package
function Cursor:fill()
  if #self.buffer - self.at >= SIGHT or self.left <= 0 then return end
  local more = not interrupts.signal() and self.file:read(math.min(2 * SIGHT, self.left)) or ""
  local dropped = math.max(0, self.at - 1 - CONTEXT)
  self.buffer, self.at = self.buffer:sub(dropped + 1) .. more, self.at - dropped
  self.passed, self.left = self.passed + dropped, more == "" and 0 or self.left - #more
end

---@return integer # the bytes before the cursor
function Cursor:offset() return self.passed + self.at - 1 end

---@return string? # the rest of the line that is in sight, without its ending; nil at the end
---@return boolean # whether that is all of it
function Cursor:peek()
  self:fill()
  if self.at > #self.buffer then return nil, true end
  local ending = self.buffer:find("\n", self.at, true)
  local last = ending and ending - 1 or #self.buffer
  while last >= self.at and self.buffer:byte(last) == 13 do
    last = last - 1
  end
  return self.buffer:sub(self.at, last), ending ~= nil or self.left <= 0
end

function Cursor:next_line()
  repeat
    self:fill()
    local ending = self.buffer:find("\n", self.at, true)
    self.at = (ending or #self.buffer) + 1
  until ending or self.left <= 0
  self.line = self.line + 1
end

---Goes on to the next line that matches none of the patterns.
---@param patterns string[]?
---@return string? # as from `peek`
---@return boolean
function Cursor:pass_over(patterns)
  while true do
    local line, is_all = self:peek()
    if not text.matches(patterns, line) then return line, is_all end
    self:next_line()
  end
end

---Takes the next token of the line.
---@param length_of fun(ahead: string): integer of the token with which a text begins
---@return string? # nil at the line's end
function Cursor:take(length_of)
  self:fill()
  local ahead = self.buffer:sub(self.at, self.at + LONGEST_TOKEN - 1)
  if ahead == "" or ahead:find "^\r*\n" or ahead:find "^\r+$" then return nil end
  local length = length_of(ahead)
  self.at = self.at + length
  return ahead:sub(1, length)
end

---@return string # the line around the cursor
---@return integer # how many of its bytes are before the cursor
function Cursor:context()
  local before = self.buffer:sub(math.max(1, self.at - CONTEXT), self.at - 1):match "[^\n]*$"
  return before .. (self:peek() or ""):sub(1, CONTEXT), #before
end

function Cursor:__close() self.file:close() end

---@param path string
---@param size integer? where it ends, if before the file does
---@return benchlua.Cursor
function cursor.open(path, size)
  local self = { file = fault.check(io.open(path, "rb")), left = size or math.huge }
  self.buffer, self.at, self.passed, self.line = "", 1, 0, 1
  setmetatable(self, Cursor):fill()
  self.at = #self.buffer - #text.without_bom(self.buffer) + 1
  return self
end

return cursor
