-- Signs of trouble in what a run with a good exit status wrote to standard error. A pipeline or a
-- wrapper script has the status of its last command, whatever became of the others.

local tables = require "benchlua.base.tables"

local complaints = {}

---So many last lines are read, since a long stack trace may follow the message.
complaints.LINES = 60

---How shells report a child that a fault ended. They do not report SIGPIPE, as in `yes | head`.
-- stylua: ignore
local CRASHES = {
  "Segmentation fault", "Bus error", "Illegal instruction", "Floating point exception", "Aborted",
  "Bad system call", "Trace/breakpoint trap", "File size limit exceeded", "CPU time limit exceeded",
}

---Healthy programs print these too, so they prove nothing alone.
-- stylua: ignore
local HINTS = {
  "killed", "not found", "no such file", "permission denied", "out of memory", "traceback",
  "exception", "panic", "panicked", "fatal", "invalid", "unknown", "unrecognized", "unsupported",
  "cannot", "failed", "usage", "error",
}

local IS_CRASH = tables.set(CRASHES)

---dash prints these words alone. bash puts them between the process's id and its command.
local function reports(line, crash)
  return line == crash
    or line == crash .. " (core dumped)"
    or line:find("^%S+: .-%d " .. crash .. "%f[ ]")
end

---@param lines string[] the end of standard error
---@return string? # words from the lists above, so never any of the user's own text
function complaints.find(lines)
  local whole = table.concat(lines, "\n"):lower()
  return tables.find(CRASHES, function(crash)
    return tables.find(lines, function(line) return reports(line, crash) end)
  end) or tables.find(HINTS, function(hint) return whole:find("%f[%w]" .. hint .. "%f[%W]") end)
end

---@param complaint string?
---@return boolean
function complaints.is_crash(complaint) return IS_CRASH[complaint] == true end

return complaints
