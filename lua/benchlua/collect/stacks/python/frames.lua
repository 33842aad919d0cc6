-- Names Python's frames, and weaves them into a native stack. A stack carries them as packed ids of
-- lines, innermost first, with a 0 wherever C has called the interpreter's loop.

local code = require "benchlua.collect.stacks.python.code"
local core = require "benchlua.core"
local files = require "benchlua.base.files"
local lfs = require "lfs"
local lines = require "benchlua.collect.stacks.python.lines"
local tables = require "benchlua.base.tables"

local frames = {}

local LIBRARY, LOOP = "[python]", "_PyEval_EvalFrameDefault"
local ENTRY = string.pack("I4", 0)

---From 3.12, a frame with this owner or a higher one only marks where C has called.
local OWNED_BY_C = 3

---The lines of all the processes that one sampler follows.
---@class benchlua.PythonFrames
---@field interpreters table<string, true> the names of their executables or libraries
---@field private [any] any
local Frames = {}
Frames.__index = Frames

---@private
function Frames:line_id(frame)
  local key = ("%s\0%s\0%s\0%s"):format(frame.name, frame.file, frame.line, frame.variant)
  if not self.ids[key] then
    self.by_id[#self.by_id + 1], frame.library = frame, LIBRARY
    self.ids[key] = string.pack("I4", #self.by_id)
  end
  return self.ids[key]
end

---Code that comes from no file has a name such as "<string>". Before 3.9 a script's is as typed.
local function path_of(file, tid)
  if file:find "^[/<]" then return file end
  local folder = lfs.symlinkattributes(("/proc/%d/cwd"):format(tid), "target")
  local path = folder and files.absolute(file, folder)
  return path and lfs.attributes(path) and path or file
end

---A frame whose code cannot be read has no name. One without any lines is the interpreter's own.
---@private
function Frames:frame_id(memory, link)
  local found, position = code.of_frame(memory, link)
  if not found then return self:line_id {} end
  if found.lines == "" and memory.layout.bytecode or found.file == "<shim>" then return nil end
  if found[position] then return found[position] end
  found.path = found.path or path_of(found.file, memory.tid)
  local line = lines.find(memory.layout.minor, found.lines, found.first_line, position)
  local variant = core.digest(found.path, found.first_line) & 0xffffff
  local id = self:line_id { name = found.name, variant = variant, file = found.path, line = line }
  found[position] = line and id -- so that a wild position takes no room
  return id
end

---@param memory benchlua.PythonMemory
---@param links string the bytes of a thread's frames
---@return string?
function Frames:ids_of(memory, links)
  local at, ids = memory.layout, {}
  for start = 1, #links, at.link_size do
    local link = links:sub(start, start + at.link_size - 1)
    local is_mark = at.owner and link:byte(at.owner + 1) >= OWNED_BY_C
    if not is_mark then ids[#ids + 1] = self:frame_id(memory, link) end
    local is_entry = not at.owner and (not at.is_entry or link:byte(at.is_entry + 1) ~= 0)
    if (is_entry or is_mark) and ids[1] and ids[#ids] ~= ENTRY then ids[#ids + 1] = ENTRY end
  end
  return ids[1] and table.concat(ids)
end

---Groups the Python frames by the call of the interpreter's loop that runs them.
---@private
function Frames:calls_of(ids)
  local calls = { {} }
  for at = 1, #ids, 4 do
    local frame = self.by_id[string.unpack("I4", ids, at)]
    table.insert(frame and calls[#calls] or calls, frame or {})
  end
  if not calls[#calls][1] then calls[#calls] = nil end
  return calls
end

---Splits the C frames at each call of the loop. The loop and what is inlined into it are left out.
local function stretches_of(native)
  local stretches = { {} }
  for _, frame in ipairs(native) do
    local last = stretches[#stretches]
    while frame.name == LOOP and last[1] and last[#last].inlined do
      last[#last] = nil
    end
    table.insert(frame.name == LOOP and stretches or last, frame.name == LOOP and {} or frame)
  end
  return stretches
end

---A stripped interpreter's loop has parts without a name. One of its functions then stands for it.
---@private
function Frames:split_at_interpreter(native)
  local count = 1
  while native[count] and not self.interpreters[native[count].library] do
    count = count + 1
  end
  return { { table.unpack(native, 1, count - 1) }, { table.unpack(native, count + 1) } }
end

---Puts the Python frames in the place of the loop. Between them, only other libraries' frames stay.
---The two lists are not read at quite the same instant: if they disagree, none stays in between.
---@param native benchlua.NamedFrame[] innermost first
---@param ids string from `ids_of`
---@param is_cut boolean? the outer C frames are missing
---@return benchlua.NamedFrame[]
function Frames:weave(native, ids, is_cut)
  local function is_foreign(frame) return not self.interpreters[frame.library] end
  local calls, stretches = self:calls_of(ids), stretches_of(native)
  if #stretches == 1 and not is_cut then stretches = self:split_at_interpreter(native) end
  local outermost = is_cut and {} or table.remove(stretches)
  local agree = #stretches == #calls or is_cut and #stretches <= #calls
  local woven = stretches[1]
  for index, call in ipairs(calls) do
    tables.append(woven, call)
    tables.append(woven, tables.filter(agree and stretches[index + 1] or {}, is_foreign))
  end
  return tables.append(woven, outermost)
end

---@return benchlua.PythonFrames
function frames.new() return setmetatable({ by_id = {}, ids = {}, interpreters = {} }, Frames) end

return frames
