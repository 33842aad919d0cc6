-- An account divides a timesheet's CPU time into useful work and losses, by comparing it with a
-- reference. For example, 2 threads that take 10 s have 20 CPU seconds. If one thread needs 12 s
-- for the same work, then 60% is `work`, and the causes share the other 40%.

local blamed = require "benchlua.diagnose.blamed"
local causes = require "benchlua.diagnose.causes"
local intervals = require "benchlua.diagnose.intervals"
local tables = require "benchlua.base.tables"
local usage = require "benchlua.diagnose.usage"
local weights = require "benchlua.diagnose.stacks.weights"

local account = {}

---If other load or a quota takes this share of the reference's time, that time is not called work.
account.DISTURBED = 0.1

---A smaller share is the error of rounding.
local TRACE = 0.001

---A smaller loss is within the error of any account, and is booked as `other`.
local SLIGHT = 0.02

---Sampling alone moves a share by less than this many standard errors, 19 times in 20.
local DEVIATIONS = 2

---A reference that waits for more than this share of its time does not mainly work.
local MOSTLY = 0.5

local TAKERS = tables.filter(causes, function(cause) return cause.takes end)
local OUTSIDE = tables.filter(causes, function(cause) return cause.is_outside end)

---What a timesheet is compared with. With no `sheet` it is the ideal, in which every thread works.
---@class benchlua.Reference
---@field sheet benchlua.Timesheet? the smallest count's, or another build's
---@field efficiency number? the CPU time that it has for the same work, over the timesheet's
---@field pace (fun(sheet: benchlua.Timesheet): number?)? how fast the runs of a timesheet went
---@field controls (fun(account: benchlua.Account): benchlua.Controls?)?

---@type benchlua.Reference
account.IDEAL = {}

---@class benchlua.Loss
---@field cause string
---@field share number
---@field common number the part that explains nothing, as when the reference suffers it too
---@field ci benchlua.Interval? one standard error each way; absent for one run with no stacks
---@field blame benchlua.Blame

---@class benchlua.Account
---@field sheet benchlua.Timesheet absent only in a blank one
---@field reference benchlua.Reference
---@field slots number? the CPUs whose time it divides
---@field shares table<string, number> by cause, with `work` and `other`; they add up to 1
---@field lost number the share that is lost in comparison with the reference
---@field losses benchlua.Loss[] the largest first, less their `common` parts
---@field before table<string, number>? the reference's own usage
---@field outside number the share of its time that other load or a quota took
---@field held_back number? the same for the reference, if it is notable
---@field usual {cause: string, share: number}? a wait that is most of the reference's time
---@field slowdown number? CPU time of the work itself, over the reference's
---@field controls benchlua.Controls?

---Scales the losses so that they add up to what was lost. If one cause has shrunk, that makes up
---for all the others alike.
local function balance(losses, work)
  local names, shares = tables.keys(losses), { work = math.min(1, work) }
  local total = tables.sum(names, function(cause) return math.max(0, losses[cause]) end)
  local left = 1 - shares.work
  for _, cause in ipairs(total > 0 and names or {}) do
    local share = losses[cause] * (1 - shares.work) / total
    if share >= TRACE and cause ~= "other" then
      shares[cause], left = share, left - share
    end
  end
  shares.other = math.max(0, left)
  return shares
end

---Causes that have evidence of their own take their parts of the more general losses.
local function reassign(found)
  local shares = tables.merge(found.shares)
  for _, cause in ipairs(TAKERS) do
    for from, part in pairs(cause.takes(found) or {}) do
      local left = shares[from] or 0
      local amount = math.min(left, part * math.max(left, found.shares[from] or 0))
      if amount >= TRACE then
        tables.add(shares, cause.name, amount)
        shares[from] = (left - amount > weights.ROUNDING or from == "other") and left - amount
          or nil
      end
    end
  end
  return shares
end

local function outside_share(used)
  return tables.sum(OUTSIDE, function(cause) return used[cause.name] end)
end

local function against_ideal(found)
  local sheet = found.sheet
  found.slots = sheet.workers or math.min(sheet.count, sheet.allowed)
  if sheet.is_crowded and not sheet.workers then
    found.slots = math.max(found.slots, sheet.used + sheet.threads.queued)
  end
  local losses = usage.of(sheet, found.slots)
  local work = losses.work
  losses.work = nil
  found.shares = balance(losses, work)
  return losses
end

