local core = require "benchlua.core"
local files = require "benchlua.base.files"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

-- The folders that each may import, beside itself and base.
local MAY_IMPORT = {
  base = "",
  proc = "",
  load = "proc",
  plan = "load",
  collect = "plan proc run slurm",
  run = "plan proc load collect results",
  results = "",
  analysis = "",
  report = "results analysis",
}

local function sources(folder)
  local found = {}
  for _, path in ipairs(core.embedded_paths()) do
    if path:find("^benchlua/" .. folder .. "/.*%.lua$") then
      found[path] = files.read("lua/" .. path)
    end
  end
  assert(next(found), folder)
  return found
end

describe("the architecture", function()
  it("has no import that points back", function()
    for folder, others in pairs(MAY_IMPORT) do
      local allowed = tables.set(text.split(("core base %s %s"):format(folder, others), " "))
      for path, source in pairs(sources(folder)) do
        for imported in source:gmatch 'require%s*%(?"benchlua%.([%w_]+)' do
          assert.is_true(allowed[imported], ("%s imports %s"):format(path, imported))
        end
      end
    end
  end)

  it("starts no process for an analysis or a report", function()
    for path, source in pairs(tables.merge(sources "analysis", sources "report")) do
      assert.is_nil(
        source:find "io%.popen" or source:find "os%.execute" or source:find "core%.supervisor",
        path
      )
    end
  end)
end)
