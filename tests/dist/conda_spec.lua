local files = require "benchlua.base.files"
local sandbox = require "tests.support.sandbox"

local exits = sandbox.exits

describe("the manual's commands for conda #dist", function()
  it("install benchlua as nobody, and it runs outside the environment", function()
    local page = files.read(sandbox.root .. "/docs/install.md")
    local commands = page:match "```console\n(%$ tools/conda%-env.sh.-)```"
    local box = sandbox.new()
    box:write("install.sh", (commands:gsub("%$ ", "")))
    local steps = [[set -e; unset MAKEFLAGS MFLAGS MAKELEVEL BUILD XDG_DATA_HOME XDG_CACHE_HOME
      unset MAMBA_ROOT_PREFIX; export HOME=$PWD; mkdir clone; cd '%s'
      cp -R Makefile *.rockspec core lua collectors scripts tools "$HOME/clone"
      cd; chown -R nobody .
      setpriv --reuid=nobody --regid=nogroup --clear-groups bash -ec '
        cd clone; . ../install.sh; cd; rm -rf clone
        ldd .local/bin/benchlua > libraries
        .local/bin/benchlua run -r 1 --out out true']]
    exits(0, box:sh(steps:format(sandbox.root)))
    assert.equal("ok", box:runs()[1].status)
    for _, name in ipairs { "liblua", "libhwloc", "libdw" } do
      sandbox.has(box:read "libraries", box:path("benchlua-env/lib/" .. name))
    end
  end)
end)
