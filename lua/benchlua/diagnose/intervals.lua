-- The standard errors of an account's shares. They come from how much the timed runs differ, and
-- from the stacks being only samples.

local blame = require "benchlua.diagnose.stacks.blame"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local intervals = {}

---The variance of each share from sampling. /proc has measured the total idle time, so a cause with
---more of that is more certain.
local function of_sampling(sheet)
  local tally, variances = sheet.tally or { charges = {} }, {}
  local idle = blame.total(tally.charges, "idle")
  for cause, charge in pairs(tally.charges) do
    local measured = charge.idle > 0 and charge.idle ^ 2 / (idle * (charge.idle + charge.spinning))
      or 0
    variances[cause] = (tally.variances[cause] or 0)
      * ((1 - measured) / (sheet.count * tally.seconds)) ^ 2
  end
  return variances
end

---@param sheet benchlua.Timesheet
---@return number # the standard error of the share of its time that stacks show as spinning
function intervals.of_spinning(sheet)
  local tally, variance = sheet.tally, 0
  if not tally then return 0 end
  for _, cause in ipairs(tables.keys(tally.charges)) do
    local charge = tally.charges[cause]
    local part = charge.spinning > 0 and charge.spinning / (charge.spinning + charge.idle) or 0
    variance = variance + (tally.variances[cause] or 0) * part
  end
  return variance > 0 and math.sqrt(variance) / (sheet.count * tally.seconds) or 0
end

---The account's reference as it would be if only these two batches of the runs had been made.
local function varied(account, own, other)
  local reference = account.reference
  if not other then return reference end
  local pace = reference.pace
  if not (pace(own) and pace(other)) then return nil end
  local change = pace(own) / pace(account.sheet) * pace(reference.sheet) / pace(other)
  local function controls() return account.controls end
  return { sheet = other, efficiency = reference.efficiency * change, controls = controls }
end

---@param account benchlua.Account
---@param weigh fun(sheet: benchlua.Timesheet, reference: benchlua.Reference): benchlua.Account
---@return table<string, number> # the standard error of each share that is known to have one
function intervals.errors(account, weigh)
  local sheet, before = assert(account.sheet), account.reference.sheet
  if sheet == before then return {} end
  local variances = of_sampling(sheet)
  local function shares(own, other)
    local reference = varied(account, own, other)
    return reference and weigh(own, reference).shares
  end
  for _, batches in ipairs {
    tables.map(sheet.batches, function(own) return shares(own, before) end),
    tables.map(before and before.batches or {}, function(other) return shares(sheet, other) end),
  } do
    for cause in pairs(batches[2] and account.shares or {}) do
      local mean = stats.mean(batches, function(batch) return batch[cause] or 0 end)
      local squares = stats.mean(
        batches,
        function(batch) return ((batch[cause] or 0) - mean) ^ 2 end
      )
      tables.add(variances, cause, squares / (#batches - 1))
    end
  end
  local errors = {}
  for cause, variance in pairs(variances) do
    errors[cause] = math.sqrt(variance)
  end
  return errors
end

return intervals
