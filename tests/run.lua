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
if not spec:find "--tags=slurm" then arguments[#arguments + 1] = "--exclude-tags=slurm" end
_G.arg = arguments
require "busted.runner" { standalone = false }
