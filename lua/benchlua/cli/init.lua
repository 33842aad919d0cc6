-- The entry point: from the command line's words to an exit status.

local loader = require "benchlua.base.loader"
loader.set_search_paths()
loader.keep_decimal_points()

-- Stored runs pile up and never change. A generational collector does not scan them again and
-- again.
collectgarbage "generational"

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local interrupts = require "benchlua.base.interrupts"
local screen = require "benchlua.base.screen"
local version = require "benchlua.base.version"

local function version_line() return "benchlua " .. version .. "\n" end

---Replaces os.exit, which scripts and `--help` call. core.exit also stops whatever was started, and
---checks that standard output was written.
local function exit(code) core.exit((code == nil or code == true) and 0 or code or 1) end

---Flags that stand alone, and what each prints.
local PRINTERS = {
  ["--version"] = version_line,
  ["-V"] = version_line,
  ["--print-manual"] = function() return require("benchlua.cli.manual").page() end,
  ["--print-completion"] = function() return require("benchlua.cli.manual").completion() end,
}

local function run(command, options)
  screen.verbose = options.verbose == true
  if command.has_nothing_to_stop then return interrupts.exposed(command.run, options) end
  local status = command.run(options)
  if command.ends_at_ctrl_c and interrupts.signal() == core.SIGINT and status == 0 then exit(0) end
  return status
end

local function dispatch(words)
  local commands = require "benchlua.cli.commands"
  if not words[1] then
    screen.say(commands.parser(nil, true):get_help())
    return 2
  end
  local printer = PRINTERS[words[1]]
  if not printer then
    local command, options = commands.parse(words)
    if not options.version then return run(command, options) end
  end
  screen.print((printer or version_line)())
  return 0
end

---@param words string[]
---@return integer status
return function(words)
  rawset(os, "exit", exit)
  local ok, result = pcall(dispatch, words)
  local signal = interrupts.signal()
  if not ok and result ~= interrupts.BROKEN_OFF then
    screen.say("benchlua: " .. tostring(result))
  end
  screen.status ""
  return signal and 128 + signal or ok and result or fault.exit_status(result)
end
