local core = require "benchlua.core"
local files = require "benchlua.base.files"
local tables = require "benchlua.base.tables"

-- What each folder may import, beside itself, `base` and `model`. "init" is the public interface.
local MAY_IMPORT = {
  base = "core",
  model = "",
  core = "",
  host = "core",
  collect = "core host",
  store = "core",
  plan = "core host collect",
  run = "core host collect store plan",
  measure = "",
  diagnose = "measure",
  strategy = "measure diagnose",
  report = "core store measure diagnose",
  app = "core host collect store plan run measure diagnose strategy report",
  init = "core host collect store plan run measure app",
  cli = "core host collect store plan run measure diagnose strategy report app init",
}

local PURE = tables.set { "measure", "diagnose", "strategy", "report" }

local sources = {}
for _, path in ipairs(core.embedded_paths()) do
  local stem = path:match "^(benchlua/.*)%.lua$"
  if stem and not path:find "/templates/" then
    sources[stem:gsub("/init$", ""):gsub("/", ".")] = files.read("lua/" .. path)
  end
end

local function layer_of(module) return module:match "^benchlua%.([%w_]+)" or "init" end

-- Any string that names a module counts: threads and `checked` import by name too.
local function imports(module)
  local found = {}
  for name in sources[module]:gsub("%-%-[^\n]*", ""):gmatch '"(benchlua%.[%w_.]+)"' do
    found[name] = sources[name] and name ~= module or nil
  end
  found.benchlua = module ~= "benchlua" and sources[module]:find '= require "benchlua"\n' or nil
  return tables.keys(found)
end

local function mentioning(pattern)
  return tables.filter(
    tables.keys(sources),
    function(module) return sources[module]:lower():find(pattern) end
  )
end

describe("the architecture", function()
  it("has only the imports that its table allows", function()
    local others = {}
    for module in pairs(sources) do
      local own = layer_of(module)
      local listed = assert(MAY_IMPORT[own], module .. " is in no folder of the table")
      local shared = own == "base" and "" or " base model "
      for _, imported in ipairs(imports(module)) do
        if
          not (" %s %s %s "):format(own, listed, shared):find(" " .. layer_of(imported) .. " ")
        then
          others[#others + 1] = (module .. " > " .. imported):gsub("benchlua%.", "")
        end
      end
    end
    assert.same({}, others)
  end)

  it("has no circle, inside a folder either", function()
    local cleared = {}
    local function walk(module, trail)
      assert.is_nil(tables.set(trail)[module], table.concat(trail, " > ") .. " > " .. module)
      for _, imported in ipairs(cleared[module] and {} or imports(module)) do
        walk(imported, tables.append({ table.unpack(trail) }, { module }))
      end
      cleared[module] = true
    end
    for module in pairs(sources) do
      walk(module, {})
    end
  end)

  it("keeps Slurm to its folder, the command line, the fields and the public interface", function()
    for _, module in ipairs(tables.append(mentioning "slurm", mentioning "%f[%w]srun")) do
      local layer = layer_of(module)
      local may = module:find "^benchlua%.run%.slurm" ~= nil or layer == "cli" or layer == "init"
      assert.is_true(may or module == "benchlua.plan.fields", module)
    end
  end)

  it("has built-in collectors that import only the public interface", function()
    for _, name in ipairs(files.list "collectors") do
      for imported in files.read("collectors/" .. name):gmatch 'require%s*%(?"([^"]*)"' do
        assert.equal("benchlua", imported, name)
      end
    end
  end)

  it("starts no process for an analysis or a report", function()
    for _, pattern in ipairs { "io%.popen", "os%.execute", "core%.supervisor", "command%.process" } do
      for _, module in ipairs(mentioning(pattern)) do
        assert.is_nil(PURE[layer_of(module)], module)
      end
    end
  end)
end)
