-- Masks the secrets in a folder's results. Reports and exports are made from the masked results,
-- because a secret can no longer be recognised once its text has been shortened or wrapped.

local files = require "benchlua.base.files"
local grid = require "benchlua.model.grid"
local point = require "benchlua.model.point"
local reader = require "benchlua.store.reader"
local secret_names = require "benchlua.base.secrets.names"
local secrets = require "benchlua.base.secrets"
local tables = require "benchlua.base.tables"
local template = require "benchlua.model.template"
local text = require "benchlua.base.text"

local shared = {}

---This file lists secret values that appear in the folder with nothing to mark them as secret.
shared.UNNAMED = "secrets.json"

---The stored keys under which a secret can appear.
local IS_TEXT = tables.set_of [[cwd env error left_out name notes path same_output spellings stdin
  unchecked uncounted untimed_failures warnings where]]
local IS_COMMAND = tables.set_of "args build check command shell"
local IS_POINT = tables.set_of "baseline explains params untried"

---Finds the secrets in a command and its variables, including those that an axis fills in.
---@param known benchlua.Secrets
---@param setting {command: any, env: table?} of a plan, a run or a server
---@param axes benchlua.Axis[]
function shared.learn(known, setting, axes)
  local sources = { type(setting.command) ~= "function" and setting.command or nil }
  if type(sources[1]) == "table" then sources[1] = text.command(sources[1]) end
  known:learn(setting.command)
  for name, value in pairs(setting.env or {}) do
    if type(name) == "string" then -- a stored plan has only a list of the names
      known:learn_named(name, value)
      sources[#sources + 1] = name .. "=" .. text.shell_word(value)
    end
  end
  for _, axis in ipairs(axes) do
    local naming = tables.filter(sources, function(it) return template.mentions(it, axis.name) end)
    for _, value in ipairs(tables.filter(axis.values, function(it) return type(it) == "string" end)) do
      known:learn_named(axis.name, value)
      for _, source in ipairs(naming) do
        known:learn(template.text(source, { [axis.name] = value }))
      end
    end
  end
end

local function secrets_of(results)
  local known, experiment, seen = secrets.new(), results.experiment, {}
  known:learn(reader.script(results))
  known:learn(experiment.script.args)
  shared.learn(known, experiment.plan, experiment.plan.axes)
  shared.learn(known, experiment.plan.server or {}, experiment.plan.axes)
  shared.learn(known, { command = experiment.plan.build }, experiment.plan.axes)
  for _, run in ipairs(results.runs) do
    local key = (run.command or run.env or run.server) and point.key(run.params)
    if key and not seen[key] then
      seen[key] = true
      shared.learn(known, run, {})
      shared.learn(known, run.server or {}, {})
    end
  end
  for _, value in ipairs(shared.unnamed(results.dir)) do
    known:add(value)
  end
  return known
end

---@param root string
---@return string[] # the values in the folder's secrets.json
function shared.unnamed(root)
  local path = root .. "/" .. shared.UNNAMED
  return files.identity(path) and reader.texts(path) or {}
end

local Masking = {}
Masking.__index = Masking

---Converts each item of a table. The table is copied only if an item changes.
local function changed(original, convert)
  local copy
  for key, item in pairs(original) do
    local new = convert(item, key)
    if new ~= item then
      copy = copy or setmetatable(tables.merge(original), getmetatable(original))
      copy[key] = new
    end
  end
  return copy or original
end

function Masking:point(params)
  return changed(params, function(value, name)
    if type(value) == "table" then return self:point(value) end
    return (self.values[name] or {})[value] or value
  end)
end

function Masking:walk(value, key, is_text)
  is_text = is_text or IS_TEXT[key] or IS_COMMAND[key]
  if type(value) == "string" then return is_text and self.known:mask(value) or value end
  if type(value) ~= "table" or key == "metrics" or key == "details" then return value end
  if IS_POINT[key] then return self:point(value) end
  if IS_COMMAND[key] then
    local words = self.known:mask_words(value)
    return changed(value, function(_, index) return words[index] end)
  end
  return changed(value, function(item, name) return self:walk(item, name, is_text) end)
end

---Values that differ only in a secret must remain different points.
function Masking:axis(axis)
  local masks, uses = {}, {}
  for _, value in ipairs(axis.values) do
    if type(value) == "string" then
      local mask = secret_names.is_secret(axis.name, value) and secrets.MASK
        or self.known:mask(value)
      tables.add(uses, mask, 1)
      masks[value] = uses[mask] > 1 and ("%s (%d)"):format(mask, uses[mask]) or mask
    end
  end
  self.values[axis.name] = masks
  return changed(axis, function(item, key)
    return key == "values" and changed(item, function(value) return masks[value] or value end)
      or item
  end)
end

---Masking a value changes its point's key, so a table that is indexed by those keys is rebuilt.
function Masking:rekeyed(plan, by_key)
  local masked = {}
  for _, params in ipairs(by_key and grid.possible(plan) or {}) do
    local item = by_key[point.key(params)]
    masked[point.key(self:point(params))] = self:walk(item, "name")
  end
  return by_key and masked
end

function Masking:plan(plan)
  local axes = changed(plan.axes, function(axis) return self:axis(axis) end)
  return changed(plan, function(item, key)
    if key == "kept" then return axes == plan.axes and item or self:rekeyed(plan, item) end
    if key == "objective" or key == "runtimes" then return item end
    if key ~= "axes" then return self:walk(item, key) end
    return changed(axes, function(axis)
      local names = self:rekeyed(plan, axis.point_names)
      return names and tables.merge(axis, { point_names = names }) or axis
    end)
  end)
end

---@param results benchlua.Results
---@return benchlua.Results # with `secrets`, which also mask what is read from the folder later
function shared.of(results)
  local self = setmetatable({ known = secrets_of(results), values = {} }, Masking)
  local experiment = tables.merge(results.experiment)
  local plan = self:plan(experiment.plan)
  experiment.plan = nil
  return tables.merge(results, {
    secrets = self.known,
    experiment = tables.merge(self:walk(experiment), { plan = plan }),
    runs = self:walk(results.runs),
    extra = self:walk(results.extra),
    state = self:walk(results.state),
  })
end

return shared
