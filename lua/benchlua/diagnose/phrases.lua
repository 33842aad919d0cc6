-- Figures of a timesheet in words, which several causes need.

local format = require "benchlua.base.format"
local text = require "benchlua.base.text"
local totals = require "benchlua.diagnose.timesheet.totals"

local phrases = {}

---CPU time is read apart from the wall time, and may exceed it by this factor.
local OVERSHOOT = 1.05

---@param number number
---@param noun string
---@return string
function phrases.count(number, noun) return text.count(math.floor(number + 0.5), noun) end

---@param count number
---@return string
function phrases.threads(count) return ("on average %.1f of its threads"):format(count) end

---"1.20 of its 2 CPUs".
---@param sheet benchlua.Timesheet
---@return string
function phrases.usage(sheet)
  local cpus = sheet.peer and sheet.allowed or math.min(sheet.count, sheet.allowed)
  if sheet.used > OVERSHOOT * cpus then return ("%.2f CPUs"):format(sheet.used) end
  if cpus <= 1 then return format.percent(math.min(1, sheet.used)) .. " of one CPU" end
  return ("%.2f of its %s"):format(sheet.used, phrases.count(cpus, "CPU"))
end

---The share of an account that one cause has.
---@param found benchlua.Finding
---@param cause string
---@return string
function phrases.share(found, cause) return format.percent(found.account.shares[cause] or 0) end

---@param sheet benchlua.Timesheet one with a peer
---@return benchlua.Timesheet server
---@return benchlua.Timesheet client
function phrases.sides(sheet)
  if sheet.scope.serves then return sheet, sheet.peer end
  return sheet.peer, sheet
end

---@param side benchlua.Timesheet
---@param name string
---@return string? # nil unless one thread was seen to be saturated
function phrases.busy_thread(side, name)
  if side.busiest < totals.SATURATED or not side.workers then return nil end
  local busy = format.percent(math.min(1, side.busiest))
  return ("a thread of the %s is busy %s of the time"):format(name, busy)
end

---@param side benchlua.Timesheet
---@param name string
---@return string
function phrases.exertion(side, name)
  return phrases.busy_thread(side, name)
    or ("the %s keeps %s busy"):format(name, phrases.usage(side))
end

---@param client benchlua.Timesheet
---@return string
function phrases.while_the_server_idles(client)
  return ("while the server uses only %s"):format(phrases.usage(client.peer))
end

---@param usual string
---@return benchlua.Wording # the runtime's own advice for its chore, or else the usual
function phrases.chore_advice(usual)
  return function(found) return (found.loss.blame.chore or {}).advice or usual end
end

phrases.NOTHING_OF_THE_SERVER = "These numbers say nothing of what the server can do. "

return phrases
