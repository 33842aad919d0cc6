-- `benchlua predict SOURCE AXIS=N`: the result at counts that were not measured.

local axes = require "benchlua.plan.axes"
local core = require "benchlua.core"
local export_file = require "benchlua.app.export_file"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local json = require "benchlua.base.json"
local predict = require "benchlua.app.predict"
local publish = require "benchlua.app.publish"
local screen = require "benchlua.base.screen"
local script = require "benchlua.cli.script"
local tables = require "benchlua.base.tables"
local terminal = require "benchlua.report.terminal.prediction"

local command = {
  summary = "Estimate the result at counts that were not measured.",
  about = "It needs 3 measured counts, and reaches up to 8 times the largest. To measure a long "
    .. "job without finishing it, use `benchlua run --progress`.",
  has_nothing_to_stop = true,
  examples = {
    "benchlua predict results/latest threads=32,64",
    "benchlua predict trial ranks=128 threads=2",
    "# From past jobs: a header such as nodes,elapsed and lines such as 4,9:55:00",
    "benchlua predict jobs.csv nodes=16 --export-json plan.json",
  },
}

---@param parser table
function command.define(parser)
  parser
    :argument("source", "A results folder, or a CSV file of counts and seconds.")
    :argname "SOURCE"
  parser
    :argument("counts", "The counts to predict. Any other axis selects what was measured.")
    :argname("AXIS=N[,N...]")
    :args "+"
  parser:option("--export-json", "Write the predictions as JSON; - is the screen."):argname "FILE"
end

local function asking_of(words)
  local asking = {}
  for name, list in pairs(script.parse_overrides(words)) do
    asking[name] = tables.map(list, function(word) return axes.value_of(word, name) end)
  end
  return asking
end

local function check_export(path, source)
  local target = core.realpath(path)
  if target and files.identity(target) == files.identity(core.realpath(source) or source) then
    fault.about("--export-json", "%s is the source, which would be lost", path)
  end
end

---@param options table
---@return integer status
function command.run(options)
  local path = options.export_json
  if path then check_export(path, options.source) end
  local found, by_line = predict.from(options.source, asking_of(options.counts))
  local exported = json.encode(found, true) .. "\n"
  local style = tables.merge(publish.style(), { again = options.words })
  style.folder = files.is_folder(options.source) and options.source or nil
  screen.print(path == "-" and exported or terminal.render(found, by_line, style))
  if path and path ~= "-" then export_file.write(path, exported) end
  return 0
end

return command
