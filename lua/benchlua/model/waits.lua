-- The kinds of things that a sampled thread can be doing. Where CPUs stand idle, blocked threads
-- explain that in this order.

---@alias benchlua.WaitKind string the `name` of one of these

---@class benchlua.Wait
---@field name string
---@field cause string? if the wait is a cause in itself; for any other, what runs meanwhile tells
---@field holds_up integer? its rank among the waits that may hold up a process in which none works
---@field by_state boolean? only the kernel tells it, so no runtime can declare it
---@field runs boolean? such a thread has a CPU

---@type benchlua.Wait[]|table<string, benchlua.Wait>
local waits = {
  { name = "work", runs = true },
  { name = "lock", cause = "lock", holds_up = 5 },
  { name = "mpi", holds_up = 1 },
  { name = "startup", cause = "communication", holds_up = 2 },
  { name = "disk", cause = "disk", holds_up = 3, by_state = true },
  { name = "kernel", cause = "kernel", holds_up = 4, by_state = true },
  { name = "sleep", cause = "waiting", holds_up = 6, by_state = true },
  { name = "barrier" },
  { name = "futex", by_state = true }, -- for another thread, in a way that no runtime knows
  { name = "io", by_state = true }, -- for a pipe or a socket
  { name = "join" }, -- for the end of a thread or a child
  { name = "spin", runs = true },
}

for _, wait in ipairs(waits) do
  waits[wait.name] = wait
end

return waits
