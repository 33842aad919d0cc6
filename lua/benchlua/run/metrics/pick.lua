-- One number from all the matches of a metric's pattern.

local fault = require "benchlua.base.fault"
local matches = require "benchlua.run.metrics.matches"
local printed_units = require "benchlua.base.printed_units"
local reading = require "benchlua.run.metrics.reading"
local stats = require "benchlua.base.stats"
local text = require "benchlua.base.text"

local pick = {}

local STREAMS = { "stdout", "stderr" }

---A median needs all its values in memory, and this many take 16 MiB.
local MOST_VALUES = 1000000

---@class benchlua.Picking
---@field read fun(match: benchlua.Match): benchlua.Reading
---@field match benchlua.Match? the one that counts so far
---@field rival benchlua.Match? one that differs from it
---@field found benchlua.Reading?
---@field [string] any

local function value_in(self, unit, match)
  local found = self.read(match)
  return printed_units.convert(found.value, found.unit, unit)
    or fault.raise("its matches have different kinds of unit: '%s' and '%s'", unit, found.unit)
end

---Makes a pick that combines all values. They are converted to the unit of the first that is not
---zero.
local function folding(add, finish)
  return {
    take = function(self, match)
      local found = self.read(match)
      self.match, self.count = match, (self.count or 0) + 1
      self.unit = self.unit or found.value ~= 0 and found.unit or nil
      add(self, found.unit == self.unit and found.value or value_in(self, self.unit or "", match))
    end,
    finish = function(self) return { value = finish(self), unit = self.unit or "" } end,
  }
end

local function add_up(self, value) self.total = (self.total or 0.0) + value end
local function total(self) return self.total end

local function extreme(better)
  return folding(function(self, value) self.total = better(self.total or value, value) end, total)
end

local function read_kept(self) return self.read(self.match) end

---Whether two matches give the same number, or none for the same reason.
local function agree(self, one, other)
  local function line(match) return table.concat({ matches.context(match) }, match.found) end
  self.line = self.line or line(one)
  if one.found == other.found and self.line == line(other) then return true end
  local own_ok, own = pcall(self.read, one)
  local other_ok, found = pcall(self.read, other)
  if not own_ok or not other_ok then return own == found end
  return printed_units.convert(found.value, found.unit, own.unit) == own.value
end

---`take` gets each match, and returns true when it needs no more.
---@type table<string, {take: function, finish: function}>
local PICKS = {
  first = {
    take = function(self, match)
      self.match = match
      return true
    end,
    finish = read_kept,
  },
  last = { take = function(self, match) self.match = match end, finish = read_kept },
  sum = folding(add_up, total),
  mean = folding(add_up, function(self) return self.total / self.count end),
  min = extreme(math.min),
  max = extreme(math.max),
  median = folding(function(self, value)
    if self.count > MOST_VALUES then
      fault.raise("a median takes at most %d matches: pick the mean", MOST_VALUES)
    end
    self[self.count] = value
  end, function(self)
    table.sort(self)
    return stats.quantile(self, 0.5)
  end),
}

---Without a pick, all matches must agree.
local ONLY = {
  take = function(self, match)
    if not self.match then
      self.match = match
      pcall(self.read, match) -- so that the search goes on after the whole number
    elseif not agree(self, self.match, match) then
      self.rival = match
      return true
    end
  end,
  finish = read_kept,
}

local function quoted(match)
  local before, after = matches.context(match)
  return "  | "
    .. text.line((before .. match.found:sub(1, matches.CONTEXT) .. after):gsub("\t", " "))
end

local function refuse_missing(wanted, pattern, paths)
  local hint = ""
  for _, stream in ipairs(STREAMS) do
    matches.each(paths[stream], pattern, function(match)
      if reading.is_word(match) then return false end
      hint = ", except text that a carriage return let the program overwrite"
      return true
    end, true)
  end
  local unit = wanted.unit or ""
  if hint == "" and printed_units.is_measure(unit) and wanted.pattern:find(unit, 1, true) then
    hint = (": if the program has changed its unit, leave '%s' out of the pattern"):format(unit)
  end
  fault.raise("%s matches nothing in the output%s", fault.show(wanted.pattern), hint)
end

---Raises if there is no number. A pick sees standard error only if standard output has no match.
---@param wanted benchlua.PatternMetric
---@param paths {stdout: string, stderr: string}
---@param is_size boolean? the metric is known to count bytes
---@return benchlua.Reading? # nil if the matches differ, and the metric has no pick
---@return string? lines two lines that differ, for the message
function pick.from(wanted, paths, is_size)
  local pattern, way = matches.pattern(wanted.pattern), PICKS[wanted.pick] or ONLY
  ---@type benchlua.Picking
  local self = { read = function(match) return reading.of(match, is_size) end }
  local word
  for _, stream in ipairs(STREAMS) do
    local earlier = self.match
    if earlier and wanted.pick then break end
    matches.each(paths[stream], pattern, function(match)
      if not reading.is_word(match) then return way.take(self, match) end
      word = word or match
    end)
    if self.rival then
      local lines = quoted(self.match) .. "\n" .. quoted(self.rival)
      local note = "\nThe second is in standard error, which a pick sees only after 2>&1."
      return nil, earlier and lines .. note or lines
    end
  end
  if self.match then return way.finish(self) end
  return word and reading.of(word) or refuse_missing(wanted, pattern, paths)
end

return pick
