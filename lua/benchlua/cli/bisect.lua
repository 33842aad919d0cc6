-- `benchlua bisect`: `ab`, with the commits between its two revisions.

local ab = require "benchlua.cli.ab"
local tables = require "benchlua.base.tables"

return tables.merge(ab, {
  summary = "Find the commit that made a program slower.",
  about = "It compares the two ends as `benchlua ab` does, and then halves the commits between "
    .. "them. It skips those that do not build. The budget is for each step.",
  examples = {
    "benchlua bisect v1.0..main --build make './app input'",
    "benchlua bisect v1.0..main --fail-above 5% --budget 20m solver.lua threads=8",
  },
  define = function(command) ab.define(command, "GOOD..BAD") end,
  run = function(options, visit) return ab.run(tables.merge(options, { bisects = true }), visit) end,
})
