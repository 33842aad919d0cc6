local sandbox = require "tests.support.sandbox"
local exits, has, lacks = sandbox.exits, sandbox.has, sandbox.lacks

describe("a command whose work is done by a daemon", function()
  local function point_of(box, program, flags)
    box:write("bin/" .. program, "#!/bin/sh\nsleep 0.3; [ $NONE ] || seen threads 2\n")
    box:write("job.sh", program .. " run image")
    local command = "chmod +x bin/*; PATH=$PWD/bin:$PATH benchlua run -r 1 --out out " .. flags
    local result = exits(0, box:sh(command))
    return box:json("out/summary.json").points[1], result.out
  end

  for _, flags in ipairs { "--explain 'sh job.sh'", "--collect none 'NONE=1 docker run image'" } do
    it("gets no verdict and no CPU time from its client: " .. flags, function()
      local point, screen = point_of(sandbox.new(), "docker", flags)
      assert.same({ "unknown" }, { point.bottleneck.kind, point.cpus_used, point.max_rss })
      has(point.bottleneck.evidence, "docker has its work done outside")
      lacks(screen, "sleeps")
    end)
  end
end)
