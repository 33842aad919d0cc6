-- Writes the `env` of a tuning's script. It is plain Lua, so that the script stands on its own.

local knobs = require "benchlua.model.knobs"
local lua_source = require "benchlua.base.lua_source"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local FUNCTION = [[
function(params)
    local env = %s
    local function add(name, separator, item)
      local items = env[name] or os.getenv(name) or ""
      env[name] = items == "" and item or items .. separator .. item
    end
%s    return env
  end]]

local function statements(knob)
  return tables.map(tables.keys(knob.sets), function(variable)
    local form, value = knob.sets[variable], "params." .. knob.name
    local item = form == "%s" and value or ("(%s):format(%s)"):format(text.lua(form), value)
    local separator = knobs.LISTS[variable]
    return separator and ("      add(%q, %q, %s)\n"):format(variable, separator, item)
      or ("      env.%s = %s\n"):format(variable, item)
  end)
end

---A knob that is at its baseline leaves its variables as they are.
---@param offers benchlua.Offer[]
---@param variables table<string, string> that every run gets
---@return table code
return function(offers, variables)
  local branches = tables.map(offers, function(offer)
    local knob, baseline = offer.knob, text.lua(tostring(offer.values[1]))
    local branch = "    if params.%s ~= %s then\n%s    end\n"
    return branch:format(knob.name, baseline, table.concat(statements(knob)))
  end)
  local always = lua_source.literal(lua_source.map(variables, "    ") or {})
  return lua_source.code(FUNCTION:format(always, table.concat(branches)))
end
