-- The terminal: results on standard output; warnings and one live status line on standard error.

local core = require "benchlua.core"
local text = require "benchlua.base.text"

local screen = {}

screen.WIDTH = 80

---The lines of an answer. With the prompt after it, they fill a terminal of the usual size.
screen.LINES = 23

---Those of them that the next answer may take.
screen.room = screen.LINES

---An answer shows everything, however long that is.
screen.verbose = false

---Hides progress. Warnings and results are still shown.
screen.quiet = false

---Whether there is a terminal to keep a status line on.
screen.is_live = core.is_terminal(io.stderr)

---Hides results too.
screen.silent = false

---A comparison of revisions is printed as Markdown.
screen.is_markdown = false

---Colour or none, whatever the stream is.
---@type boolean?
screen.colour = nil

---Those of the present experiment, which no message shows.
---@type benchlua.Secrets?
screen.secrets = nil

local function masked(message) return screen.secrets and screen.secrets:mask(message) or message end

local latest_status, status_width = "", 0
local already_warned = {}

---Whether colour may be used on a stream.
---@param stream file*
---@return boolean
function screen.colours(stream)
  if screen.colour ~= nil then return screen.colour end
  return core.is_terminal(stream)
    and (os.getenv "NO_COLOR" or "") == ""
    and os.getenv "TERM" ~= "dumb"
end

---Breaks text at spaces to fit the screen. Later lines begin with `indent`.
---@param paragraph string
---@param indent string?
---@return string
function screen.wrap(paragraph, indent)
  indent = indent or ""
  local column = 0
  return (
    paragraph:gsub("( *)([^ ]+)", function(gap, word)
      local width = utf8.len(word) or #word
      local fits = column == 0 or column + #gap + width <= screen.WIDTH
      column = fits and column + #gap + width or #indent + width
      return (fits and gap or "\n" .. indent) .. word
    end)
  )
end

---Rewrites the status line, with no cursor codes. Only a terminal gets one.
---@param line string "" takes it away
function screen.status(line)
  latest_status = line
  if screen.quiet or (line == "" and status_width == 0) or not screen.is_live then return end
  line = text.line(masked(line))
  line = line:sub(1, (utf8.offset(line, screen.WIDTH) or 0) - 1)
  local width = utf8.len(line) or 0
  io.stderr:write("\r" .. line .. (" "):rep(status_width - width) .. (width == 0 and "\r" or ""))
  status_width = width
end

---Shows another status line for a while.
---@param line string
---@return table # whose closing brings back the one before
function screen.meanwhile(line)
  local before = latest_status
  screen.status(line)
  return setmetatable({}, { __close = function() screen.status(before) end })
end

---Writes results, which the caller has made harmless. A failure sets the exit status in the end.
---@param output string
---@return boolean # false if they were lost, or nobody reads them any more
function screen.print(output)
  if screen.silent then return true end
  screen.status ""
  local ok, problem, errno = io.stdout:write(output)
  if ok then
    ok, problem, errno = io.stdout:flush()
  end
  if not ok and errno ~= core.EPIPE then
    screen.warn("cannot write to standard output: " .. problem)
  end
  return ok ~= nil
end

---Writes to standard error, as it is but for control characters.
---@param message string
function screen.say_unmasked(message)
  screen.status ""
  io.stderr:write(text.block(message) .. "\n")
end

---The same, and without secrets.
---@param message string
function screen.say(message) screen.say_unmasked(masked(message)) end

---A line of progress that stays on the screen.
---@param message string
function screen.progress(message)
  if not screen.quiet then screen.say(text.line(masked(message))) end
end

---Says something that is worth knowing, and is no reason to doubt a result.
---@param message string
function screen.note(message)
  screen.say_unmasked(screen.wrap(text.line("note: " .. masked(message)), "  "))
end

---Says each warning once. Its later lines are a program's output, and are shown as a quotation.
---@param message string
function screen.warn(message)
  if already_warned[message] then return end
  already_warned[message] = true
  local first, quoted = masked(message):match "^([^\n]*)(.*)"
  local warning = "warning: " .. text.line(first)
  warning = screen.is_live and screen.wrap(warning, "  ") or warning
  screen.say(warning .. quoted:gsub("\n", "\n  | "))
end

return screen
