-- Judges a drift, which is a steady change of the rate within a window, by its effect on the whole
-- job.

local drift = {}

---A drift of LIKELY standard errors is likely, and one of SURE is certain. SURE is high because a
---machine's own changes of speed often look like a drift of four or five.
local LIKELY, SURE = 2.5, 8

---A drift matters if it would change the whole job by the share MATTERS. If the job's total is not
---known, it matters if it changes the rate by MATTERS_AT_ONCE within the window.
local MATTERS, MATTERS_AT_ONCE = 0.05, 0.01

---A drift below this share is put down to the machine, unless it is certain.
local SLIGHT = 0.003

---A drift must move the marks off a straight line by these seconds, as lines that are seen late can
---move them that much.
local LEAST_BEND = 0.005

---Noise should not hide a drift that would change the whole job by this share.
local TOLERABLE = 0.2

---The factor by which a drift within the window changes the whole job, if it continues to the end.
local function leverage(found, total) return (total - found.work) ^ 2 / total / found.work / 2 end

local function is_sure(found) return math.abs(found.drift) > SURE * found.drift_error end

---@param found benchlua.RateWindow
---@param total number?
---@return boolean # whether a drift that matters is likely
function drift.is_likely(found, total)
  local size = math.abs(found.drift)
  local bend = size * (found.to - found.from) / 8
  if size <= LIKELY * found.drift_error or bend < LEAST_BEND then return false end
  if not total then return size > MATTERS_AT_ONCE end
  return size * leverage(found, total) > MATTERS and (size > SLIGHT or is_sure(found))
end

---@param found benchlua.RateWindow
---@param total number?
---@return boolean # whether the drift is certain, or would more than double the job
function drift.is_unsteady(found, total)
  if not drift.is_likely(found, total) then return false end
  return is_sure(found) or total ~= nil and math.abs(found.drift) * leverage(found, total) > 1
end

---Whether a window's likely drift may continue in its later part. If so, it was not a warm-up.
---@param found benchlua.RateWindow
---@param part benchlua.RateWindow
---@param total number?
---@return boolean
function drift.goes_on(found, part, total)
  local expected = found.drift * part.work / found.work
  return drift.is_likely(found, total)
    and math.abs(part.drift - expected) <= LIKELY * part.drift_error
end

---@param found benchlua.RateWindow
---@param total number
---@return number # the most by which a likely drift lengthens the job, as a signed share
function drift.reach(found, total)
  if not drift.is_likely(found, total) then return 0 end
  local margin = (found.drift > 0 and LIKELY or -LIKELY) * found.drift_error
  return (found.drift + margin) * leverage(found, total)
end

---Whether noise could hide a drift above TOLERABLE that a longer window would reveal.
---@param found benchlua.RateWindow
---@param total number?
---@param growth number how many times as long the window can become
---@return boolean
function drift.may_yet_show(found, total, growth)
  local unseen = LIKELY * found.drift_error
  local hidden = total and unseen > SLIGHT and unseen * leverage(found, total) or 0
  return hidden > TOLERABLE and hidden / growth ^ 1.5 <= 2 * TOLERABLE
end

return drift
