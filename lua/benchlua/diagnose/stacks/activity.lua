-- Tells from a stack whether a thread works, or how it waits. Spinning counts as waiting.

local authors = require "benchlua.diagnose.stacks.authors"
local built_in = require "benchlua.model.runtimes"
local chores = require "benchlua.diagnose.stacks.chores"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local waits = require "benchlua.model.waits"

local activity = {}

---@class benchlua.Frame
---@field label string its name, or else its library and offset
---@field key string the same, but it tells two functions with one name apart
---@field title string its function, as the source names it
---@field own boolean the program's code, as against a runtime's or the system's
---@field runtime benchlua.Runtime?
---@field is_template boolean? the program's code may be inlined into it
---@field is_service boolean? a runtime may call it while it waits

---@class benchlua.Stack
---@field kind benchlua.WaitKind
---@field working boolean
---@field waits_in string?
---@field known benchlua.RuntimeWait? the rule that told its kind
---@field chore benchlua.Chore? what it runs for, if that is not the program's work
---@field ends boolean? it is a `startup` that ends a rank, as MPI_Finalize does
---@field own benchlua.Frame[] the program's frames, from the one that it works or waits in outwards
---@field in_region boolean the program's code was called by a runtime, as parallel code
---@field runtime benchlua.Runtime? the one in which it waits

local WAIT_OF_CALL = {}
for _, wait in ipairs(waits) do
  for _, call in ipairs(wait.calls or {}) do
    WAIT_OF_CALL[call] = wait
  end
end

---Waits that the kernel imposes, whatever function the thread is in.
local IN_KERNEL = tables.set { "disk", "kernel" }

local matches = text.matches

local function renamed(name, runtimes)
  for _, runtime in ipairs(runtimes) do
    for pattern, replacement in pairs(runtime.renames or {}) do
      name = name:gsub(pattern, replacement)
    end
  end
  return name
end

local function classify_function(frame, runtimes)
  local function runtime_by(field, value)
    return value and tables.find(runtimes, function(each) return matches(each[field], value) end)
  end
  local runtime = runtime_by("libraries", frame.library or "[unknown]")
    or runtime_by("sources", frame.file)
    or runtime_by("functions", frame.name)
  local template = not runtime and runtime_by("templates", frame.name)
  return {
    title = frame.name and renamed(frame.name, runtimes),
    runtime = runtime or template or nil,
    is_template = template and true,
    is_service = runtime_by("services", frame.name) and true,
  }
end

local function waits_named(name, runtimes)
  local found = {}
  for _, runtime in ipairs(runtimes) do
    for _, wait in ipairs(runtime.waits or {}) do
      found[wait] = matches(wait.functions, name)
    end
  end
  return found
end

---Runtimes have hundreds of patterns, and every run has the same functions, so each is tried once.
local lookups_of = tables.memo(function(runtimes)
  return {
    functions = tables.memo(function(_, frame) return classify_function(frame, runtimes) end),
    waits = tables.memo(function(name) return waits_named(name, runtimes) end),
  }
end)

local function describe(recorded, runtimes)
  local library = recorded.library or "[unknown]"
  local key = ("%s\n%s\n%s"):format(library, recorded.file, recorded.name)
  local frame = tables.merge(recorded, lookups_of(runtimes).functions(key, recorded))
  frame.label = frame.name or frame.start and ("%s+0x%x"):format(library, frame.start) or library
  frame.key = frame.variant and frame.label .. "#" .. frame.variant or frame.label
  frame.title, frame.own = frame.title or frame.label, not frame.runtime
  return frame
end

---How many of the innermost frames are not the program's doing.
local function depth_in_runtimes(frames)
  local depth = 0
  for index, frame in ipairs(frames) do
    if frame.runtime and frame.runtime.opaque or not frame.own and depth == index - 1 then
      depth = index
    end
  end
  return depth
end

