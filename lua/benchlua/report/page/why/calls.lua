-- A profile as a tree of calls, with the time that the threads worked and waited under each.

local tables = require "benchlua.base.tables"

local calls = {}

local DEEPEST = 32

---@class benchlua.Call
---@field label string
---@field library string?
---@field time number nanoseconds, as is `waiting`
---@field waiting number
---@field lines table<string, number> its time by "heat.c:17"
---@field places table<benchlua.Place, true> those of the named places that it is
---@field caller benchlua.Call?
---@field callees table<string, benchlua.Call>

---"heat.c:17"
---@param code {file: string?, line: number?} a frame or a place
---@return string?
function calls.line_of(code)
  return code.file and code.file:match "[^/]*$" .. (code.line and ":" .. code.line or "")
end

---The ends of the frames that are worth a box: not those that start a thread or a program, nor a
---runtime's ways of waiting.
---@return integer outermost
---@return integer innermost
local function span_of(stack)
  local frames, innermost, outermost = stack.frames, 1, nil
  local waits_for = not stack.working and stack.own[1]
  for index, frame in ipairs(frames) do
    if outermost and frame.label:find "^__libc_start" then break end
    if frame == waits_for then
      innermost, waits_for = index, false
    end
    if frame.own and not (outermost and frames[outermost].label == "main") then
      outermost = index
    end
  end
  return outermost or stack.working and #frames or 0, innermost
end

local function starts_regions(frame) return frame.runtime and frame.runtime.regions end

---The outermost first. A parallel runtime's way from the program back into it is left out, so a
---region stands right below the function that it is in.
local function frames_of(stack)
  local kept, between = {}, {}
  local outermost, innermost = span_of(stack)
  for index = outermost, innermost, -1 do
    local frame = stack.frames[index]
    if frame.own then
      tables.append(kept, tables.find(between, starts_regions) and {} or between)
      kept[#kept + 1], between = frame, {}
    else
      between[#between + 1] = frame
    end
  end
  return tables.append(kept, between)
end

local function is_named(step) return next(step.places) end

local function shortened(path)
  if #path <= DEEPEST then return path end
  local half, gap = DEEPEST // 2, { label = "…", places = {} }
  local named = tables.find(table.move(path, half + 1, #path - half, 1, {}), is_named)
  return tables.chain(
    tables.first(path, half),
    { gap, named, named and gap },
    tables.last(path, half)
  )
end

---A function that calls itself, or its own parallel region, is one step.
local function path_of(stack, places_by_name)
  local path = {}
  for _, frame in ipairs(frames_of(stack)) do
    if frame.title ~= (path[#path] or {}).label then
      path[#path + 1] = { label = frame.title, library = frame.library, places = {} }
    end
    local step = path[#path]
    step.line = calls.line_of(frame) or step.line
    for _, place in ipairs(places_by_name[frame.title] or {}) do
      local is_it = place.library == frame.library
        and (place.variant or frame.variant) == frame.variant
      if is_it then step.places[place] = true end
    end
  end
  path = shortened(path)
  if not stack.working then
    path[#path + 1] = { label = (stack.chore and "" or "waits in ") .. stack.waits_in, places = {} }
  end
  return path
end

---By program, the time of each stack of the threads that are shown.
local function weigh(profile)
  local programs, is_shown = {}, tables.set(profile:notable_threads())
  for moment in profile:moments() do
    for id, stack in pairs(moment.stacks) do
      if is_shown[id] then
        local name = profile.threads[id].program or "unknown program"
        programs[name] = programs[name] or {}
        -- Whole nanoseconds add up alike in any order, so a folder always gives the same page.
        tables.add(programs[name], stack, moment.seconds * 1e9 // 1)
      end
    end
  end
  return programs
end

local function new_call(step, caller)
  local call = { label = step.label, library = step.library, caller = caller }
  return tables.merge(call, { time = 0, waiting = 0, lines = {}, places = {}, callees = {} })
end

local function add_path(root, path, time, waiting)
  local call = root
  root.time, root.waiting = root.time + time, root.waiting + waiting
  for _, step in ipairs(path) do
    local key = ("%s\0%s"):format(step.label, step.library)
    call.callees[key] = call.callees[key] or new_call(step, call)
    call = call.callees[key]
    call.time, call.waiting = call.time + time, call.waiting + waiting
    if step.line then tables.add(call.lines, step.line, time) end
    for place in pairs(step.places) do
      call.places[place] = true
    end
  end
end

local function list_below(call, all)
  for _, key in ipairs(tables.keys(call.callees)) do
    all[#all + 1] = call.callees[key]
    list_below(call.callees[key], all)
  end
  return all
end

---@param profile benchlua.Profile
---@param named benchlua.Place[]
---@return benchlua.Call root
---@return benchlua.Call[] # all the others, in a fixed order
function calls.tree(profile, named)
  local root, programs = new_call { label = "all threads" }, weigh(profile)
  local _, by_name = tables.groups(named, function(place) return place.name end)
  local has_several = tables.keys(programs)[2]
  for name, stacks in pairs(programs) do
    for stack, time in pairs(stacks) do
      local path = path_of(stack, by_name)
      if has_several then table.insert(path, 1, { label = name, places = {} }) end
      add_path(root, path, time, stack.working and 0 or time)
    end
  end
  return root, list_below(root, {})
end

return calls
