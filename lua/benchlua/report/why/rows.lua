-- The rows of an account as they are shown, and the places that go with them.

local blamed = require "benchlua.diagnose.blamed"
local causes = require "benchlua.diagnose.causes"
local clauses = require "benchlua.report.why.clauses"
local format = require "benchlua.base.format"
local json = require "benchlua.base.json"
local places = require "benchlua.diagnose.stacks.places"
local tables = require "benchlua.base.tables"
local wording = require "benchlua.report.why.wording"

local rows = {}

---Smaller losses are shown without their details.
local DETAILED = 0.08

---Less would be shown as 0%.
local ROUNDS_AWAY = 0.005

---A place is listed from this share of the account, and a function that grew from this.
local LISTED, GROWN, MOST_PLACES = 0.01, 0.03, 10

---If none is that large, this many are listed all the same.
local FEW_PLACES = 3

local function row(account, name, share)
  local own = account.sheet and account.sheet.peer and causes[name][account.sheet.scope.name] or {}
  return {
    cause = name,
    label = own.label or causes[name].label,
    meaning = own.meaning,
    share = share,
  }
end

local function work_places(account)
  return places.scaled(account.sheet and blamed.work(account.sheet) or {}, account.shares.work)
end

---Time that the smallest count spends waiting is no useful work, though no larger one loses it.
local function work_row(diagnosis, hottest)
  local account = diagnosis.account
  local first, usual = row(account, "work", account.shares.work), account.usual
  if usual then
    first.label = "as with " .. (diagnosis.baseline or diagnosis).measurement.name
    first.meaning = causes.work.meaning
    first.detail = ("%s of it is %s"):format(format.percent(usual.share), causes[usual.cause].label)
  elseif hottest then
    first.detail = clauses.hottest(hottest, first.share)
  end
  return first
end

---The largest first, and `other` last.
local function shown(account)
  local losses = tables.filter(account.losses, function(it) return it.share >= ROUNDS_AWAY end)
  local function rank(loss) return loss.cause == "other" and 0 or loss.share end
  table.sort(
    losses,
    function(a, b) return rank(a) > rank(b) or rank(a) == rank(b) and a.cause < b.cause end
  )
  return losses
end

---The code behind the answer: that of the losses, or where the limit is the work, the work's.
local function places_of(diagnosis)
  local found, account = diagnosis.finding, diagnosis.account
  if found.cause == "none" and account.usual then found = diagnosis.verdict end
  if found.is_work or found.cause == "none" or found.side and causes[found.cause].withholds then
    return not diagnosis.is_partly_timed and work_places(found.account) or {}, true
  end
  if found.account ~= account or account.sheet and account.sheet.peer then
    local is_named = found.loss and found.cause ~= "unknown"
    return is_named and found.loss.blame.places or {}
  end
  local function named(loss) return loss.cause ~= "other" and loss.blame.places or nil end
  return places.merged(tables.map(account.losses, named))
end

---Where the uneven work is in a function that a parallel loop calls, the loop is what to change.
local function loop_of(blame)
  local known, loop, work = blame.wait and blame.wait.known, blame.waits_at, blame.places[1]
  return known
    and known.ends_a_loop
    and loop
    and loop.line
    and loop.name ~= (work or {}).name
    and loop
end

---A smaller loss may have the first of all places, but changing that would not answer the question.
---@param diagnosis benchlua.Diagnosis
---@return benchlua.Place?
---@return boolean? is_work
function rows.place(diagnosis)
  local found, all, is_work = diagnosis.finding, places_of(diagnosis)
  if is_work or found.cause == "none" then return all[1], is_work end
  local is_own = found.loss
    and found.loss.cause == found.cause
    and not causes[found.cause].withholds
  if not is_own then return nil end
  local blame = found.loss.blame
  local loop = found.cause == "imbalance" and loop_of(blame)
  return loop and places.scaled({ loop }, found.loss.share)[1] or blame.places[1]
end

---@param diagnosis benchlua.Diagnosis
---@return benchlua.Row[]
---@return benchlua.Place[] where
---@return string? elsewhere a clause on the first place, if that belongs to no row
function rows.of(diagnosis)
  local account, found = diagnosis.account, diagnosis.finding
  local all, is_work = places_of(diagnosis)
  local large = tables.filter(all, function(place) return place.share >= LISTED end)
  local where =
    json.list(tables.first(large[1] and large or all, large[1] and MOST_PLACES or FEW_PLACES))
  if not account.sheet and diagnosis.scopes[2] then return json.list {}, where end
  local is_own = found.account == account
  local list = { work_row(diagnosis, is_work and is_own and all[1]) }
  for _, loss in ipairs(shown(account)) do
    local entry = row(account, loss.cause, loss.share)
    local is_detailed = loss.share >= DETAILED or loss == found.loss
    entry.ci, entry.detail = loss.ci, is_detailed and wording.detail(account, loss) or nil
    list[#list + 1] = entry
  end
  local elsewhere = not is_own
    and all[1]
    and (
      is_work and "'s work has " .. clauses.hottest(all[1], found.account.shares.work)
      or " waits " .. clauses.of(found.account, found.loss)
    )
  return list, where, elsewhere or nil
end

---@param account benchlua.Account
---@return benchlua.Growth[]?
function rows.grown(account)
  local sheet, before = account.sheet, account.reference.sheet
  if not (sheet and sheet.tally and before) or before == sheet then return nil end
  local least = GROWN * sheet.used * sheet.seconds
  local grown = tables.filter(blamed.grown(account), function(it) return it.share >= least end)
  return json.list(tables.first(grown, MOST_PLACES))
end

return rows
