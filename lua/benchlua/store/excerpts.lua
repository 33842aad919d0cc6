-- The few lines of source that a folder keeps, beside the stacks that name them.

local files = require "benchlua.base.files"
local json = require "benchlua.base.json"
local shape = require "benchlua.base.shape"
local tables = require "benchlua.base.tables"

local excerpts = {}

---@class benchlua.Excerpt
---@field file string as its place names it
---@field line integer
---@field first integer? the number of the first of `lines`
---@field lines string[]?
---@field left_out string? why there are none

local record, list_of, optional = shape.record, shape.list_of, shape.optional
local text, integer = shape.text, shape.integer

local EXCERPTS = list_of(record {
  file = text,
  line = integer,
  first = optional(integer),
  lines = optional(list_of(text)),
  left_out = optional(text),
})

local PROVENANCE = record {
  built = shape.map_of(record { modified = integer, changed = integer }),
  loaded = optional(integer),
  java = list_of(record { folder = text, class_path = text }),
  shared = optional(list_of(text)),
  stranger = optional(integer),
}

local function beside(root, folded, ending) return root .. "/" .. folded:gsub("folded$", ending) end

---The answer does not rest on these files, so a damaged one counts as absent.
local function read(path, expected)
  local value = json.decode(files.read_stored(path) or "")
  return not expected(value) and value or nil
end

---@param root string
---@param folded string the path of some stacks inside the folder
---@return benchlua.Provenance?
function excerpts.provenance(root, folded)
  return read(beside(root, folded, "code.json"), PROVENANCE)
end

---@param root string
---@param folded string
---@return benchlua.Excerpt[]
function excerpts.read(root, folded) return read(beside(root, folded, "lines.json"), EXCERPTS) or {} end

---@param root string
---@param folded string
---@param all benchlua.Excerpt[]
function excerpts.write(root, folded, all)
  files.replace(beside(root, folded, "lines.json"), json.encode(all, true) .. "\n")
end

---@param all benchlua.Excerpt[]
---@param place benchlua.Place
---@return benchlua.Excerpt?
function excerpts.find(all, place)
  return tables.find(all, function(it) return it.file == place.file and it.line == place.line end)
end

return excerpts
