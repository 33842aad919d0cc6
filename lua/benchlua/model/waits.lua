-- The kinds of thing that a thread can be doing, as /proc, stacks and runtimes all name them. When
-- CPUs are idle, that is put down to the blocked threads in this order.

---@alias benchlua.WaitKind string the `name` of one of these

---@class benchlua.Wait
---@field name string
---@field holds_up boolean? it may hold up a process in which no thread works
---@field by_state boolean? it follows from the thread's state, and no runtime can declare it
---@field runs boolean? such a thread has a CPU, or wants one
---@field calls string[]? the system calls that block for nothing else
---@field what string? a wait in those calls, in words

---@type benchlua.Wait[]|table<string, benchlua.Wait>
local waits = {
  { name = "work", runs = true },
  { name = "system", runs = true, by_state = true }, -- it runs in the kernel
  { name = "queued", runs = true, by_state = true }, -- for a CPU
  { name = "background", runs = true, holds_up = true, by_state = true }, -- at a runtime's chore
  { name = "gc", holds_up = true }, -- paused for a collection
  { name = "mpi", holds_up = true },
  { name = "startup", holds_up = true }, -- of MPI
  { name = "disk", holds_up = true, by_state = true },
  { name = "kernel", holds_up = true, by_state = true }, -- for one of its locks or pages
  { name = "lock", holds_up = true, calls = { "fcntl", "flock" }, what = "a file lock" },
  {
    name = "sleep",
    holds_up = true,
    by_state = true,
    calls = { "nanosleep", "clock_nanosleep", "pause" },
  },
  { name = "peer", by_state = true }, -- for the other side: a request, or its reply
  { name = "barrier" },
  { name = "futex", by_state = true }, -- for another thread; nothing more is known
  { name = "io", by_state = true }, -- for a pipe or a socket, or for nothing that is known
  { name = "join", calls = { "wait4", "waitid" } }, -- for the end of a thread or a child
  { name = "spin", runs = true },
}

for _, wait in ipairs(waits) do
  waits[wait.name] = wait
end

return waits
