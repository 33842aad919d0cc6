-- How two machines differ.

local cpulist = require "benchlua.base.cpulist"
local format = require "benchlua.base.format"
local point = require "benchlua.model.point"
local tables = require "benchlua.base.tables"

local machine = {}

local FIELDS = {
  { "host", "host" },
  { "cpu_model", "CPU model" },
  { "cpus", "allowed CPUs", cpulist.format },
  { "cores", "cores" },
  { "sockets", "sockets" },
  { "memory", "memory", format.bytes },
  { "quota", "CPU quota" },
  { "governor", "governor" },
  { "kernel", "kernel" },
}

local OF_SPEED = { "cpu_model", "cores", "sockets", "quota", "governor" }

---@param old benchlua.Machine
---@param new benchlua.Machine
---@return string[] # such as "kernel, from 6.1 to 6.8"
function machine.differences(old, new)
  return tables.map(FIELDS, function(field)
    local function show(value) return value == nil and "none" or (field[3] or point.text)(value) end
    local was, is = show(old[field[1]]), show(new[field[1]])
    return was ~= is and ("%s, from %s to %s"):format(field[2], was, is) or nil
  end)
end

---Whether the same program may run at another speed. A container has a new host name and list of
---CPUs each time, and a kernel may be the very thing that is compared.
---@param old benchlua.Machine
---@param new benchlua.Machine
---@return boolean
function machine.differs_in_speed(old, new)
  local function differs(name) return old[name] ~= new[name] end
  return #old.cpus ~= #new.cpus or tables.find(OF_SPEED, differs) ~= nil
end

---@param old benchlua.Machine that of a folder
---@param new benchlua.Machine on which runs are about to be added
---@return string[]
function machine.warnings(old, new)
  local warning = "the machine has changed, so new runs may differ from the old: "
  return tables.map(machine.differences(old, new), function(change) return warning .. change end)
end

return machine
