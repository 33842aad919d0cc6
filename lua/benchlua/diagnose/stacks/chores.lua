-- Finds the threads that do a runtime's chores, such as collecting garbage, starting up or handing
-- work over, and not the program's work.

local runtimes = require "benchlua.model.runtimes"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local chores = {}

local ALL = {}
for _, runtime in ipairs(runtimes) do
  tables.append(ALL, runtime.chores or {})
end

local SET_UPS = tables.filter(ALL, function(chore) return chore.step end)

---Only these kinds can be a chore. A wait that a runtime's rule has recognised keeps its kind.
local UNCLAIMED = tables.set { "work", "spin", "futex" }

local matches = text.matches

---A frame's role in each chore. It is kept, since many stacks and runs have the same functions.
local roles_by_key = tables.memo(function(_, frame)
  local roles = {}
  for _, chore in ipairs(ALL) do
    local is_there = not chore.sources or matches(chore.sources, frame.file)
    local is_named = matches(chore.functions, frame.name) or chore.sources and not chore.functions
    roles[chore] = is_there and is_named and "does"
      or matches(chore.functions, frame.calls) and "calls"
      or matches(chore.within, frame.name) and "surrounds"
      or matches(chore.unless, frame.name) and "ends"
      or nil
  end
  return roles
end)

local roles_of = tables.memo(
  function(frame)
    return roles_by_key(("%s\n%s\n%s"):format(frame.name, frame.file, frame.calls), frame)
  end
)

local function is_in(chore, stack)
  local is_inside = false
  for index, frame in ipairs(stack.frames) do
    local role = roles_of(frame)[chore]
    if is_inside and role == "surrounds" then return true end
    is_inside = is_inside or role == "calls" and index > 1 -- a tail call has left no frame
    local is_outside = frame == stack.authors[1] and not chore.encloses or role == "ends"
    if is_outside and not is_inside then return false end
    is_inside = is_inside or role == "does"
    if is_inside and not chore.within then return true end
  end
end

local function chore_of(stack)
  local has_role = {}
  for _, frame in ipairs(stack.frames) do
    for chore in pairs(roles_of(frame)) do
      has_role[chore] = true
    end
  end
  return tables.find(ALL, function(chore) return has_role[chore] and is_in(chore, stack) end)
end

local function assign(stack, chore, is_background)
  stack.chore, stack.known, stack.working = chore, nil, not is_background
  stack.kind, stack.waits_in = is_background and "background" or "work", chore.what
  return stack
end

---A lock inside a hand-off is the runtime's and not the author's, so it counts as a plain wait.
---@param stack benchlua.Stack gets its `chore`, if its frames tell one
function chores.mark(stack)
  local runs, locks = stack.state == "running", stack.kind == "lock"
  if not (locks or runs and UNCLAIMED[stack.kind]) then return end
  local chore = chore_of(stack)
  if not chore or locks and chore.cause ~= "overhead" then return end
  if runs then
    assign(stack, chore, chore.background)
  else
    stack.kind, stack.known = "futex", nil
  end
end

---A pool's worker calls the author's code first to set itself up, and at a later step for each
---task. So any step before its last is start-up.
---@param stacks table<integer, benchlua.Stack> all those of a recording
---@return table<integer, benchlua.Stack> # the same
function chores.mark_set_ups(stacks)
  for _, chore in ipairs(SET_UPS) do
    local steps, last = {}, {}
    for _, stack in pairs(stacks) do
      local worker, step = chore.step(stack.working and not stack.chore and stack.frames or {})
      if worker and step then
        steps[stack] = { worker = worker, step = step }
        last[worker] = math.max(last[worker] or 0, step)
      end
    end
    for stack, at in pairs(steps) do
      if at.step < last[at.worker] then assign(stack, chore) end
    end
  end
  return stacks
end

---@param name string? a thread's
---@return benchlua.Chore? # if the thread is there for nothing else
function chores.of_thread(name)
  return tables.find(ALL, function(chore) return matches(chore.threads, name) end)
end

---A stack may be seen in several threads, so it is copied before it is marked as one's chore.
local copies_of = tables.memo(function(_) return {} end)

---@param chore benchlua.Chore? of the thread that was seen in the stack
---@param stack benchlua.Stack?
---@return benchlua.Stack?
function chores.seen_in(chore, stack)
  if not (chore and stack) then return stack end
  local copies = copies_of(stack)
  if not copies[chore] then
    local copy = tables.merge(stack, { own = {}, authors = {} })
    copies[chore] = stack.state == "running" and assign(copy, chore, true) or copy
  end
  return copies[chore]
end

return chores
