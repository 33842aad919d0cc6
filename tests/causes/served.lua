-- Runs a client once against its server. tests/support/server_cases.lua has the cases.
-- A case with `explain` also gets the extra run that samples stacks.

local sweep = require "tests.causes.sweep"
local text = require "benchlua.base.text"

local served = { verdict = "bottleneck", prepare = sweep.prepare }

local SCRIPT = [[require("benchlua").experiment {
  server = { %s }, command = %q, runs = 1, accept = { 124 }, %s }]]

-- `server` and `fields` are Lua source. `launcher` goes before benchlua.
function served.experiment(box, folder, launcher, server, command, fields)
  box:write("x.lua", SCRIPT:format(server, command, fields or ""))
  return box:sh(("exec %sbenchlua x.lua --out %s"):format(launcher, text.shell_word(folder)))
end

function served.run(case, box, _, folder, launcher)
  local server, command, fields = case.make(box)
  fields = (fields or "") .. (case.explain and " explain = true" or "")
  return served.experiment(box, folder, launcher, server, command, fields)
end

return served
