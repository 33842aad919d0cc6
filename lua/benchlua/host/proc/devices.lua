-- The counters of disks and network interfaces. Those that were never used are left out.

local scan = require("benchlua.core").scan

local devices = {}

local SECTOR = 512

---@param text string /proc/diskstats, with 14 columns or more
---@param wanted table<string, any> true for the names to read
---@return table<string, table<string, integer>> # the times are milliseconds, and wrap at 32 bits
function devices.disks(text, wanted)
  local disks = {}
  local line = 1 ---@type integer?
  while line do
    local name, from = text:match("^%s*%d+ +%d+ (%S+)()", line)
    line = from and text:find("\n", from, true)
    if name and wanted[name] then
      local reads, _, read, read_time, writes, _, written, write_time, _, busy, queue =
        scan(text, nil, from)
      if queue and reads + writes > 0 then
        disks[name] = {
          reads = reads,
          writes = writes,
          read = read * SECTOR,
          written = written * SECTOR,
          read_time = read_time,
          write_time = write_time,
          busy_time = busy,
          queue_time = queue,
        }
      end
    end
  end
  return disks
end

---Whether a block device is a disk itself, and does not repeat another's traffic.
---@param place string? where /sys/block/NAME leads; a partition has no such link
---@return boolean
function devices.is_disk(place)
  return place ~= nil
    and not place:find("/virtual/block/", 1, true) -- mapped devices, RAID, loops, RAM disks
    and not place:find("/virtual/nvme-subsystem/", 1, true) -- the sum of an NVMe disk's paths
end

local function word_before(text, position)
  local first = position
  while first > 1 and text:byte(first - 1) > 32 do
    first = first - 1
  end
  return text:sub(first, position - 1)
end

---@param text string /proc/net/dev
---@return table<string, table<string, integer>>
function devices.interfaces(text)
  local interfaces = {}
  local colon = text:find(":", 1, true)
  while colon do
    local received, packets_in, errors_in, drops_in, _, _, _, _, sent, packets_out, errors, drops =
      scan(text, nil, colon)
    if drops and packets_in + packets_out > 0 then
      interfaces[word_before(text, colon)] = {
        received = received,
        sent = sent,
        packets_in = packets_in,
        packets_out = packets_out,
        drops = drops_in + drops,
        errors = errors_in + errors,
      }
    end
    colon = text:find(":", colon + 1, true)
  end
  return interfaces
end

return devices
