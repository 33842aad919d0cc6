-- Runs `benchlua doctor` with stand-ins for mpirun and srun, so that no real cluster is asked.

local json = require "benchlua.base.json"
local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"

local doctor = {}

-- `programs` maps names to shell scripts, which are all that the PATH holds.
function doctor.screen(box, programs, prefix, flags)
  for name, script in pairs(programs or {}) do
    box:write("bin/" .. name, "#!/bin/sh\n" .. script .. "\n")
    sandbox.exits(0, box:sh("chmod +x bin/" .. name))
  end
  local command = ("%s PATH=\"$PWD/bin\" '%s' doctor %s"):format(
    prefix or "",
    sandbox.benchlua,
    flags or ""
  )
  local result = sandbox.exits(0, box:sh(command))
  assert(result.err == "", result.err)
  return result.out
end

-- The findings by name.
function doctor.findings(box, programs, prefix)
  local report, found = json.decode(doctor.screen(box, programs, prefix, "--json")), {}
  for _, finding in ipairs(tables.append(report.measures, report.noise)) do
    found[finding.name] = finding
  end
  return found
end

return doctor
