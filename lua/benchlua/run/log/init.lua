-- bench.log: a collector that makes a sample of each match in the output, or in a log.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local matches = require "benchlua.run.metrics.matches"
local numbers = require "benchlua.run.metrics.numbers"
local tables = require "benchlua.base.tables"
local tail = require "benchlua.run.log.tail"
local values = require "benchlua.base.values"

local log = {}

---@class benchlua.LogOptions
---@field pattern string
---@field columns string[] a name for each capture
---@field file string? in place of the program's output
---@field name string? "log"
---@field interval benchlua.Duration?

local OPTIONS = {
  pattern = values.pattern,
  columns = values.list_of(values.text),
  file = values.text,
  name = values.text,
  interval = values.interval,
}

local INTERVAL = 0.2

---A poll skips ahead after this many rows or seconds, to leave memory and CPU time to the workload.
local MOST_ROWS, LONGEST_POLL = 10000, 0.25

local NOTES = {
  behind = "lines came faster than they could be read, so some are left out",
  absent = "there is no file %s",
  unmatched = "the pattern %s matches nothing",
}

local Log = {}
Log.__index = Log

function Log:getinfo() return self.interval end

function Log:start()
  self.tails, self.matcher = tail.of(self.file, self.run), matches.pattern(self.pattern)
end

function Log:poll()
  local rows, deadline = {}, core.thread_time() + LONGEST_POLL
  local function add_row(...)
    local row = {}
    for index, capture in ipairs { ... } do
      row[self.columns[index]] = numbers.parse(tostring(capture)) or capture
    end
    rows[#rows + 1] = row
  end
  local function take(lines, skipped)
    self.is_behind = self.is_behind or skipped
    self.matcher:in_lines(lines, add_row)
    return #rows > MOST_ROWS or core.thread_time() > deadline
  end
  for _, each in ipairs(self.tails) do
    each:read(take)
    if self.run.wall then self.matcher:in_lines(each:unfinished(), add_row) end
  end
  self.metrics = rows[#rows] or self.metrics
  return rows
end

function Log:stop()
  local file = self.file and self.tails[1]
  local note = self.is_behind and NOTES.behind
    or file and not file.is_present and NOTES.absent:format(file.path)
    or not next(self.metrics) and NOTES.unmatched:format(fault.show(self.pattern))
  self.notes = { note or nil }
end

---@param options benchlua.LogOptions
---@return benchlua.Collector
function log.new(options)
  local checked = values.fields(options, OPTIONS)
  if not (checked.pattern and checked.columns) then
    fault.raise "bench.log needs a `pattern`, and `columns` that name its captures"
  end
  local captures, columns = matches.pattern(checked.pattern).captures, checked.columns
  if captures == 0 or captures ~= #columns or #tables.unique(columns) < #columns then
    local cause = "the pattern has %d captures: it needs one or more, each with a name of its own"
    fault.about("columns", cause, captures)
  end
  return setmetatable(tables.merge({ name = "log", interval = INTERVAL }, checked), Log)
end

return log
