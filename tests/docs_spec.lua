local files = require "benchlua.base.files"
local sandbox = require "tests.support.sandbox"

local pages = { "README.md" }
for _, name in ipairs(files.list(sandbox.root .. "/docs")) do
  pages[#pages + 1] = name:find "%.md$" and name ~= "slurm.md" and "docs/" .. name or nil
end

local run_examples = require "tests.support.examples"

describe("the manual", function()
  for _, page in ipairs(pages) do
    local source = files.read(sandbox.root .. "/" .. page)

    if source:find "\n```lua\n" or source:find "\n```sh\n" then
      it("has examples that run: " .. page .. " #examples", function() run_examples(page) end)
    end

    it("has no dead link: " .. page, function()
      for target in source:gmatch "%]%(([^)#:]+)[)#]" do
        assert.is_string(
          files.read(("%s/%s/%s"):format(sandbox.root, files.split(page), target)),
          target
        )
      end
    end)
  end
end)
