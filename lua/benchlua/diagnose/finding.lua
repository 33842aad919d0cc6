-- Turns an account into a verdict: the largest loss, if its interval lies above the next one's.

local account = require "benchlua.diagnose.account"
local causes = require "benchlua.diagnose.causes"
local peers = require "benchlua.diagnose.timesheet.peers"
local tables = require "benchlua.base.tables"

local finding = {}

---A smaller loss gets no cause, since equal runs often differ by a third of this.
finding.NEGLIGIBLE = 0.15

---The largest loss is named only if it has this share of the account.
local LEAST_NAMED = finding.NEGLIGIBLE / 2

---Any short run idles for up to this share while it starts and ends. Compared with the ideal, a
---smaller loss is therefore none.
local START_AND_END = 0.2

---One node works alone if it keeps the first share of its CPUs busy, and no other has the second.
local WORKING, WAITING = 0.8, 0.5

---@class benchlua.Finding
---@field cause string
---@field account benchlua.Account
---@field sheet benchlua.Timesheet the account's
---@field loss benchlua.Loss? the largest, unless too little is lost
---@field rival benchlua.Loss? the next one, if the largest does not clear it
---@field side ("server"|"client"|"both")?
---@field is_work boolean? the limit is the work itself
---@field node string? the one whose trouble holds up the others
---@field obstacle benchlua.Obstacle? why there is no account to speak of

local function size(loss) return loss.share - loss.common end

local function reach(loss, bound) return (loss.ci and loss.ci[bound] or loss.share) - loss.common end

---Other load and a quota also make the threads wait for each other. So if one of them is the
---largest loss as measured, it is really larger still, and need not clear the next.
local function clears(loss, following)
  if not following or causes[loss.cause].is_outside then return true end
  return reach(loss, 1) > reach(following, 2)
end

local function is_negligible(booked)
  if booked.reference.efficiency then return booked.lost < finding.NEGLIGIBLE end
  return size(booked.losses[1]) < START_AND_END
end

---The losses that may be named. One whose cause has `outweighs` must be that much the larger.
local function contenders(losses)
  return tables.filter(losses, function(loss)
    local outweighs = causes[loss.cause].outweighs
    return not tables.find(outweighs and losses or {}, function(to)
      local is_notable = to ~= loss and to.cause ~= "other" and size(to) >= finding.NEGLIGIBLE
      return is_notable and size(loss) < outweighs * size(to)
    end)
  end)
end

---@param booked benchlua.Account
---@return benchlua.Finding
function finding.of(booked)
  local found, first, second =
    { account = booked, sheet = booked.sheet }, table.unpack(contenders(booked.losses))
  if is_negligible(booked) then return tables.merge(found, { cause = "none" }) end
  local is_notable = size(first) >= LEAST_NAMED and first.cause ~= "other"
  found.loss, found.rival = first, is_notable and not clears(first, second) and second or nil
  found.cause = is_notable and not found.rival and first.cause or "unknown"
  return found
end

---Between two builds any loss counts, however small, but its cause must be the program's own.
---@param booked benchlua.Account
---@return benchlua.Finding? # nil unless one cause is most of the loss, and clears the next
function finding.of_change(booked)
  local first, second = table.unpack(booked.losses)
  local is_own = first.cause ~= "other" and not causes[first.cause].is_outside
  if not (is_own and size(first) >= booked.lost / 2 and clears(first, second)) then return nil end
  return { cause = first.cause, account = booked, sheet = booked.sheet, loss = first }
end

---@param found benchlua.Finding
---@return benchlua.Finding? # the next loss, if that would have a cause on its own too
function finding.second(found)
  local loss = found.cause ~= "unknown"
    and found.loss
    and tables.find(found.account.losses, function(it) return it ~= found.loss end)
  if not loss then return nil end
  local is_notable = loss.cause ~= "other" and size(loss) >= finding.NEGLIGIBLE
  return is_notable and tables.merge(found, { cause = loss.cause, loss = loss }) or nil
end

---Makes a verdict more exact. A program that loses nothing still has a limit, such as its CPUs.
local function refine(found)
  local finer = tables.find(
    causes,
    function(cause)
      return tables.has(cause.refines or {}, found.cause)
        and cause.applies(found.sheet, found.cause)
    end
  )
  if finer then
    local is_work = finer.is_work or found.is_work
    return refine(tables.merge(found, { cause = finer.name, is_work = is_work }))
  end
  local is_symptom = causes[found.cause].is_symptom
  return is_symptom and is_symptom(found.sheet) and tables.merge(found, { cause = "unknown" })
    or found
end

---@param sheet benchlua.Timesheet
---@return benchlua.Finding # against the ideal
function finding.limit(sheet) return refine(finding.of(account.of(sheet, account.IDEAL))) end

---Of a server and its client, the limit is the one that is nearer to all that it can do.
---@param server benchlua.Finding
---@param client benchlua.Finding
---@return benchlua.Finding
function finding.between(server, client)
  local function weight(found) return found.cause == "unknown" and -1 or found.sheet.strain end
  local lead = weight(client) - weight(server)
  local found = lead > peers.LEAD and client or server
  local is_even = math.abs(lead) <= peers.LEAD and server.cause == client.cause
  local cause = causes[found.cause]
  local side = cause.side or is_even and cause.both and "both" or found.sheet.scope.name
  return tables.merge(found, { side = found.cause ~= "unknown" and side or nil })
end

---@class benchlua.NodeFinding : benchlua.Finding
---@field lags ("trouble"|"work")? it has a cause that most others lack, or works while they wait

---@param sheets benchlua.Timesheet[] of the nodes
---@return benchlua.NodeFinding[]
function finding.by_node(sheets)
  local all, alike, busy = tables.map(sheets, finding.limit), {}, 0
  local function is_busy(sheet) return (sheet.used + sheet.threads.queued) / sheet.count > WAITING end
  for _, found in ipairs(all) do
    tables.add(alike, found.cause, 1)
    busy = busy + (is_busy(found.sheet) and 1 or 0)
  end
  return tables.map(all, function(found)
    local is_odd = causes[found.cause].is_local and alike[found.cause] - 1 < (#all - 1) / 2
    local works_alone = all[2] and busy == 1 and found.sheet.used / found.sheet.count >= WORKING
    local lags = is_odd and "trouble" or works_alone and "work" or nil
    return tables.merge(found, { node = found.sheet.scope.name, lags = lags })
  end)
end

return finding
