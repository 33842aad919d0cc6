-- Gives the tags #root and #alone their meaning, and writes down how each spec goes.

local busted = require "busted"
local core = require "benchlua.core"
local files = require "benchlua.base.files"
local json = require "benchlua.base.json"

local order = json.decode(os.getenv "SPEC_PART")

require "tests.runner.leaks"

local function full_name(element)
  if not element or not element.descriptor or element.descriptor == "file" then return "" end
  return ("%s %s"):format(full_name(busted.parent(element)), element.name or element.descriptor)
end

local blocks = {}
busted.subscribe(
  { "describe", "start" },
  function(block) return table.insert(blocks, block), true end
)
busted.subscribe({ "describe", "end" }, function() return table.remove(blocks) and nil, true end)

local function has_tag(name, tag) return (full_name(blocks[#blocks]) .. name):find(tag) ~= nil end

busted.subscribe(
  { "register", "pending" },
  function(name) return nil, has_tag(name, "#alone") == (order.alone or false) end,
  { priority = 1 }
)

busted.subscribe({ "register", "it" }, function(name)
  if has_tag(name, "#root") and core.uid ~= 0 then
    return busted.publish({ "register", "pending" }, name) and nil, false
  end
  return nil, has_tag(name, "#alone") == (order.alone or false)
end, { priority = 1 })

-- The file is open only for a moment, so that no spec finds a descriptor that is not its own.
local function note(event)
  local journal <close> = assert(io.open(order.journal, "a"))
  assert(journal:write(json.encode(event), "\n"))
  return nil, true
end

-- Of this process and of those that it has waited for.
local function cpu_time()
  local ticks =
    { files.read("/proc/self/stat"):match(".*%) " .. ("%S+ "):rep(11) .. ("(%d+) "):rep(4)) }
  return (ticks[1] + ticks[2] + ticks[3] + ticks[4]) / core.ticks_per_second
end

local COUNTED = { success = "passed", pending = "skipped" }
local began, cpu_before

busted.subscribe({ "test", "start" }, function(spec)
  began, cpu_before = core.now(), cpu_time()
  return note { reached = full_name(spec):sub(2) }
end)

busted.subscribe(
  { "test", "end" },
  function(spec, _, status)
    return note {
      count = COUNTED[status],
      name = order.arguments[1] .. ":" .. full_name(spec),
      seconds = core.now() - began,
      cpu = cpu_time() - cpu_before,
    }
  end
)

for _, trouble in ipairs { "failure", "error" } do
  busted.subscribe({ trouble }, function() return note { count = "failed" } end)
end

busted.subscribe({ "exit" }, function() return note { reached = "end" } end)
