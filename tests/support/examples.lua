-- Runs the lua and sh blocks of a page, in order, in one empty folder.
-- A lua block that begins with "-- NAME.lua" is only saved under that name, for later blocks.
-- `smaller` maps numbers, with their units, to others, so that the programs have less to do.

local files = require "benchlua.base.files"
local sandbox = require "tests.support.sandbox"

return function(page, smaller)
  local box, count = sandbox.new(), 0
  box.patience = 3 * sandbox.PATIENCE -- a block may hold several experiments
  for language, block in files.read(sandbox.root .. "/" .. page):gmatch "\n```(%a+)\n(.-)\n```" do
    count = count + 1
    local code = block:gsub("%d+%a*", smaller or {})
    local name = code:match "^%-%- (%S+%.lua)\n"
    if language == "lua" then box:write(name or "example" .. count .. ".lua", code) end
    if language == "lua" and not name then
      sandbox.exits(0, box:sh("benchlua example" .. count .. ".lua"))
    end
    -- What a block has killed takes a moment to end.
    if language == "sh" then sandbox.exits(0, box:sh("set -e\n" .. code .. "\nwait")) end
  end
end
