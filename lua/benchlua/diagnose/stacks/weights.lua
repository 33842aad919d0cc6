-- Maps from stacks, threads or names to their weights, which are mostly seconds.

local weights = {}

---Sums in another order differ by less than this.
weights.ROUNDING = 1e-9

---@generic K, V
---@param amounts table<K, V>
---@param keep fun(key: K): any
---@return table<K, V>
function weights.only(amounts, keep)
  local kept = {}
  for key, amount in pairs(amounts) do
    kept[key] = keep(key) and amount or nil
  end
  return kept
end

---@param amounts table<any, number>
---@param keep (fun(key: any): any)? by default all count
---@return number
function weights.total(amounts, keep)
  local sum = 0
  for key, amount in pairs(amounts) do
    if not keep or keep(key) then sum = sum + amount end
  end
  return sum
end

---@param amounts table<any, number>
---@param keep fun(key: any): any
---@return number # the share of the total that those keys have; 0 if there is none
function weights.share(amounts, keep)
  local part = weights.total(amounts, keep)
  return part > 0 and part / weights.total(amounts) or 0
end

---Adds the weights up anew by other keys, and leaves out those for which `key_of` gives none.
---@param amounts table<any, number>
---@param key_of fun(key: any): any
---@return table<any, number>
function weights.by(amounts, key_of)
  local sums = {}
  for old_key, amount in pairs(amounts) do
    local key = key_of(old_key)
    if key then sums[key] = (sums[key] or 0) + amount end
  end
  return sums
end

---The key with the largest weight. Ties go by name, so that a folder always gives the same answer.
---@generic K
---@param amounts table<K, number>
---@return K?
function weights.largest(amounts)
  local best
  for key, amount in pairs(amounts) do
    local lead = best ~= nil and amount - amounts[best] or 1
    local is_tie = math.abs(lead) <= weights.ROUNDING
    if is_tie and tostring(key) < tostring(best) or lead > weights.ROUNDING then best = key end
  end
  return best
end

return weights
