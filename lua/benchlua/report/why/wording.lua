-- A finding in the words of its cause, and of its side if it has one.

local causes = require "benchlua.diagnose.causes"
local clauses = require "benchlua.report.why.clauses"
local phrases = require "benchlua.diagnose.phrases"
local unknown = require "benchlua.report.why.unknown"

local wording = {}

local function plain(found, key, goal)
  local cause = causes[found.cause]
  local words = found.cause == "unknown" and unknown or cause
  local said = words[key]
  if type(said) == "function" then said = said(found, goal) end
  return said or key == "limit" and cause.label or nil
end

---For a cause that has no words of its own for a side.
local FOR_A_SIDE = {
  limit = function(found) return ("%s, for the %s"):format(plain(found, "limit"), found.side) end,
  because = function(found)
    return ("the %s is held back by %s"):format(found.side, plain(found, "limit"))
  end,
  evidence = function(found)
    return ("in the %s, %s"):format(found.side, plain(found, "evidence") or plain(found, "because"))
  end,
  advice = function(found, goal)
    local opening = found.side == "client" and phrases.NOTHING_OF_THE_SERVER or ""
    return opening .. plain(found, "advice", goal)
  end,
}

---@param found benchlua.Finding
---@param key "limit"|"because"|"evidence"|"advice"
---@param goal benchlua.Objective?
---@return string?
function wording.of(found, key, goal)
  if not found.side then return plain(found, key, goal) end
  local said = (causes[found.cause][found.side] or {})[key] or FOR_A_SIDE[key]
  return type(said) == "function" and said(found, goal) or said --[[@as string]]
end

---What was seen of one loss: by the stacks if there are any, and else by /proc.
---@param account benchlua.Account
---@param loss benchlua.Loss
---@return string?
function wording.detail(account, loss)
  local seen = clauses.of(account, loss)
  if account.sheet and account.sheet.peer or loss.cause == "other" then return seen end
  local found = { cause = loss.cause, account = account, sheet = account.sheet, loss = loss }
  local measured = plain(found, "evidence")
  if seen and measured and loss.blame.by == "growth" then return seen .. "; " .. measured end
  return seen or measured
end

---The measured numbers behind a finding, as a clause. For a loss, that is the detail of its row.
---@param found benchlua.Finding
---@return string
function wording.evidence(found)
  local is_loss = not found.side and found.loss and found.loss.cause == found.cause
  local clause = is_loss and wording.detail(found.account, found.loss)
    or wording.of(found, "evidence")
    or assert(wording.of(found, "because"))
  return found.node and ("on %s, %s"):format(found.node, clause) or clause
end

return wording