---The intervals compare each timesheet with several others, so its usage is kept.
local usage_of = tables.memo(function(sheet) return usage.of(sheet, sheet.count) end)

---For each cause, the loss is the time that it takes beyond what it took in the reference.
local function against_sheet(found, efficiency)
  local sheet, reference, losses = found.sheet, found.reference, {}
  local other = reference.sheet
  local now, before = usage_of(sheet), usage_of(other)
  for cause, share in pairs(now) do
    -- Load that met both alike explains no difference, even if the reference lost little to it.
    local met = causes[cause].is_outside
      and causes[cause].withholds(other, other.count) / other.count
    losses[cause == "work" and "inflation" or cause] = share
      - math.max(before[cause] or 0, met or -math.huge) * efficiency
  end
  -- These two are what is left of the CPU time after the spinning, so they carry its error.
  local doubt = DEVIATIONS * intervals.of_spinning(sheet)
  for _, cause in ipairs { "inflation", "kernel" } do
    if math.abs(losses[cause]) < doubt then losses[cause] = nil end
  end
  found.slots, found.before, found.shares = sheet.count, before, balance(losses, efficiency)
  found.slowdown = before.work > 0 and now.work / (before.work * efficiency) or nil
  found.controls = found.slowdown and reference.controls and reference.controls(found)
  return now
end

local function weigh(sheet, reference)
  local found = { sheet = sheet, reference = reference }
  local used = reference.sheet and against_sheet(found, reference.efficiency)
    or against_ideal(found)
  found.shares, found.outside = reassign(found), outside_share(used)
  return found, used
end

---Time that the reference lost to other load or a quota is not work. It is moved to those causes,
---as far as this timesheet suffers them too.
local function discount(found, used)
  local shares, lost, common = found.shares, found.before and outside_share(found.before) or 0, {}
  if lost < account.DISTURBED then return common end
  local left = math.max(0, shares.work - found.reference.efficiency * (1 - lost))
  found.held_back, shares.work = lost, shares.work - left
  for _, cause in ipairs(OUTSIDE) do
    local name = cause.name
    local moved = math.min(left, (used[name] or 0) - (shares[name] or 0))
    if moved > 0 then
      shares[name], common[name], left = (shares[name] or 0) + moved, moved, left - moved
    end
  end
  shares.other, common.other = shares.other + left, left
  return common
end

local function usual_wait(before)
  for name, share in pairs(before) do
    if share > MOSTLY and causes[name].blames == "waiters" and causes[name].is_common then
      return { cause = name, share = share }
    end
  end
end

local function merge_slight_losses(shares, common)
  for _, cause in ipairs(tables.keys(shares)) do
    if shares[cause] < SLIGHT and cause ~= "work" and cause ~= "other" then
      tables.add(common, "other", shares[cause])
      shares.other, shares[cause] = shares.other + shares[cause], nil
    end
  end
end

local function ranked(shares, common, errors)
  local losses = {}
  for cause, share in pairs(shares) do
    local loss =
      { cause = cause, share = share, common = common[cause] or 0, blame = { places = {} } }
    loss.ci = errors[cause]
      and { math.max(0, share - errors[cause]), math.min(1, share + errors[cause]) }
    losses[#losses + 1] = cause ~= "work" and loss or nil
  end
  table.sort(losses, function(a, b)
    local lead = a.share - a.common - (b.share - b.common)
    return lead > 0 or lead == 0 and a.cause < b.cause
  end)
  return losses
end

---@param sheet benchlua.Timesheet
---@param reference benchlua.Reference
---@return benchlua.Account
function account.of(sheet, reference)
  local found, used = weigh(sheet, reference)
  local errors = intervals.errors(found, weigh)
  found.lost, found.usual = 1 - found.shares.work, usual_wait(found.before or {})
  local common = discount(found, used)
  merge_slight_losses(found.shares, common)
  found.losses = ranked(found.shares, common, errors)
  for _, loss in ipairs(found.losses) do
    loss.blame = blamed.of(found, loss)
  end
  return found
end

---The account of a loss that no timesheet can divide.
---@param efficiency number?
---@return benchlua.Account
function account.blank(efficiency)
  local lost = 1 - math.min(1, efficiency or 1)
  local shares, reference = { work = 1 - lost, other = lost }, { efficiency = efficiency }
  return {
    reference = reference,
    shares = shares,
    lost = lost,
    outside = 0,
    losses = ranked(shares, {}, {}),
  }
end

return account
