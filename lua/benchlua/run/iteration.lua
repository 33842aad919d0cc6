-- Gives each run its BENCHLUA_ITERATION. Commands name their files by it, so no two runs of a point
-- get the same value. Commands also compute with it, so it is a whole number except in a warm-up.

local point = require "benchlua.model.point"
local reader = require "benchlua.store.reader"
local text = require "benchlua.base.text"

local iteration = {}

local function key_of(params, value)
  return ("iteration:%s:%s"):format(text.hash(point.key(params)), value)
end

local function above_all(entries)
  local highest = -1
  for key in pairs(entries) do
    highest = math.max(highest, tonumber(key:match "^iteration:%x+:(%d+)$") or -1)
  end
  return highest + 1
end

local function has_any(entries)
  for key in pairs(entries) do
    if key:find "^iteration:" then return true end
  end
  return false
end

---A folder can have runs that its ledger does not know, for example if it was only partly copied.
local function enter_stored_runs(ledger)
  reader.each_run(
    ledger.root .. "/runs.jsonl",
    function(run) ledger:put(key_of(run.params, run.iteration or run.round - 1), "taken") end
  )
end

---Takes the first free value from the trial's round on. An extra run gets one above all others.
---@param ledger benchlua.Ledger? nil for `run_test`, whose run has a folder to itself
---@param trial benchlua.Trial
---@return integer|string
function iteration.claim(ledger, trial)
  if not ledger then return 0 end
  local is_warmup = trial.purpose == "warm-up"
  local round = (is_warmup or not trial.purpose) and trial.round
  local function spelled(number) return is_warmup and "warmup-" .. number or number end
  return ledger:update(function()
    if not has_any(ledger.entries) then enter_stored_runs(ledger) end
    local number = round and round - 1 or above_all(ledger.entries)
    while ledger.entries[key_of(trial.params, spelled(number))] do
      number = number + 1
    end
    ledger:put(key_of(trial.params, spelled(number)), "taken")
    return spelled(number)
  end)
end

return iteration
