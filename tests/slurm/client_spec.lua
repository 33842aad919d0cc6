-- What the test cluster cannot show, as it has no accounting daemon and so no second cluster.

local sandbox = require "tests.support.sandbox"
local exits, has = sandbox.exits, sandbox.has

describe("a job array on another cluster", function()
  for _, args in ipairs { '"--clusters=far"', '"-M", "far"', '"-Mfar"' } do
    it("is looked for and cancelled there: " .. args, function()
      local box = sandbox.new()
      box:write("bin/sbatch", "#!/bin/sh\necho '7;far'; case $* in *--parsable*) touch sent; esac")
      box:write("bin/scancel", '#!/bin/sh\necho "$@" > cancelled')
      box:write(
        "bin/squeue",
        [[#!/bin/sh
        case $* in *--clusters=far*) echo "CLUSTER: far"; [ -e sent -a ! -e cancelled ] || exit 0
          echo 1 RUNNING; touch seen; esac]]
      )
      box:write(
        "x.lua",
        ("require('benchlua').experiment { command = 'true', runs = 1, slurm = { args = { %s } } }"):format(
          args
        )
      )
      local job = box:start "chmod +x bin/*; PATH=$PWD/bin:$PATH exec benchlua x.lua --slurm"
      box:await "seen"
      job:signal "INT"
      exits(130, job:wait())
      has(box:read "cancelled", "--clusters=far")
    end)
  end
end)
