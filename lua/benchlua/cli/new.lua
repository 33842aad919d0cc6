-- `benchlua new experiment|collector NAME`: writes a script from a file in templates/.

local core = require "benchlua.core"
local export_file = require "benchlua.app.export_file"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local screen = require "benchlua.base.screen"
local text = require "benchlua.base.text"
local values = require "benchlua.base.values"

local new = {
  summary = "Write NAME.lua: an experiment or a collector that runs as it is.",
  about = "An experiment is a script, for what does not fit on one line. A collector samples a "
    .. "figure of your own during each run, and gets a CSV file and a chart in the report. The "
    .. "comments in each file say what to change.",
  examples = {
    "benchlua new experiment solver && benchlua solver.lua --dry-run",
    "benchlua new collector queue",
    "benchlua run --collect system,threads,queue.lua './app input'",
  },
}

local TRY = {
  experiment = "benchlua %s",
  collector = "benchlua run -r 1 --collect system,threads,%s 'sleep 1'",
}

---@param command table
function new.define(command)
  command:argument("kind", "What to write."):choices { "experiment", "collector" }
  command:argument("name", "Its name, or its path."):argname "NAME"
end

---@param options table
---@return integer status
function new.run(options)
  local path = fault.within("NAME", values.text, options.name):gsub("%.lua$", "") .. ".lua"
  if files.identity(path) then fault.raise("%s exists already", path) end
  local parent, file_name = files.split(path)
  local template = fault.check(core.embedded("benchlua/cli/templates/" .. options.kind .. ".lua"))
  local source = template:gsub('"NAME"', { ['"NAME"'] = text.lua(file_name:sub(1, -5)) })
  files.make_folders(parent)
  export_file.write(path, source)
  local hint = TRY[options.kind]:format(text.shell_word(path))
  screen.print(text.line(("Wrote %s. Try: %s"):format(path, hint)) .. "\n")
  return 0
end

return new
