-- Sends messages over a launcher's standard streams. Those carry lines, and mix the lines of all
-- agents.

local core = require "benchlua.core"
local transfer = require "benchlua.base.transfer"

local wire = {}

---A cluster's launcher keeps a line whole only up to about a kilobyte.
local BYTES_PER_LINE = 384

local HEX, BYTE = {}, {}
for code = 0, 255 do
  HEX[string.char(code)], BYTE[("%02x"):format(code)] = ("%02x"):format(code), string.char(code)
end

---@param stream file*
---@param sender string
---@param message table
function wire.send(stream, sender, message)
  local bytes = transfer.pack_data(message)
  for from = 1, #bytes, BYTES_PER_LINE do
    local more = from + BYTES_PER_LINE <= #bytes and "+" or "."
    local hex = bytes:sub(from, from + BYTES_PER_LINE - 1):gsub(".", HEX)
    stream:write(("\nbenchlua %s %s%s\n"):format(sender, more, hex))
    stream:flush()
  end
end

---Lines that are no messages, such as a collector's prints, are passed over.
---@param stream file*
---@return fun(deadline: number?): table|false|nil, string? # as Channel:receive, with the sender
function wire.receiver(stream)
  local pending, parts = "", {}
  return function(deadline)
    while true do
      local line, rest = pending:match "^([^\n]*)\n(.*)"
      if line then
        pending = rest
        local sender, more, hex = line:match "^benchlua (%S+) ([+.])(%x+)$"
        if sender then
          parts[sender] = parts[sender] or {}
          table.insert(parts[sender], (hex:gsub("..", BYTE)))
        end
        if more == "." then
          local bytes = table.concat(parts[sender])
          parts[sender] = nil
          return transfer.unpack(bytes), sender
        end
      else
        local arrived = core.receive(stream, deadline)
        if not arrived then
          return arrived --[[@as false?]]
        end
        pending = pending .. arrived
      end
    end
  end
end

return wire
