-- `benchlua collectors`: lists the built-in collectors, and tries each on this machine.

local collectors = require "benchlua.plan.collectors"
local fault = require "benchlua.base.fault"
local loader = require "benchlua.base.loader"
local screen = require "benchlua.base.screen"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local try_collector = require "benchlua.cli.try_collector"

---"user, system (%); switches (1/s)"
local function columns(collector)
  local names, units = collector.columns, collector.units
  return table.concat(tables.map(names, function(name, index)
    local unit, following = units[name], names[index + 1]
    if units[following] == unit then return name .. ", " end
    return name .. (unit ~= "" and " (" .. unit .. ")" or "") .. (following and "; " or "")
  end))
end

local function entry(name)
  local collector, lines = collectors.configure(name), {}
  local function add(label, content)
    lines[#lines + 1] = screen.wrap(("%-12s%s"):format(label, text.line(content)), (" "):rep(12))
  end
  add(name, collector.description)
  if collector.group_members then
    local members = tables.map(collector.group_members, function(each) return each.name end)
    add("  members", table.concat(members, ", "))
  else
    if collector.columns then add("  columns", columns(collector)) end
    for _, option in ipairs(tables.keys(collector.options or {})) do
      add("  option", option .. ": " .. collector.options[option])
    end
    add("  here", try_collector(collector) or "works")
  end
  return table.concat(lines, "\n") .. "\n\n"
end

return {
  summary = "List the built-in collectors, and whether they work here.",
  about = "A collector samples the machine or the program during each run. Choose some with "
    .. "`benchlua run --collect`, and write your own with `benchlua new collector`.",

  define = function(command)
    command:argument("names", "Only these collectors."):argname("NAME"):args "*"
  end,

  run = function(options)
    local names = options.names[1] and options.names or collectors.built_in()
    for _, name in ipairs(names) do
      if loader.stem(name) then fault.raise "only the built-in collectors can be listed" end
      screen.print(entry(name))
    end
    screen.print 'The default is collectors = { "system", "threads" }. To set options:\n'
    screen.print '  bench.collector("cpu", { interval = 0.01 })\n'
    return 0
  end,
}
