-- Reads files of /proc again and again. Opening costs more than reading, so some stay open, but not
-- all: there may be thousands.

local core = require "benchlua.core"
local files = require "benchlua.base.files"
local procfs = require "benchlua.host.proc.procfs"

local kept_files = {}

---All collectors share the limit on open files, so RESERVED descriptors are left to the others.
local MOST_KEPT, RESERVED = 32, 128

---@return fun(path: string): string read gives an empty text for a task that is gone
---@return fun() close_unused those that were not read since it was last called
function kept_files.new()
  local limit = core.scan(files.read "/proc/self/limits" or "", "Max open files") or 0
  local kept, room, polled = {}, math.min(MOST_KEPT, (limit - RESERVED) // 4), {}

  local function read(path)
    local file = kept[path] or procfs.open(path)
    if not file then return "" end
    local text = core.reread(file) or ""
    if not kept[path] and room > 0 then
      kept[path], room = file, room - 1
    end
    if kept[path] then
      polled[path] = text ~= ""
    else
      file:close()
    end
    return text
  end

  local function close_unused()
    for path, file in pairs(kept) do
      if not polled[path] then
        file:close()
        kept[path], room = nil, room + 1
      end
      polled[path] = nil
    end
  end

  return read, close_unused
end

return kept_files
