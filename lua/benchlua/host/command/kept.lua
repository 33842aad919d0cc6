-- Limits what a results folder keeps of a command's output. A large one keeps its start and its
-- end.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"

local kept = {}

---A file keeps USUAL bytes. Once a folder's large files add up to FOLDER_CAP, each further one
---keeps SMALL.
local USUAL, SMALL, FOLDER_CAP = 4 << 20, 16 << 10, 64 << 20

---While a command runs, a file that nothing will read stays whole up to this size. Freeing disk
---space slows the writer down, so ordinary runs are spared that.
local UNDISTURBED = 256 << 20

---The share of the disk's free space that one of a command's two streams may take.
local DISK_SHARE = 0.4

---Between two looks at a file, the fastest writer (in bytes a second) must fill no more than
---SPARE_SHARE of the free space.
local FASTEST_WRITER, SPARE_SHARE = 4e9, 0.1
local SHORTEST_GAP, LONGEST_GAP = 0.002, 1

---A cut moves this far, at most, to fall between two lines.
local LINE_REACH = 1 << 10

local CHUNK = 1 << 20

---@class benchlua.Trim for a launch: the supervisor frees the middle of a file that outgrows `room`
---@field keep integer bytes at each end
---@field room integer
---@field gap number seconds between two looks
---@field stdout boolean? whether to trim that stream
---@field stderr boolean?

---@param plan benchlua.Plan
---@param path string
---@return file*?, string?
function kept.open(plan, path) return core.open(path, "a", plan.file_mode) end

---@param plan benchlua.Plan
---@param path string of a file, or its folder
---@param is_read boolean? all of it will be read, so it may take what the disk can spare
---@return benchlua.Trim? # for `stdout` alone; nil if all is to be kept
function kept.trim(plan, path, is_read)
  if plan.keep_output == math.huge then return nil end
  local cap, free = plan.keep_output or USUAL, core.free_space(path) or math.maxinteger
  local room = math.min(DISK_SHARE * free, is_read and math.huge or UNDISTURBED)
  local gap = math.min(LONGEST_GAP, math.max(SHORTEST_GAP, SPARE_SHARE * free / FASTEST_WRITER))
  return { keep = cap // 2, room = math.floor(math.max(room, cap)), gap = gap, stdout = true }
end

---Takes a file's bytes from what the folder may keep.
local function allowance(plan, size)
  local ledger = plan.ledger
  if plan.keep_output or not ledger or size <= SMALL then return plan.keep_output or USUAL end
  return ledger:update(function()
    local used = tonumber(ledger.entries.output) or 0
    if used >= FOLDER_CAP then return SMALL end
    ledger:put("output", tostring(used + math.min(size, USUAL)))
    return USUAL
  end)
end

local function read_at(file, offset, size)
  file:seek("set", offset)
  return file:read(size) or ""
end

---Copies the rest of a file from `from`. Both may be one file, if `to` is not behind `from`.
---@param source file*
---@param from integer
---@param target file*
---@param to integer
---@return integer # where the copy ends
function kept.copy(source, from, target, to)
  repeat
    local chunk = read_at(source, from, CHUNK)
    target:seek("set", to)
    fault.check(target:write(chunk))
    fault.check(target:flush())
    from, to = from + #chunk, to + #chunk
  until #chunk < CHUNK
  return to
end

local NOTICE = "[benchlua left out %d bytes here]\n"

---Returns where the kept start ends, and where the kept end begins. The notice counts as part of
---the start.
local function cuts(file, size, cap)
  local head, tail = math.max(0, cap // 2 - #NOTICE:format(size) - 1), size - cap // 2
  local before = read_at(file, math.max(0, head - LINE_REACH), math.min(head, LINE_REACH))
  local rest, after = before:match "\n([^\n]*)$", read_at(file, tail, LINE_REACH):find "\n."
  return head - #(rest or ""), tail + (after or 0), rest ~= nil
end

---Drops the middle of a file that is over the cap. One that a hook has moved or linked stays.
---@param plan benchlua.Plan
---@param path string
---@return integer dropped bytes
function kept.shorten(plan, path)
  local size = select(2, files.identity(path)) or 0
  local cap = allowance(plan, size)
  local file <close> = size > cap and core.open(path, "r+") or nil
  if not file then return 0 end
  local head, tail, is_between_lines = cuts(file, size, cap)
  fault.within("cannot shorten " .. path, function()
    file:seek("set", head)
    fault.check(file:write(is_between_lines and "" or "\n", NOTICE:format(tail - head)))
    fault.check(core.truncate(file, kept.copy(file, tail, file, fault.check(file:seek()))))
  end)
  return tail - head
end

return kept
