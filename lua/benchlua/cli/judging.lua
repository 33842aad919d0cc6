-- The flags that say how runs are judged, which `run` and `report` share.

local fault = require "benchlua.base.fault"
local metric = require "benchlua.model.metric"
local objective = require "benchlua.model.objective"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local values = require "benchlua.base.values"

local judging = {}

---@param command table
function judging.define_pick(command)
  command
    :option(
      "--pick",
      "Which match of a pattern counts: " .. table.concat(metric.PICKS, ", ") .. "."
    )
    :argname("[NAME=]PICK")
    :count "*"
end

---@param command table
function judging.define(command)
  command
    :option("--scale", "The parameters that count workers, as in ranks,threads.")
    :argname "VARS"
  command
    :option("--choose", "Other parameters whose best value to pick, as in block,algorithm.")
    :argname "VARS"
  command
    :option("--min-efficiency", "Recommend only what is this efficient, as in 70%.")
    :argname "SHARE"
  command:flag("--weak", "Weak scaling: the work grows with the count.")
  command
    :option(
      "--metric",
      "Read a number from the output with a Lua pattern, as in 'rate=(%S+) ops/s'."
    )
    :argname("NAME=PATTERN")
    :count "*"
  judging.define_pick(command)
  command
    :option("--minimize", "Judge by this metric, or wall, user, sys or max_rss.")
    :argname "NAME"
  command:option("--maximize", "Judge by this metric, where more is better."):argname "NAME"
  command
    :option("--at-most", "Recommend only what keeps this limit, as in p99_ms=5ms.")
    :argname("NAME=VALUE")
    :count "*"
  command:option("--at-least", "The same, for a lower limit."):argname("NAME=VALUE"):count "*"
end

---Checks a Lua pattern from the command line, where a regular expression is a likely mistake.
---@param pattern string
---@return string
function judging.pattern(pattern)
  local escape = pattern:match "\\([dsSw.])[+*?%)]"
  if escape then fault.raise("this is a Lua pattern: write %%%s for \\%s", escape, escape) end
  return values.pattern(pattern)
end

---@param percent string of --fail-above
---@return number share
function judging.limit(percent)
  local number = tonumber(percent:match "^([%d.]+)%%?$" or "")
  if not number then
    fault.raise("--fail-above takes a percentage such as 5%%, not %s", fault.show(percent))
  end
  return number / 100
end

local function named_pattern(word)
  local name, pattern = word:match "^([%a_\128-\255][%w_.\128-\255-]*)=(.*)$"
  if not name then
    fault.raise("%s is not of the form NAME=PATTERN, such as 'rate=(%%S+) ops/s'", fault.show(word))
  end
  if objective.FIELDS[name] then
    fault.raise("benchlua measures '%s' itself: use another name", name)
  end
  return { name, { pattern = judging.pattern(pattern) } }
end

local function named_limit(word)
  local name, value = word:match "^([^=]+)=(.*)$"
  if not name then
    fault.raise("%s is not of the form NAME=VALUE, such as p99_ms=5ms", fault.show(word))
  end
  return { name, tonumber(value) or value }
end

local function by_name(flag, parse, words)
  local found = {}
  for _, word in ipairs(words) do
    local name, value = table.unpack(fault.within(flag, parse, word))
    if found[name] then fault.about(flag, "'%s' is given twice", name) end
    found[name] = value
  end
  return next(found) and found or nil
end

local function patterns_of(options)
  local patterns = by_name("--metric", named_pattern, options.metric)
  if not patterns then return nil end
  local picks = metric.picks(patterns, options.pick)
  for name, each in pairs(patterns) do
    patterns[name] = picks[name] and { pattern = each.pattern, pick = picks[name] } or each.pattern
  end
  return patterns
end

local function names(list)
  if not list then return nil end
  local words = tables.map(text.split(list, ","), text.trim)
  return words[2] and words or words[1]
end

---@param options table
---@return table # the fields of an experiment that the flags stand for
function judging.fields(options)
  return {
    scale = names(options.scale),
    choose = names(options.choose),
    min_efficiency = tonumber(options.min_efficiency or "") or options.min_efficiency,
    weak = options.weak,
    metrics = patterns_of(options),
    at_most = by_name("--at-most", named_limit, options.at_most),
    at_least = by_name("--at-least", named_limit, options.at_least),
    minimize = options.minimize,
    maximize = options.maximize,
  }
end

return judging
