-- A reference may keep more CPUs busy than its count, as the stages of a pipeline do. That surplus
-- does not grow with the count, so a larger count seems to lose time though no stack shows a wait.

local totals = require "benchlua.diagnose.timesheet.totals"

local surplus = {}

---CPUs have time to spare below this share in use.
local FULL = 0.95

---@param account benchlua.Account
---@return table<string, number>? # the part of the loss `other` that the surplus explains
function surplus.part(account)
  local share = account.before and -account.before.other * account.reference.efficiency or 0
  local other = account.shares.other
  return share > 0 and other > 0 and { other = math.min(1, share / other) } or nil
end

---Whether one stage always has work, and the others mostly wait for it though CPUs are free.
---@param sheet benchlua.Timesheet
---@return boolean
function surplus.is_paced(sheet)
  local serial, all = 0, 0
  for cause, charge in pairs(sheet.tally and sheet.tally.charges or {}) do
    all, serial = all + charge.idle, cause == "serial" and charge.idle or serial
  end
  local has_free_cpus = sheet.used + sheet.others + sheet.steal < FULL * sheet.reach
  return sheet.busiest >= totals.SATURATED and has_free_cpus and serial > all / 2
end

return surplus