---The names of those frames, from the outermost, which is what the program called. A tail call
---leaves no frame, so the function that each call site names is listed too.
local function names_within(frames, depth)
  local names = {}
  for index = depth, 1, -1 do
    names[#names + 1] = (frames[index + 1] or {}).calls
    names[#names + 1] = frames[index].name
  end
  return names
end

---The first rule of any runtime that matches. The experiment's own runtimes come first.
local function known_wait(stack, names, runtimes)
  local named = tables.find(stack.own, function(frame) return frame.name end)
  local function is_called_by(callers)
    return matches(callers, named and named.name)
      or matches(callers, stack.own[1] and stack.own[1].label)
  end
  local first_name = {}
  for _, name in ipairs(names) do
    for wait in pairs(lookups_of(runtimes).waits(name)) do
      first_name[wait] = first_name[wait] or name
    end
  end
  for _, runtime in ipairs(next(first_name) and runtimes or {}) do
    for _, wait in ipairs(runtime.waits or {}) do
      local name = first_name[wait]
      local applies = name and (not wait.applies or wait.applies(stack))
      if applies and (not wait.callers or is_called_by(wait.callers)) then
        return wait, runtime, name
      end
    end
  end
end

---The runtime whose code the thread is in, if being there means waiting. What the runtime has
---called may still be the program's work, such as a template or the target of a tail call.
local function waiting_runtime(stack, depth)
  for index = 1, depth do
    local frame, callee = stack.frames[index], stack.frames[index - 1]
    local runtime = not frame.is_template and frame.runtime
    if runtime and runtime.otherwise then
      local works = callee
        and stack.state == "running"
        and not (callee.is_service or runtime.opaque)
      return not works and runtime or nil
    end
  end
end

local function by_state(stack, name)
  if IN_KERNEL[stack.wait] then return stack.wait, stack.call or "a page fault" end
  if stack.mutex then return "lock", "a mutex" end
  if stack.call == "futex" or stack.wait == "futex" then return "futex", name or "a futex" end
  if stack.spins or stack.call == "sched_yield" then return "spin", "a spin loop" end
  if stack.state == "running" then return "work" end
  local wait = WAIT_OF_CALL[stack.call] or waits.io
  return wait.name, wait.what or stack.call or "the kernel"
end

---What a thread waits in, when no rule knows it. An inlined template's name says little.
local function outermost_call(frames, depth)
  for index = depth, 1, -1 do
    if frames[index].name and not frames[index].inlined then return frames[index].name end
  end
end

local function classify(stack, depth, runtimes)
  local names = names_within(stack.frames, depth)
  local wait, runtime, name = known_wait(stack, names, runtimes)
  local around = waiting_runtime(stack, depth)
  if around and not runtime then
    wait, runtime, name = around.otherwise, around, around.name
  end
  if wait and wait.kind ~= "work" and not IN_KERNEL[stack.wait] then
    stack.kind, stack.known = wait.kind, wait
    stack.waits_in = wait.what or renamed(name, runtimes)
    stack.ends = wait.kind == "startup" and stack.waits_in:find "[Ff]inalize" ~= nil
  else
    stack.kind, stack.waits_in = by_state(stack, outermost_call(stack.frames, depth))
  end
  stack.working, stack.runtime = stack.kind == "work", runtime
end

local function interpret(stack, runtimes)
  local depth = depth_in_runtimes(stack.frames)
  stack.own, stack.in_region = {}, false
  for index = depth + 1, #stack.frames do
    local frame = stack.frames[index]
    stack.own[#stack.own + 1] = frame.own and frame or nil
    stack.in_region = stack.in_region or frame.runtime ~= nil and frame.runtime.regions == true
  end
  classify(stack, depth, runtimes)
  authors.find(stack, runtimes)
  if stack.kind == "futex" and not stack.known then
    stack.waits_in = stack.inside or stack.waits_in
  end
  chores.mark(stack)
  return stack
end

---@param recorded table<integer, benchlua.Stack>
---@param extra benchlua.Runtime[]? the experiment's own
---@return table<integer, benchlua.Stack> # copies, with the fields above
function activity.of(recorded, extra)
  local runtimes = extra and extra[1] and tables.chain(extra, built_in) or built_in
  local stacks, frames = {}, {}
  local function described(frame)
    frames[frame] = frames[frame] or describe(frame, runtimes)
    return frames[frame]
  end
  for id, stack in pairs(recorded) do
    local copy = tables.merge(stack, { frames = tables.map(stack.frames, described) })
    stacks[id] = interpret(copy, runtimes)
  end
  return stacks
end

return activity
