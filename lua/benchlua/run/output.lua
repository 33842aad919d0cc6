-- Where a workload's output goes. By default it goes to files, so that benchlua can sleep during a
-- run.

local check = require "benchlua.run.check"
local complaints = require "benchlua.model.complaints"
local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local kept = require "benchlua.host.command.kept"
local process = require "benchlua.host.command.process"
local screen = require "benchlua.base.screen"
local spool = require "benchlua.run.spool"
local tables = require "benchlua.base.tables"

local output = {}

local STREAMS = { "stdout", "stderr" }

local CAPPED = "only the start and the end of a large output are kept, and writing it is part of "
  .. "the run's time: `--keep-output all` keeps all, and `--output null` discards it "
  .. '(in a script, `keep_output = "all"` and `output = "null"`)'

local NO_ROOM = "the output outgrew the disk's free space, so its middle was dropped before metrics "
  .. "or `conclude` could read it: print less, or name a larger disk with --out or TMPDIR"

---This key is put in the ledger once a run has printed too much for a terminal.
local NO_TERMINAL = "no-terminal"

---A read of FULL_TERMINAL bytes means that the program was blocked on its terminal. `pump` then
---waits REFILL seconds for more, until it has moved MOST_PUMPED bytes.
local FULL_TERMINAL, REFILL, MOST_PUMPED = 4000, 0.005, 1 << 20

---@class benchlua.Output
---@field stdout file*? nil stands for /dev/null
---@field stderr file*
---@field trim benchlua.Trim?
---@field paths {stdout: string, stderr: string} where the two are now
---@field sources string[] the files in which the output can be read during the run
---@field terminal file*? the reading end of standard output; it fills up unless `pump` is called
---@field problem string? why the user's file cannot be written
---@field package plan benchlua.Plan
---@field package trial benchlua.Attempt
---@field package spool string? the folder that holds them, if not the run's
---@field package kept {stdout: file*, stderr: file*} at `paths`
---@field package diverted boolean
---@field package is_read boolean? metrics, `progress`, `check` or `conclude` will read the output
---@field package opened (file*|benchlua.Process)[] to close at the end, the last one first
---@field package followed table<file*, file*> a reader, and where to show what it reads
local Output = {}
Output.__index = Output

---Copies what is new to benchlua's own streams, if that was asked for.
function Output:show()
  for reader, stream in pairs(self.followed) do
    local shown, size = reader:seek(), reader:seek "end"
    local is_trimmed = self.trim and size > self.trim.room
    reader:seek("set", is_trimmed and math.max(shown, size - self.trim.keep) or shown)
    for chunk in reader:lines(1 << 16) do
      screen.status ""
      stream:write(chunk)
    end
    stream:flush()
  end
end

---Moves what has come through the terminal, if there is one, to the file of standard output.
---@return integer bytes
function Output:pump()
  local moved, deadline = 0, 0
  while self.terminal and moved < MOST_PUMPED do
    local chunk = core.receive(self.terminal, deadline)
    if not chunk then break end
    self.kept.stdout:write(chunk)
    moved, deadline = moved + #chunk, #chunk >= FULL_TERMINAL and core.now() + REFILL or 0
  end
  if moved > 0 then self.kept.stdout:flush() end
  return moved
end

---Notes what a run that has ended printed.
---@param run benchlua.Run
---@return boolean # whether all of it is there
function Output:examine(run)
  local printed, said = self.kept.stdout:seek "end", self.kept.stderr:seek "end"
  run.printed = not self.diverted and printed or nil
  run.complaint = run.status == "ok"
      and not (run.progress and run.progress.stopped) -- Python prints a traceback when stopped
      and said > 0
      and complaints.find(files.tail(self.paths.stderr, complaints.LINES))
    or nil
  local is_whole = not self.trim or math.max(printed, said) <= self.trim.room
  if self.is_read and not is_whole then table.insert(run.warnings, NO_ROOM) end
  return is_whole
end

---@private
function Output:deliver(name)
  if self.paths[name] == self.trial[name] then return end
  spool.deliver(self.plan, self.paths[name], self.trial[name])
  self.paths[name] = self.trial[name]
end

---Closes the streams. `conclude` may move an output file, so spooled output is copied back first,
---unless it is too large for the disk.
---@param run benchlua.Run
function Output:release(run)
  if self.diverted and run.exit_code == 0 then core.truncate(self.kept.stderr, 0) end
  self:show()
  for _, name in ipairs(self.spool and self.plan.conclude and STREAMS or {}) do
    local room = kept.trim(self.plan, self.trial.dir).room
    if self.kept[name]:seek "end" <= room then self:deliver(name) end
  end
  self.followed = {}
  while self.opened[1] do
    local _ <close> = table.remove(self.opened)
  end
