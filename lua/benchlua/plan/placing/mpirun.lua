-- bench.mpirun: an MPI program whose launcher's flags benchlua writes at each point.

local fault = require "benchlua.base.fault"
local point = require "benchlua.model.point"
local tables = require "benchlua.base.tables"
local template = require "benchlua.model.template"
local values = require "benchlua.base.values"

local mpirun = {}

---The list part is the program and its arguments.
---@class benchlua.MpirunOptions
---@field ranks (integer|string)? a number or "{axis}"; default: the axis `ranks` or `np`
---@field threads (integer|string)? of each rank; default: the axis `threads`, or 1
---@field launcher (string|string[])? its program, or a list with flags of your own; default: mpirun

---@class benchlua.Mpirun
---@field program string[]
---@field ranks string?
---@field threads string?
---@field launcher string[]?

local MPIRUN = {}

---The axes that are tried, in order, where `ranks` or `threads` is not given.
local AXES = {
  ranks = { "ranks", "np", "procs", "processes", "nprocs" },
  threads = { "threads", "nthreads" },
}

local function count(value)
  local is_placeholder = type(value) == "string" and value:find "^{[%a_][%w_-]*}$"
  if not is_placeholder and (math.tointeger(value) or 0) < 1 then
    values.refuse('a whole number from 1, or an axis such as "{n}"', value)
  end
  return point.text(value)
end

local FIELDS = {
  launcher = function(value) return values.command(type(value) == "string" and { value } or value) end,
  ranks = count,
  threads = count,
}

local function checked(given)
  if type(given) ~= "table" then
    values.refuse('a list of words, such as { "./solver", "mesh.in" }', given)
  end
  local named, words = tables.merge(given), {}
  for index, word in ipairs(given) do
    words[index], named[index] = word, nil
  end
  if not words[1] then fault.raise "the list must begin with the program" end
  return tables.merge(values.fields(named, FIELDS), { program = values.command(words) })
end

---@param given benchlua.MpirunOptions
---@return benchlua.Mpirun
function mpirun.new(given) return setmetatable(fault.within("mpirun", checked, given), MPIRUN) end

---@param command any
---@return boolean
function mpirun.is(command) return getmetatable(command) == MPIRUN end

---Checks a command, which may also be what `bench.mpirun` gives.
---@param value any
---@return string|string[]|benchlua.Mpirun
function mpirun.or_command(value) return mpirun.is(value) and value or values.command(value) end

local function default(number, has_axis)
  local name = tables.find(AXES[number], function(each) return has_axis[each] ~= nil end)
  return name and "{" .. name .. "}"
end

---A copy of the command in which `ranks` and `threads` default to their axes, such as "{np}".
---@param command benchlua.Mpirun
---@param has_axis table<string, any>
---@return benchlua.Mpirun
function mpirun.completed(command, has_axis)
  local ranks = command.ranks or default("ranks", has_axis)
  if not ranks then
    fault.raise 'mpirun: there is no axis `ranks` or `np`: add one, or give ranks = 4 or "{AXIS}"'
  end
  local usual = default("threads", has_axis)
  local threads = command.threads or usual ~= ranks and usual or nil
  return setmetatable(tables.merge(command, { ranks = ranks, threads = threads }), MPIRUN)
end

---@param command benchlua.Mpirun
---@param params benchlua.Params
---@return benchlua.Mpirun
function mpirun.filled(command, params)
  local filled = mpirun.completed(command, params)
  for _, field in ipairs { "ranks", "threads" } do
    filled[field] = filled[field] and template.text(filled[field], params)
    local axis = filled[field] and filled[field]:match "^{(.*)}$"
    if axis then
      local hint = fault.suggest(axis, tables.keys(params))
      fault.raise("mpirun: %s: there is no axis '%s'%s", field, axis, hint)
    end
  end
  filled.program = template.command(command.program, params) --[[@as string[] ]]
  filled.launcher = command.launcher and template.command(command.launcher, params) --[[@as string[] ]]
  return filled
end

---The command as it is stored, without the flags that depend on the point.
---@param command benchlua.Mpirun
---@return string[]
function mpirun.outline(command)
  return tables.chain(command.launcher or { "mpirun" }, { "-n", command.ranks }, command.program)
end

return mpirun
