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
---@field source (benchlua.MeterSource|benchlua.GaugeSource)? the meter

local METERS = { "auto", "idle", "ticks", "cycles", "tasks" }

---Checks the name of a meter that needs no burner.
options.meter = values.one_of(table.unpack(METERS))

---@type table<string, benchlua.Checker>
options.FIELDS = {
  percent = values.percent,
  cpus = values.cpus,
  kind = values.one_of("cpu", "memory"),
  mode = values.one_of("add", "hold"),
  period = values.interval,
  ramp = values.duration,
  nice = values.integer(-20, 19),
  source = values.one_of("cpuidle", "schedstat", table.unpack(METERS)),
}

return options