end

---Caps the output, once nothing needs it any more. It stays whole if a metric is ambiguous, because
---`--pick` will read it again.
---@param run benchlua.Run
function Output:settle(run)
  local dropped = 0
  for _, name in ipairs(STREAMS) do
    dropped = dropped + (run.ambiguous and 0 or kept.shorten(self.plan, self.paths[name]))
    self:deliver(name)
  end
  run.output_dropped = dropped > 0 and dropped or nil
  if dropped > 0 then table.insert(run.warnings, CAPPED) end
end

function Output:__close()
  if self.spool then files.remove_tree(self.spool) end
end

local function close_later(self, thing, problem)
  table.insert(self.opened, fault.check(thing, problem))
  return thing
end

---@type table<string, fun(self: table, where: string)>
local DIVERSIONS = {
  null = function(self) self.stdout = nil end,
  pipe = function(self)
    local reading <close>, writing = core.pipe()
    fault.check(reading, writing)
    local reader =
      close_later(self, process.start { command = { "cat" }, stdin = reading, announce = true })
    self.stdout, self.problem =
      close_later(self, writing), reader.report.error and reader:outcome().error
  end,
  inherit = function(self)
    screen.status ""
    self.stdout, self.stderr = io.stdout, io.stderr
  end,
}

local function divert_to_file(self, path)
  local file, problem = io.open(path, "wb")
  self.stdout, self.problem =
    file and close_later(self, file), problem and "cannot write " .. problem
  self.sources[1] = core.realpath(path) or path
end

---`progress` needs each line at once, and most programs buffer their output unless it is a
---terminal.
local function through_terminal(self)
  local plan = self.plan
  if not plan.progress or plan.progress.file or plan.ledger.entries[NO_TERMINAL] then return end
  local reading, writing = core.terminal()
  if not reading then return end
  self.terminal, self.stdout = close_later(self, reading), close_later(self, writing)
end

---Makes later runs print to a file.
---@param plan benchlua.Plan
function output.give_up_terminal(plan)
  plan.ledger:update(function() plan.ledger:put(NO_TERMINAL, "true") end)
end

local function open_kept(self, name)
  self.kept[name] = close_later(self, kept.open(self.plan, self.paths[name]))
  self[name] = self.kept[name]
end

local function move_to_spool(self, name)
  self.kept[name]:close()
  self.paths[name] = self.spool .. "/" .. name
  open_kept(self, name)
  spool.link(self.paths[name], self.trial[name])
end

---@param where string? "null", "pipe", "inherit" or a path; by default the trial's files
function Output:open(where)
  local plan = self.plan
  local is_needed = self.is_read or plan.show_output
  for _, name in ipairs(STREAMS) do
    open_kept(self, name)
  end
  local is_capped = plan.keep_output ~= math.huge and where ~= "inherit"
  self.spool = is_capped and spool.make(self.trial.dir, self.stdout, is_needed) or nil
  for _, name in ipairs(STREAMS) do
    if self.spool then move_to_spool(self, name) end
    if plan.show_output then
      self.followed[close_later(self, core.open(self.paths[name], "r"))] = io[name]
    end
  end
  local trim = is_capped and kept.trim(plan, self.paths.stdout, is_needed)
  self.trim = trim and tables.merge(trim, { stdout = not where, stderr = true }) or nil
  self.diverted, self.sources = where ~= nil, { self.paths.stdout, self.paths.stderr }
  if not where then return through_terminal(self) end
  (DIVERSIONS[where] or divert_to_file)(self, where)
end

---The steps are `open`, the run, `examine`, `release`, `conclude` and `settle`.
---@param plan benchlua.Plan
---@param trial benchlua.Attempt
---@return benchlua.Output
function output.new(plan, trial)
  local self = { plan = plan, trial = trial, kept = {}, opened = {}, followed = {} }
  self.paths = { stdout = trial.stdout, stderr = trial.stderr }
  self.is_read = plan.conclude ~= nil
    or check.reads_output(plan, trial)
    or plan.progress and not plan.progress.file
    or trial.purpose ~= "warm-up" and next(plan.metrics) ~= nil
  return setmetatable(self, Output)
end

return output
