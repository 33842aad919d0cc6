-- Writes one collector's samples to its CSV file as they come.

local core = require "benchlua.core"
local csv = require "benchlua.base.csv"
local fault = require "benchlua.base.fault"
local caps = require "benchlua.model.caps"
local tables = require "benchlua.base.tables"

local samples = {}

---@class benchlua.Samples
---@field count integer
---@field private path string
---@field private preferred string[] the declared columns: they come first, even if they stay empty
---@field private keys any[] in the order of the columns after `t`
---@field private position table<any, integer>
---@field private early {[1]: number, [2]: string[]}[] samples from before the start was known
---@field private started number?
---@field private file file*?
---@field private narrowest integer? columns that the first row had
local Samples = {}
Samples.__index = Samples

---New columns go to the right, so that rows already written need only more commas.
---@private
function Samples:add_columns(row)
  local candidates = tables.append({ row.id ~= nil and "id" or nil }, self.preferred)
  for _, key in ipairs(tables.append(candidates, tables.keys(row))) do
    if not self.position[key] then
      if type(key) ~= "string" then
        fault.raise("a sample's keys must be names, not %s", fault.show(key))
      end
      if #self.keys == caps.columns then
        local cause = "more than %d columns, which is the limit; tell series apart by `id`"
        fault.raise(cause, caps.columns)
      end
      self.keys[#self.keys + 1] = key
      self.position[key] = #self.keys
    end
  end
end

local WRITABLE = { number = true, string = true, boolean = true }

---@private
function Samples:cells(row)
  if type(row) ~= "table" then fault.raise("a row must be a table, not %s", fault.show(row)) end
  local position = self.position
  for key, value in next, row do
    if not position[key] then self:add_columns(row) end
    if not WRITABLE[type(value)] then
      fault.raise("the sample's '%s' is %s", key, fault.show(value))
    end
  end
  local cells, cell = { "" }, csv.cell
  for index, key in ipairs(self.keys) do
    cells[index + 1] = cell(row[key])
  end
  return table.concat(cells, ",")
end

---@private
function Samples:header()
  local names = tables.map(self.keys, function(key) return key == "t" and "t-2" or key end)
  return csv.row(tables.append({ "t" }, names))
end

---@private
function Samples:check(ok, problem)
  if not ok then fault.raise("cannot write %s: %s", self.path, problem) end
end

---@private
function Samples:write(time, lines)
  if not self.file then
    self.file = fault.check(core.open(self.path, "w"))
    self:check(self.file:write(self:header()))
  end
  local stamp = ("%.6f"):format(time - self.started)
  self:check(self.file:write(stamp, table.concat(lines, "\n" .. stamp), "\n"))
end

---@param time number on the clock of core.now
---@param sample table a row, or a list of rows
function Samples:add(time, sample)
  if next(sample) == nil then return end
  local lines = {}
  for index, row in ipairs(sample[1] ~= nil and sample or { sample }) do
    lines[index] = core.cells(row, self.keys) or self:cells(row)
    self.narrowest = self.narrowest or #self.keys
  end
  if self.started then
    self:write(time, lines)
  else
    self.early[#self.early + 1] = { time, lines }
  end
  self.count = self.count + 1
end

---@param started number when the workload started
function Samples:begin(started)
  if self.started then return end
  self.started = started
  for _, sample in ipairs(self.early) do
    self:write(sample[1], sample[2])
  end
  self.early = {}
end

---Gives the file its final header, and every row as many cells.
---@private
function Samples:widen()
  local draft = self.path .. ".new"
  local old <close> = fault.check(core.open(self.path, "r"))
  local new <close> = fault.check(core.open(draft, "w"))
  local record, is_header = "", true
  for line in old:lines() do
    record = record .. line
    local unquoted = record:gsub('"[^"]*"', "")
    if unquoted:find '"' then
      record = record .. "\n" -- a cell goes on in the next line
    else
      local _, commas = unquoted:gsub(",", "")
      self:check(
        new:write(is_header and self:header() or record .. (","):rep(#self.keys - commas) .. "\n")
      )
      record, is_header = "", false
    end
  end
  self:check(new:flush())
  fault.check(core.rename(draft, self.path))
end

function Samples:close()
  if not self.file then return end
  self:check(self.file:close())
  if self.narrowest < #self.keys then self:widen() end
end

---No file is made unless a sample comes.
---@param path string
---@param preferred string[]?
---@return benchlua.Samples
function samples.new(path, preferred)
  local self =
    { path = path, preferred = preferred or {}, keys = {}, position = {}, early = {}, count = 0 }
  return setmetatable(self, Samples)
end

return samples
