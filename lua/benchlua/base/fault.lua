-- Errors meant for the user: a plain message, with no position inside benchlua.

local fault = {}

---@param message any a format, when there are further arguments
---@return any # never: so that `value or fault.raise(...)` has the type of the value
function fault.raise(message, ...) error(select("#", ...) > 0 and message:format(...) or message, 0) end

local FAILURE = { __tostring = function(failure) return failure.message end }

---Raises an error that says that the user's program failed. The exit status is then 1, and not 2.
---@param fields {message: string}
function fault.fail(fields) error(setmetatable(fields, FAILURE)) end

---@param problem any what was raised
---@return integer
function fault.exit_status(problem) return getmetatable(problem) == FAILURE and 1 or 2 end

---Like assert, for calls that return nil and a message.
---@generic T
---@param value T?
---@param message any
---@return T
function fault.check(value, message)
  if not value then error(message, 0) end
  return value
end

local last_blamed = {}

---Raises a message about a field. The field is kept aside, so that the error stays a plain string
---for scripts that catch it.
---@param field any
---@param message string
function fault.blame(field, message)
  last_blamed = { field = field, message = message }
  error(message, 0)
end

---@param problem any what was just raised
---@return any # the field that it is about, if any
function fault.field_of(problem) return problem == last_blamed.message and last_blamed.field or nil end

---Raises "FIELD: MESSAGE".
---@param field string
---@param message string a format
function fault.about(field, message, ...) fault.blame(field, field .. ": " .. message:format(...)) end

---Runs `action`, and puts "CONTEXT: " before the message of any error.
---@param context string
---@param action function
---@return any
function fault.within(context, action, ...)
  local ok, result = pcall(action, ...)
  if not ok then fault.about(context, "%s", result) end
  return result
end

---Edits needed to turn one word into the other; a swap of neighbors counts as one.
local function distance(a, b)
  local rows = {}
  for i = 0, #a do
    local row = { [0] = i }
    for j = 1, #b do
      local change = a:byte(i) == b:byte(j) and 0 or 1
      row[j] = i == 0 and j
        or math.min(rows[i - 1][j] + 1, row[j - 1] + 1, rows[i - 1][j - 1] + change)
      if i > 1 and j > 1 and a:sub(i - 1, i) == b:sub(j - 1, j):reverse() then
        row[j] = math.min(row[j], rows[i - 2][j - 2] + 1)
      end
    end
    rows[i] = row
  end
  return rows[#a][#b]
end

---" (did you mean 'NAME'?)", or nothing when no name is near.
---@param wrong any
---@param names string[]
---@return string
function fault.suggest(wrong, names)
  wrong = tostring(wrong):lower():sub(1, 64)
  local nearest, least, dotted = nil, math.max(2, #wrong // 3) + 1, nil
  for _, name in ipairs(names) do
    local edits = distance(wrong, name:lower())
    if edits < least and edits < #wrong then
      nearest, least = name, edits
    end
    if not dotted and name:lower():match "%.([^.]*)$" == wrong then dotted = name end -- queue.peak
  end
  nearest = nearest or dotted
  return nearest and (" (did you mean '%s'?)"):format(nearest) or ""
end

---A value as a message shows it.
---@param value any
---@return string
function fault.show(value)
  local kind = type(value)
  if kind == "string" then return "'" .. value .. "'" end
  if kind == "number" or kind == "boolean" or kind == "nil" then return tostring(value) end
  return io.type(value) and "an open file" or "a " .. kind
end

return fault
