-- Reads a source file that stacks name, unless it may differ from the one that ran.

local core = require "benchlua.core"
local files = require "benchlua.base.files"
local java = require "benchlua.host.source.java"
local lfs = require "lfs"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local source = {}

local LARGEST = 4 << 20

---Copying a folder or changing its owner changes all its files, in any order, within this time.
local AT_ONCE = 1000000000

---What the sampler noted of a run's code. Times are in nanoseconds.
---@class benchlua.Provenance
---@field built table<string, benchlua.Dates> by the library of the frames
---@field loaded integer? when the oldest interpreter or virtual machine was started
---@field java {folder: string, class_path: string}[]
---@field shared string[]? if it ran in a container: the folders that are the same here
---@field stranger integer? the user who ran it, if that is another

---A program can set the first of these back, as `cp -p` and `tar` do, but not the second.
---@alias benchlua.Dates {modified: integer, changed: integer}

---@return benchlua.Dates? # nil unless it is a regular file
local function dates_of(path)
  local _, changed, modified = core.stamp(path)
  return changed and modified and { modified = modified, changed = changed } or nil
end

---JSON spells a byte that is not UTF-8 as `\xNN`.
local function unescaped(path)
  return (path:gsub("\\x([89a-f]%x)", function(code) return string.char(tonumber(code, 16)) end))
end

---@class benchlua.Whereabouts
---@field path string? of the source
---@field program string? what was built from it
---@field built benchlua.Dates? of that
---@field read string? the file that the process has read by itself

---By the library of a frame.
---@type table<string, fun(file: string, known: table): benchlua.Whereabouts?, string?>
local INTERPRETED = {
  ["[python]"] = function(file) return { path = file, read = file } end,
  ["[javascript]"] = function(file)
    if file:find "%.[jt]sx$" or file:find "%.[cm]?ts$" then
      return nil, "Node may have run a translation of it, with other lines"
    end
    return { path = file, read = file }
  end,
  ["[java]"] = function(file, known)
    local path, class = java.find(file, known.java)
    local program = class and select(2, files.split(class))
    return {
      path = path,
      read = class or path,
      program = program,
      built = class and dates_of(class),
    }
  end,
}

---A program's debug information must not make root show a file that its user cannot read.
local function is_withheld(path, user)
  local about = user and lfs.attributes(path)
  return about and about.uid ~= user and about.permissions:sub(7, 7) ~= "r"
end

---@param path string with no link in it
---@param found benchlua.Whereabouts
---@param known benchlua.Provenance
---@return string? # why it may not be the file that ran
local function doubt(path, found, known)
  local dates, built = dates_of(path), found.built
  if not dates then return "it is not a regular file" end
  if
    known.shared
    and not tables.find(known.shared, function(it) return files.is_inside(path, it) end)
  then
    return "the program ran in a container, where that path may name another file"
  end
  if is_withheld(path, known.stranger) then return "the program's user may not read it" end
  if found.program and not built then
    return ("it is not known when %s was built"):format(found.program)
  end
  if built and (dates.modified > built.modified or dates.changed > built.changed + AT_ONCE) then
    return ("it was changed after %s was built"):format(found.program)
  end
  local read = found.read and dates_of(found.read)
  if found.read and not (read and known.loaded and read.changed <= known.loaded) then
    return ("%s was changed after the program started"):format(found.program or "it")
  end
end

---@return string? content with no byte order mark, and no carriage return
---@return string? problem
local function content_of(path)
  local file <close> = core.stamp(path) and core.open(path, "r") -- opening a device may start it
  if not file then return nil, "it cannot be read" end
  local size = lfs.attributes(path, "size") or 0 -- a file in /proc has none, and may have no end
  if size > LARGEST then return nil, ("it is larger than %d MiB"):format(LARGEST >> 20) end
  local content = text.without_bom(file:read(size) or ""):gsub("\r\n", "\n")
  if content:find("\0", 1, true) then return nil, "it is not plain text" end
  if content:find("\r", 1, true) then
    return nil, "it has carriage returns that may or may not end lines"
  end
  return content
end

---@param file string as a frame names it
---@param library string? the frame's
---@param known benchlua.Provenance
---@return string? content
---@return string? problem a clause, in which "it" is the file
function source.read(file, library, known)
  file = unescaped(file)
  ---@type benchlua.Whereabouts?, string?
  local found, problem =
    { path = file, program = library or "the program", built = known.built[library] }, nil
  if INTERPRETED[library] then
    found, problem = INTERPRETED[library](file, known)
  end
  if not found then return nil, problem end
  local path = (found.path or ""):find "^/" and core.realpath(found.path)
  if not path then return nil, "it was not found" end
  local content, unreadable = content_of(path) -- first, so that a change meanwhile is noticed
  problem = doubt(path, found, known) or unreadable
  return not problem and content or nil, problem
end

return source
