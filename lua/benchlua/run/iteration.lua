-- BENCHLUA_ITERATION. Commands name their files by it, so no two executions of a point share one.
-- They also compute with it, so all but a warm-up's are whole numbers.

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

---A folder may have runs and no ledger, as one that was copied in part does.
local function enter_stored_runs(ledger)
  reader.each_run(
    ledger.root .. "/runs.jsonl",
    function(run) ledger:put(key_of(run.params, run.iteration or run.round - 1), "taken") end
  )
end

---Takes the first free value from the trial's round on. One outside the rounds comes after all.
---@param ledger benchlua.Ledger? none for a run that has a folder to itself
---@param trial benchlua.Trial
---@return integer|string
function iteration.claim(ledger, trial)
  if not ledger then return 0 end
  local is_warmup = trial.purpose == "warm-up"
  local round = (is_warmup or not trial.purpose) and trial.round
  local function spelled(number) return is_warmup and "warmup-" .. number or number end
  return ledger:update(function()
    if not next(ledger.entries) then enter_stored_runs(ledger) end
    local number = round and round - 1 or above_all(ledger.entries)
    while ledger.entries[key_of(trial.params, spelled(number))] do
      number = number + 1
    end
    ledger:put(key_of(trial.params, spelled(number)), "taken")
    return spelled(number)
  end)
end

return iteration
