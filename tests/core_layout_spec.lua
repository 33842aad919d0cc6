-- The C core's parts, and which use which. A part is a .c file with the header of its name.

local files = require "benchlua.base.files"
local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"

local BUILD = files.split(sandbox.benchlua)

local function sources_in(folder, found)
  for _, name in ipairs(files.list(folder)) do
    local path = folder .. "/" .. name
    if files.is_folder(path) then sources_in(path, found) end
    if path:find "%.[ch]$" then table.insert(found, path) end
  end
  return found
end

local function part_of(path) return path:sub(1, -3) end

local function included_by(path)
  local parts = {}
  for name in files.read(path):gmatch '#include "([^"]+)"' do
    local folder = files.split(path)
    for _ in name:gmatch "%.%./" do
      folder = files.split(folder)
    end
    parts[#parts + 1] = part_of(folder .. "/" .. name:gsub("%.%./", ""))
  end
  return parts
end

-- A header may declare what another part defines, so only the objects tell who calls whom.
local function links(sources)
  local objects = tables.map(
    sources,
    function(path) return path:find "%.c$" and part_of(path) .. ".o" end
  )
  local command = ("cd %q && nm -AgP %s"):format(BUILD, table.concat(objects, " "))
  local listing, definers, found = sandbox.exits(0, sandbox.new():sh(command)).out, {}, {}
  for part, symbol in listing:gmatch "(%S+)%.o: (%S+) [TDBR]" do
    definers[symbol] = part
  end
  for part, symbol in listing:gmatch "(%S+)%.o: (%S+) U" do
    found[part] = tables.append(found[part] or {}, { definers[symbol] })
  end
  return found
end

local function uses()
  local sources = sources_in("core", {})
  local all = links(sources)
  for _, path in ipairs(sources) do
    all[part_of(path)] = tables.append(all[part_of(path)] or {}, included_by(path))
  end
  for part, used in pairs(all) do
    all[part] = tables.filter(tables.keys(tables.set(used)), function(it) return it ~= part end)
  end
  return all
end

local function circles(uses_of)
  local found, cleared = {}, {}
  local function walk(part, trail)
    local start = trail:find(" " .. part .. " >", 1, true)
    if start then return table.insert(found, trail:sub(start + 1) .. " " .. part) end
    for _, used in ipairs(cleared[part] and {} or uses_of[part]) do
      walk(used, trail .. " " .. part .. " >")
    end
    cleared[part] = true
  end
  for _, part in ipairs(tables.keys(uses_of)) do
    walk(part, "")
  end
  return found
end

describe("the C core", function()
  it("has no circle of calls or includes", function() assert.same({}, circles(uses())) end)

  it("knows the sampler only in main.c, which hands it to Lua", function()
    local function is_sampler(part) return part:find "^core/sampler/" end
    local knowing = {}
    for part, used in pairs(uses()) do
      if not is_sampler(part) then knowing[part] = tables.find(used, is_sampler) end
    end
    assert.same({ ["core/main"] = "core/sampler/bind/sampler" }, knowing)
  end)
end)
