-- Runs the specs inside benchlua. SPEC holds busted's arguments: folders, files, --filter=...

local root =
  require("benchlua.core").realpath(debug.getinfo(1, "S").source:match "^@(.*)/" .. "/..")
package.path = root .. "/?.lua;" .. package.path
assert(require("lfs").chdir(root))

local arguments =
  { [0] = "busted", "--helper=tests/support/leaks.lua", "--output=tests/support/output.lua" }
local spec = os.getenv "SPEC" or ""
for word in (spec ~= "" and spec or "tests"):gmatch "%S+" do
  arguments[#arguments + 1] = word
end
-- These need a cluster, the emulated server or the archive, which their make targets provide.
for _, tag in ipairs { "slurm", "guest", "dist" } do
  if not spec:find("--tags=" .. tag, 1, true) then
    arguments[#arguments + 1] = "--exclude-tags=" .. tag
  end
end
_G.arg = arguments
require "busted.runner" { standalone = false }
