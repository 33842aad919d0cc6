-- Fails any spec that leaves a child, a descriptor or a thread behind, and removes its files.

local busted = require "busted"
local core = require "benchlua.core"
local files = require "benchlua.base.files"
local sandbox = require "tests.support.sandbox"

-- A thread or a child that has been ended may take a moment to go, on a busy machine a long one.
local LINGERING = sandbox.PATIENCE / 10

local own_pid = math.tointeger(core.realpath("/proc/self"):match "%d+")

local function census()
  return {
    children = #core.pids(own_pid) - 1,
    descriptors = #files.list "/proc/self/fd",
    threads = #files.list "/proc/self/task",
  }
end

-- ThreadSanitizer starts a thread of its own with the first one of ours.
do
  local near <close>, far = core.socketpair()
  local thread = core.thread("benchlua.model.caps", far)
  far:close()
  core.receive(near)
  thread:join()
end

local before

busted.before_each(function() before = census() end)

busted.after_each(function()
  local strays = sandbox.clean()
  assert(#strays == 0, "the spec left processes running: " .. table.concat(strays, "; "))
  for kind, count in pairs(before) do
    sandbox.wait_for(
      "leaked " .. kind .. " to go",
      function() return census()[kind] <= count end,
      LINGERING
    )
  end
end)
