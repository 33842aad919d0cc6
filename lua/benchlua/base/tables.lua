-- Small helpers for lists and maps.

local tables = {}

---A map's keys, sorted as text.
---@generic K
---@param map table<K, any>
---@return K[]
function tables.keys(map)
  local keys, all_text = {}, true
  for key in pairs(map) do
    keys[#keys + 1] = key
    all_text = all_text and type(key) == "string"
  end
  table.sort(keys, not all_text and function(a, b) return tostring(a) < tostring(b) end or nil)
  return keys
end

---Leaves out the items for which `convert` returns nil.
---@generic T, U
---@param list T[]
---@param convert fun(item: T, index: integer): U?
---@return U[]
function tables.map(list, convert)
  local converted = {}
  for index, item in ipairs(list) do
    converted[#converted + 1] = convert(item, index)
  end
  return converted
end

---@generic T
---@param list T[]
---@param keep fun(item: T): any
---@return T[]
function tables.filter(list, keep)
  local kept = {}
  for _, item in ipairs(list) do
    if keep(item) then kept[#kept + 1] = item end
  end
  return kept
end

---@generic T
---@param list T[]
---@param matches fun(item: T): any
---@return T?
function tables.find(list, matches)
  for _, item in ipairs(list) do
    if matches(item) then return item end
  end
end

---@generic T
---@param list T[]
---@param amount_of fun(item: T): any a number
---@return T? # the first item with the smallest amount
function tables.least(list, amount_of)
  local found, least
  for _, item in ipairs(list) do
    local amount = amount_of(item)
    if not least or amount < least then
      found, least = item, amount
    end
  end
  return found
end

---Leaves out the items for which `amount_of` gives no number.
---@generic T
---@param list T[]
---@param amount_of fun(item: T): any
---@return number
function tables.sum(list, amount_of)
  local sum = 0
  for _, item in ipairs(list) do
    sum = sum + (amount_of(item) or 0)
  end
  return sum
end

---Brings together the items with equal keys, and leaves out those for which `key_of` gives none.
---@generic T
---@param list T[]
---@param key_of fun(item: T): any
---@return T[][] # in the order of their first items
---@return table<any, T[]> # the same groups by their keys
function tables.groups(list, key_of)
  local groups, by_key = {}, {}
  for _, item in ipairs(list) do
    local key = key_of(item)
    if key and not by_key[key] then
      by_key[key] = {}
      table.insert(groups, by_key[key])
    end
    if key then table.insert(by_key[key], item) end
  end
  return groups, by_key
end

---@param list any[]
---@param wanted any
---@return boolean
function tables.has(list, wanted)
  for _, item in ipairs(list) do
    if item == wanted then return true end
  end
  return false
end

---@generic T
---@param list T[]
---@param limit integer
---@return T[] # a copy of the first items
function tables.first(list, limit) return table.move(list, 1, math.min(#list, limit), 1, {}) end

---@generic T
---@param list T[]
---@param count integer
---@return T[] # all but so many at its start
function tables.after(list, count) return table.move(list, count + 1, #list, 1, {}) end

---@generic T
---@param list T[]
---@param limit integer
---@return T[]
function tables.last(list, limit) return tables.after(list, math.max(0, #list - limit)) end

---Adds to the sum under `key`, which begins at zero.
---@param sums table<any, number>
---@param key any
---@param amount number
function tables.add(sums, key, amount) sums[key] = (sums[key] or 0) + amount end

---A shallow copy of all the tables; later ones win.
---@param ... table
---@return table
function tables.merge(...)
  local merged = {}
  for _, source in ipairs { ... } do
    for key, value in pairs(source) do
      merged[key] = value
    end
  end
  return merged
end

---Adds `items` to the end of `list`.
---@generic T
---@param list T[]
---@param items T[]
---@return T[]
function tables.append(list, items) return table.move(items, 1, #items, #list + 1, list) end

---A new list with the items of all the lists.
---@generic T
---@param ... T[]
---@return T[]
function tables.chain(...)
  local chained = {}
  for _, list in ipairs { ... } do
    tables.append(chained, list)
  end
  return chained
end

---@generic T
---@param list T[]
---@return table<T, true>
function tables.set(list)
  local set = {}
  for _, item in ipairs(list) do
    set[item] = true
  end
  return set
end

---Each item once, sorted as text.
---@generic T
---@param list T[]
---@return T[]
function tables.unique(list) return tables.keys(tables.set(list)) end

---@param words string with blanks or newlines between them
---@return table<string, true>
function tables.set_of(words)
  local set = {}
  for word in words:gmatch "%S+" do
    set[word] = true
  end
  return set
end

---Makes a function that calls `make` only once for each key. If the key is a table, its result is
---kept for as long as that table lives.
---@param make function its further arguments must follow from the first
---@return fun(key: table|string, ...: any): any
function tables.memo(make)
  local made = setmetatable({}, { __mode = "k" })
  return function(key, ...)
    if made[key] == nil then made[key] = make(key, ...) end
    return made[key]
  end
end

---Whether `value` is a table with the keys 1 to n and no others.
---@param value any
---@return boolean
function tables.is_list(value)
  if type(value) ~= "table" then return false end
  local count = 0
  for _ in pairs(value) do
    count = count + 1
    if value[count] == nil then return false end
  end
  return true
end

return tables
