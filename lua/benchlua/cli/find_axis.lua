-- Finds the axes of a script's later experiments, by running it in a Lua state of its own in which
-- experiments do nothing. It ends at the script's first step that would act on the machine.

local core = require "benchlua.core"
local loader = require "benchlua.base.loader"
local thread = require "benchlua.base.thread"

local find_axis = {}

local PATIENCE = 2

local ACTS = {
  benchlua = "burn run_test sleep spawn",
  io = "input lines output popen read",
  lfs = "chdir link mkdir rmdir touch",
  os = "execute exit remove rename tmpname",
}

---@param link benchlua.Channel
---@param task {name: string, source: string, axis: string}
function find_axis.serve(link, task)
  local open, quiet = io.open, io.open("/dev/null", "w")
  local function mute() return quiet end
  local function may_have() error(link:send { may_have = true }) end
  for module, names in pairs(ACTS) do
    for name in names:gmatch "%S+" do
      require(module)[name] = may_have
    end
  end
  local function read_only(path, mode) return (mode or ""):find "[wa+]" and may_have() or open(path) end
  rawset(io, "open", read_only)
  io.stdout, io.stderr, io.write, print = quiet, quiet, mute, mute -- luacheck: ignore
  rawset(_G, "arg", { [0] = task.name })
  rawset(require "benchlua", "experiment", function(fields)
    if fields.sweep and fields.sweep[task.axis] then may_have() end
    return setmetatable({}, { __index = may_have }) -- what follows may depend on the results
  end)
  link:send { may_have = not core.pcall(1, loader.compile(task.source, task.name)) }
end

---@param name string
---@param source string
---@param axis string
---@return boolean # false only if the script surely has no such axis
function find_axis.may_have_axis(name, source, axis)
  local handle <close>, link =
    thread.start("benchlua.cli.find_axis", { name = name, source = source, axis = axis })
  local _ <close> = link.socket
  local answer = link:await(core.now() + PATIENCE)
  handle:interrupt()
  return not answer or answer.may_have
end

return find_axis
