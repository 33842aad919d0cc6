-- Finds the frames of a stack that the program's author can change, without runtimes and libraries.

local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local authors = {}

---@class benchlua.Stack
---@field authors benchlua.Frame[] the innermost first
---@field is_written boolean they are known to be the author's, and not only the best that there is
---@field inside string? the library's function that the first of those has called
---@field code benchlua.Frame[] those that tell its code from other code

local function is_linked(frame) return (frame.library or ""):find "%.so[%d.]*$" end

---The author's code has line numbers, or is at least in an executable that has its symbols. An
---executable of which only `main` is seen merely launches its own libraries.
local function written(own)
  local sourced = tables.filter(own, function(frame) return frame.file end)
  local found = sourced[1] and sourced
    or tables.filter(own, function(it) return not is_linked(it) end)
  return (sourced[1] or found[1] and (found[1].name or "main") ~= "main") and found or nil
end

---A stripped program has names only for what it exports, so its other functions count as the
---nearest of those.
local function packaged(own)
  for index, frame in ipairs(own) do
    if frame.name == "main" then break end
    if frame.name then return tables.after(own, index - 1) end
  end
  return own
end

---benchlua cannot see into some interpreters, such as R's, so one frame stands for all their code.
local hidden_code = tables.memo(function(runtime)
  local name = runtime.name .. " code"
  return { { name = name, label = name, key = name, title = name, library = runtime.name } }
end)

local function hidden(stack, runtime)
  local function is_glue(frame) return text.matches(runtime.glue, frame.library) end
  return tables.find(stack.own, is_glue) and hidden_code(runtime)
end

---The library's function that the author's code has called. It is the outermost one, since those
---further in are its helpers. The way in which a runtime's wait goes to sleep is left out.
local function inside(stack, runtime)
  local name, is_built_on_base = nil, stack.runtime and not stack.runtime.is_base
  for _, frame in ipairs(stack.authors[1] and stack.frames or {}) do
    local is_glue = text.matches(runtime.glue, frame.library)
    if frame == stack.authors[1] or is_glue and runtime.profiler then break end
    local is_means = is_built_on_base and frame.runtime and frame.runtime.is_base
    name = not (frame.inlined or is_glue or is_means) and frame.name or name
  end
  return name
end

---@param stack benchlua.Stack with its `own` frames; it gets the fields above
---@param runtimes benchlua.Runtime[]
function authors.find(stack, runtimes)
  stack.code = stack.own[1] and stack.own or stack.frames
  for _, runtime in ipairs(runtimes) do
    local seen = runtime.authors and runtime.authors(stack.frames)
    local frames = seen or runtime.profiler and hidden(stack, runtime)
    if frames then
      stack.authors, stack.code, stack.is_written = frames, seen or stack.code, true
      stack.inside = inside(stack, runtime)
      return
    end
  end
  local found = written(stack.own)
  stack.authors, stack.is_written = found or packaged(stack.own), found ~= nil
  stack.inside = inside(stack, {})
end

---The libraries and parallel runtimes that it has entered from its author's code, if it has any.
local entered = tables.memo(function(stack)
  local list = {}
  for _, frame in ipairs(stack.frames) do
    if stack.is_written and frame == stack.authors[1] then break end
    local runtime = frame.runtime
    list[#list + 1] = runtime and runtime.regions and runtime
      or frame.own and is_linked(frame) and frame.library
      or nil
  end
  return list
end)

local copies_of = tables.memo(function() return {} end)

---A library's own thread works for the thread of its process that last called the library, and so
---borrows that one's authors. The result must be called with the stacks in the order of time.
---@return fun(stack: benchlua.Stack?, process: string): benchlua.Stack?
function authors.lender()
  local callers_in = tables.memo(function() return {} end)
  return function(stack, process)
    local callers, caller = callers_in(process), nil
    for _, library in ipairs(stack and entered(stack) or {}) do
      if stack.is_written then callers[library] = stack end
      caller = caller or not stack.is_written and callers[library]
    end
    if not caller then return stack end
    local copies, frame = copies_of(stack), caller.authors[1]
    copies[frame] = copies[frame]
      or tables.merge(stack, { authors = caller.authors, inside = caller.inside })
    return copies[frame]
  end
end

return authors
