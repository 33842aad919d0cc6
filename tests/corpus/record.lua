-- `make corpus`: records cases again, once each, whatever verdict they get.
--   CASES  Lua patterns, with commas, that pick them by GROUP/CASE. A plain "-" is "%-".
--   KEEP   A folder in which the whole results stay, as GROUP/CASE.
package.path = "./?.lua;" .. package.path

local files = require "benchlua.base.files"
local recordings = require "tests.corpus.recordings"
local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local trials = require "tests.corpus.trials"

local CASES, KEEP = os.getenv "CASES" or "", os.getenv "KEEP"
local MACHINE = os.getenv "RECORDING_ON"

local missed = 0

local function record(recording)
  local parent, packed = KEEP and files.absolute(KEEP), false
  local _, lacking = trials.run(
    recording.group,
    recording.case,
    { recording.name },
    parent,
    function(folder)
      if folder then recordings.pack(recording, folder) end
      packed = folder
    end
  )
  print(
    packed and recording.name
      or ("left out: %s (%s)"):format(recording.name, lacking or "it failed")
  )
  missed = missed + (packed and 0 or 1)
  return packed
end

-- The guest's disk is thrown away, so its archives come out with what it prints.
local function send(recording)
  local hex = files
    .read(recording.archive)
    :gsub(".", function(byte) return ("%02x"):format(byte:byte()) end)
  print(("archive %s %s"):format(recording.name, hex))
end

local function record_in_guest()
  local boot =
    "tests/guest/boot.sh %s env RECORDING_ON=guest CASES=%s build/benchlua tests/corpus/record.lua"
  local guest = assert(
    io.popen(boot:format(text.shell_word((files.split(sandbox.benchlua))), text.shell_word(CASES)))
  )
  files.make_folders(recordings.FOLDER .. "/guest")
  for line in guest:lines() do
    local name, hex = line:match "^archive (guest/[%w-]+) (%x+)$"
    if name then
      local bytes = hex:gsub("..", function(pair) return string.char(tonumber(pair, 16)) end)
      files.replace(("%s/%s.tar.xz"):format(recordings.FOLDER, name), bytes)
    else
      print(line)
    end
  end
  missed = missed + (guest:close() and 0 or 1)
end

local function on(machine)
  return tables.filter(recordings.list(CASES), function(it) return it.group.machine == machine end)
end

io.stdout:setvbuf "line"
assert(on(nil)[1] or on("guest")[1], "CASES picks no case that can be recorded")
for _, recording in ipairs(on(MACHINE)) do
  if record(recording) and MACHINE then send(recording) end
end
if not MACHINE and on("guest")[1] then record_in_guest() end
os.exit(missed == 0)
