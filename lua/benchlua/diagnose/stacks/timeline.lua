-- The recordings of one run as one list of moments, each with the threads whose stack changed.

local activity = require "benchlua.diagnose.stacks.activity"
local authors = require "benchlua.diagnose.stacks.authors"
local chores = require "benchlua.diagnose.stacks.chores"
local tables = require "benchlua.base.tables"

local timeline = {}

---A sample up to this many seconds away still tells what a thread was doing. One that is further
---off may be of another phase.
local NEAR = 0.25

---@class benchlua.NodeRecording
---@field recording benchlua.Recording
---@field node string?
---@field queued table<integer, number>? seconds in the run queue, by tid
---@field by_ptrace boolean? that is its source
---@field folded string? the path of its folded stacks

---@class benchlua.Step
---@field t number
---@field changes table<integer, benchlua.Stack|false> by the thread's id; false if it is gone

local function runs_without_stack(stack)
  return stack and stack.state == "running" and not stack.frames[1]
end

---Nodes sample on their own, so each of the first node's moments gets the others' latest.
local function add_node(steps, recording, stacks, threads, offset)
  local position, moments, lend = 1, recording.moments, authors.lender()
  for _, step in ipairs(steps) do
    while moments[position] and moments[position].t <= step.t do
      local changes = moments[position].changes
      for index = 1, #changes, 2 do
        local id = offset + changes[index]
        local stack = lend(stacks[changes[index + 1]], threads[id].process)
        step.changes[id] = chores.seen_in(threads[id].chore, stack) or false
      end
      position = position + 1
    end
  end
end

---For each step in which the thread ran with no stack, the latest step in which it ran with one.
---"Latest" is in the direction of the walk.
local function nearest(steps, doing, first, last, direction)
  local found, seen = {}, nil
  for index = first, last, direction do
    local stack = doing[index]
    if runs_without_stack(stack) then
      found[index] = seen and math.abs(steps[seen].t - steps[index].t) <= NEAR and seen or nil
    elseif stack and stack.state == "running" then
      seen = index
    end
  end
  return found
end

---ptrace spares a thread that is likely to be in a system call, so it may run and have no stack.
---That is no sign of work: if it waited at the nearest sample that has one, it is taken to wait.
local function fill_gaps(steps, id)
  local doing = {}
  for index, step in ipairs(steps) do
    doing[index] = step.changes[id] == nil and doing[index - 1] or step.changes[id] or false
  end
  local before, after = nearest(steps, doing, 1, #steps, 1), nearest(steps, doing, #steps, 1, -1)
  local shown = false
  for index, step in ipairs(steps) do
    local earlier, later = before[index], after[index]
    local source = earlier and (not later or index - earlier <= later - index) and earlier or later
    local stack = source and not doing[source].working and doing[source] or doing[index]
    step.changes[id] = nil
    if stack ~= shown then
      step.changes[id], shown = stack, stack
    end
  end
end

local function fill_all_gaps(steps)
  local has_gaps, has_stack = {}, {}
  for _, step in ipairs(steps) do
    for id, stack in pairs(step.changes) do
      local seen = runs_without_stack(stack) and has_gaps or has_stack
      seen[id] = seen[id] or stack and stack.state == "running" or nil
    end
  end
  for id in pairs(has_gaps) do
    if has_stack[id] then fill_gaps(steps, id) end
  end
end

---The sampler lets a thread's last known wait stand in for one that is too short to look at. That
---may be from MPI_Init, which nothing enters twice, so the thread then keeps the stack that it had.
local function drop_late_starts(steps)
  local left_at = {} -- by thread; infinite while it is in MPI_Init
  for _, step in ipairs(steps) do
    for id, stack in pairs(step.changes) do
      local starts = stack and stack.kind == "startup" and not stack.ends
      if starts and step.t - (left_at[id] or math.huge) > NEAR then
        step.changes[id] = nil
      elseif starts then
        left_at[id] = math.huge
      elseif left_at[id] and stack and stack.frames[1] and not stack.cut then
        left_at[id] = math.min(left_at[id], step.t)
      end
    end
  end
end

---@param recordings benchlua.NodeRecording[] not empty
---@param runtimes benchlua.Runtime[]?
---@return benchlua.Step[]
---@return benchlua.SampledThread[] # copies; a thread's id is its index
function timeline.of(recordings, runtimes)
  local threads, latest = {}, 0
  local steps = tables.map(recordings[1].recording.moments, function(moment)
    latest = math.max(latest, moment.t)
    return { t = latest, changes = {} }
  end)
  for _, each in ipairs(recordings) do
    local offset = #threads
    for _, thread in ipairs(each.recording.threads) do
      threads[#threads + 1] = tables.merge(thread, {
        node = each.node,
        process = ("%s/%s"):format(each.node, thread.pid),
        queued = (each.queued or {})[thread.tid],
        chore = chores.of_thread(thread.name),
      })
    end
    local stacks = chores.mark_set_ups(activity.of(each.recording.stacks, runtimes))
    add_node(steps, each.recording, stacks, threads, offset)
  end
  drop_late_starts(steps)
  if recordings[1].by_ptrace then fill_all_gaps(steps) end
  return steps, threads
end

return timeline
