-- Turns what a script lists in `collectors` into groups. The collectors of a group share a thread.

local caps = require "benchlua.model.caps"
local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local loader = require "benchlua.base.loader"
local modules = require "benchlua.base.modules"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local transfer = require "benchlua.base.transfer"
local values = require "benchlua.base.values"

local collectors = {}

---@class benchlua.Collector
---@field name string?
---@field setoutdir fun(self: benchlua.Collector, dir: string)?
---@field getinfo (fun(self: benchlua.Collector): number?, boolean?)? the interval, and runonce
---@field start function?
---@field poll function?
---@field stop function?
---@field pace (fun(self: benchlua.Collector, polls: integer): number?)? the interval from now on
---@field check function? called once before anything runs; raises on bad options
---@field options table<string, string>? what `bench.collector` may set
---@field columns string[]?
---@field units table<string, string>?
---@field metrics table<string, number>?
---@field notes string[]?
---@field details table? plain data for the run's record
---@field [any] any

---@alias benchlua.CollectorGroup {name: string, collector: benchlua.Collector}[]

local METHODS = { "setoutdir", "getinfo", "start", "poll", "stop" }

---@return string[]
function collectors.built_in()
  local function name_of(path) return path:match "^collectors/(.*)%.lua$" end
  return tables.map(core.embedded_paths(), name_of)
end

local function source_of(name, folder)
  if not loader.stem(name) then -- a built-in collector, and not a file
    local source, path = modules.collector(name)
    if source then return source, path end
    local hint = fault.suggest(name, collectors.built_in())
    if files.identity(name .. ".lua") then hint = (": write %s.lua for your file"):format(name) end
    hint = hint ~= "" and hint or "; `benchlua collectors` lists them"
    fault.raise("there is no collector '%s'%s", name, hint)
  end
  local beside_script = folder and files.absolute(name, folder)
  local path = beside_script and files.identity(beside_script) and beside_script or name
  return fault.check(files.read(path, loader.LARGEST)), name
end

local function resolve(item, folder)
  if type(item) == "table" then return item end
  if type(item) ~= "string" then values.refuse("a collector's table, name or file", item) end
  local source, path = source_of(item, folder)
  local collector = loader.compile(source, path)()
  if type(collector) ~= "table" then fault.raise("%s must return a collector's table", path) end
  if not collector.name and not (getmetatable(collector) or {}).__tostring then
    collector.name = loader.stem(path)
  end
  return collector
end

---Puts several collectors on one thread, so that they share their wake-ups.
---@param list table collectors, and perhaps `name` and `description`
---@param folder string? in which to look for files first
---@return benchlua.Collector
function collectors.group(list, folder)
  if type(list) ~= "table" or #list == 0 then values.refuse("a list of collectors", list) end
  local members = {}
  for index = 1, #list do
    local member = resolve(list[index], folder)
    tables.append(members, member.group_members or { member })
  end
  return { name = list.name, description = list.description, group_members = members }
end

local function with_options(collector, options)
  local copy = setmetatable(tables.merge(collector, options), getmetatable(collector))
  if options.interval then
    copy.interval = fault.within("interval", values.interval, options.interval)
    copy.fixed_interval = copy.interval
  end
  local function configured(member) return with_options(member, options) end
  copy.group_members = copy.group_members and tables.map(copy.group_members, configured)
  return copy
end

---A copy of a collector, with options set as its fields.
---@param item string|benchlua.Collector
---@param options table?
---@param folder string?
---@return benchlua.Collector
function collectors.configure(item, options, folder)
  local collector = resolve(item, folder)
  options = values.map_of(values.anything)(options or {})
  local known = { interval = "", name = not collector.group_members and "" or nil }
  -- A user's collector that declares no options accepts any.
  local declared = type(item) == "string" and not loader.stem(item)
  for _, member in ipairs(collector.group_members or { collector }) do
    declared = declared or member.options ~= nil
    known = tables.merge(known, member.options or {})
  end
  for name in pairs(declared and options or {}) do
    if not known[name] then
      local hint = fault.suggest(name, tables.keys(known))
      fault.raise("collector '%s' has no option '%s'%s", collector.name, name, hint)
    end
  end
  return with_options(collector, options)
end

---@param item string|benchlua.Collector
---@param folder string?
---@return benchlua.Collector
function collectors.on_each_node(item, folder)
  return with_options(resolve(item, folder), { on_each_node = true })
end

local function unique_name(collector, taken)
  local given = collector.name or (getmetatable(collector) or {}).__tostring and tostring(collector)
  local base = text.file_name(fault.within("name", values.word, given or "collector"))
  local name, count = base, 1
  while taken[name] do
    count = count + 1
    name = base .. "-" .. count
  end
  taken[name] = true
  return name
end

local function check(collector, name)
  local has_method = tables.find(METHODS, function(method) return collector[method] end)
  if collector[1] ~= nil and not has_method then
    fault.raise "this is a list, not a collector: use bench.group or bench.statcmd"
  end
  for _, method in ipairs(METHODS) do
    if collector[method] ~= nil and type(collector[method]) ~= "function" then
      fault.raise("%s must be a function, not %s", method, fault.show(collector[method]))
    end
  end
  if type(collector.check) == "function" then collector:check() end
  transfer.pack(collector, name)
end

---@param list any
---@param folder string?
---@return benchlua.CollectorGroup[]
function collectors.by_thread(list, folder)
  local taken, taken_on_nodes, count = {}, {}, 0
  local function admit(collector)
    count = count + 1
    if count > caps.collectors then
      fault.raise("more than %d, which is the limit", caps.collectors)
    end
    local name = unique_name(collector, collector.on_each_node and taken_on_nodes or taken)
    fault.within(name, check, collector, name)
    return { name = name, collector = collector }
  end
  return values.list_of(function(item)
    local collector = resolve(item, folder)
    local members = collector.group_members or { collector }
    for _, each in ipairs(members) do
      if each.on_each_node ~= members[1].on_each_node then
        fault.raise "a group runs in one place: put bench.on_each_node around all of it"
      end
    end
    return tables.map(members, admit)
  end)(list)
end

---@param groups benchlua.CollectorGroup[]
---@return string[]
function collectors.names(groups)
  local names = {}
  for _, group in ipairs(groups) do
    tables.append(names, tables.map(group, function(member) return member.name end))
  end
  return names
end

return collectors
