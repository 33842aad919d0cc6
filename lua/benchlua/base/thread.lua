-- Runs a module on a thread of its own, with a channel to it.

local channel = require "benchlua.base.channel"
local core = require "benchlua.core"
local fault = require "benchlua.base.fault"

local thread = {}

---Calls `require(module).serve(channel, task)` on a new thread.
---@param module string
---@param task table plain data
---@return benchlua.Thread
---@return benchlua.Channel
function thread.start(module, task)
  local near, far = core.socketpair()
  local _ <close> = fault.check(near, far) and far
  local handle = fault.check(core.thread("benchlua.base.thread", far))
  local link = channel.new(near)
  link:send { module = module, task = task, path = package.path, cpath = package.cpath }
  return handle, link
end

---A new thread starts by calling this module as a function.
local function enter(_, socket)
  local link = channel.new(socket)
  local order = fault.check(link:await(), "no task came") --[[@as table]]
  package.path, package.cpath = order.path, order.cpath
  require(order.module).serve(link, order.task)
end

return setmetatable(thread, { __call = enter })
