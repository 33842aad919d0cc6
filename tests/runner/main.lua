-- The process of one part. SPEC_PART holds its order, from part.lua.

package.path = require("lfs").currentdir() .. "/?.lua;" .. package.path

local order = require("benchlua.base.json").decode(os.getenv "SPEC_PART")
local own = { "--helper=tests/runner/helper.lua", "--output=tests/runner/output.lua" }
_G.arg = require("benchlua.base.tables").append(own, order.arguments)
_G.arg[0] = "busted"
io.stdout:setvbuf "no"
require "busted.runner" { standalone = false }
