-- Messages of plain data over a socket.

local core = require "benchlua.core"
local transfer = require "benchlua.base.transfer"

local channel = {}

---@class benchlua.Channel
---@field socket file*
---@field private pending string
local Channel = {}
Channel.__index = Channel

---A message to a peer that has ended is dropped.
---@param message table
function Channel:send(message)
  self.socket:write(string.pack("s4", transfer.pack_data(message)))
  self.socket:flush()
end

---@param deadline number?
---@return table|false|nil # false at the deadline or an interrupt, nil when the peer has ended
function Channel:receive(deadline)
  local parts, size = { self.pending }, #self.pending
  while size < 4 or size < 4 + string.unpack("I4", parts[1]) do
    local more = core.receive(self.socket, deadline)
    if not more then
      self.pending = table.concat(parts)
      return more --[[@as false?]]
    end
    if size < 4 then -- the length must be whole in the first part
      parts[1] = parts[1] .. more
    else
      parts[#parts + 1] = more
    end
    size = size + #more
  end
  local whole = table.concat(parts)
  local bytes, rest = string.unpack("s4", whole)
  self.pending = whole:sub(rest)
  return transfer.unpack(bytes)
end

---Like `receive`, but an interrupt does not end the wait.
---@param deadline number?
---@return table|false|nil
function Channel:await(deadline)
  while true do
    local message = self:receive(deadline)
    if message ~= false or deadline and core.now() >= deadline then return message end
  end
end

---@param socket file*
---@return benchlua.Channel
function channel.new(socket) return setmetatable({ socket = socket, pending = "" }, Channel) end

return channel
