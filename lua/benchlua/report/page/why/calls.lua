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

---Work that is charged to code outside its stack stands below that code: a library's own thread
---works for its caller, and an interpreter for its program.
local function patrons_of(stack)
  local authors, patrons = stack.authors, {}
  if not stack.working or not authors[1] or tables.has(stack.frames, authors[1]) then
    return patrons
  end
  for index = #authors, 1, -1 do
    patrons[#patrons + 1] = authors[index]
  end
  return patrons
end

---The outermost first. A runtime's way from a function to its parallel regions and its closures is
---left out.
local function frames_of(stack)
  local kept, between = patrons_of(stack), {}
  local outermost, innermost = span_of(stack)
  for index = outermost, innermost, -1 do
    local frame, caller = stack.frames[index], kept[#kept] or {}
    if frame.own then
      local is_detour = frame.title == caller.title and frame.file == caller.file
        or tables.find(between, starts_regions)
      tables.append(kept, is_detour and {} or between)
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

---Those that work. One that hardly does may still be the only one to run the blamed function.
local function shown_threads(profile, blamed)
  local is_shown, others = tables.set(profile:notable_threads()), {}
  if not blamed then return is_shown end
  local function is_blamed(frame) return frame.title == blamed.name end
  local runs_it = tables.memo(
    function(stack) return tables.find(stack.authors, is_blamed) or false end
  )
  for moment in profile:moments() do
    for id, stack in pairs(moment.stacks) do
      if runs_it(stack) and is_shown[id] then return is_shown end
      if runs_it(stack) then others[id] = true end
    end
  end
  return tables.merge(is_shown, others)
end

---By program, the time of each stack of some threads.
local function weigh(profile, is_shown)
  local programs = {}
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
---@param blamed benchlua.Place? one of those
---@return benchlua.Call root
---@return benchlua.Call[] # all the others, in a fixed order
function calls.tree(profile, named, blamed)
  local root, programs =
    new_call { label = "all threads" }, weigh(profile, shown_threads(profile, blamed))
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
