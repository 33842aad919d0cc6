-- The options of a burner.

local values = require "benchlua.base.values"

local options = {}

---@class benchlua.BurnOptions
---@field percent (number|string)?
---@field cpus (string|integer[])? default: the allowed ones
---@field kind ("cpu"|"memory")? what the threads do: arithmetic, or streaming through memory
---@field mode ("add"|"hold")?
---@field period (number|string)? a plain fixed cycle
---@field ramp (number|string)? time to climb to the target
---@field nice integer? a step from benchlua's own priority
---@field source benchlua.MeterSource? the meter

---@type table<string, benchlua.Checker>
options.FIELDS = {
  percent = values.percent,
  cpus = values.cpus,
  kind = values.one_of("cpu", "memory"),
  mode = values.one_of("add", "hold"),
  period = values.interval,
  ramp = values.duration,
  nice = values.integer(-20, 19),
  source = values.one_of("auto", "idle", "ticks", "cycles", "tasks"),
}

return options
