-- Where a one-liner's results go: its folder, and hyperfine's exports.

local benchmarks = require "benchlua.cli.run.benchmarks"
local export_file = require "benchlua.app.export_file"
local exports = require "benchlua.report.exports"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local interrupts = require "benchlua.base.interrupts"
local screen = require "benchlua.base.screen"
local staging = require "benchlua.app.staging"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local outlets = {}

local function export(path, content)
  if path == "-" then return screen.print(content) end
  export_file.write(path, content)
end

local function exporter(options, set)
  local paths = {}
  for kind in pairs(exports.FORMATS) do
    local path = options["export_" .. kind]
    if path and options.progress then
      local cause = "it holds the times of whole runs, and --progress stops them: read summary.json "
        .. "or summary.csv in the results folder"
      fault.about("--export-" .. kind, cause)
    end
    if path and (files.is_folder(path) or not files.is_folder((files.split(path)))) then
      local cause = "cannot write %s: it must be a file in a folder that exists"
      fault.about("--export-" .. kind, cause, path)
    end
    paths[kind] = path
  end
  return function(results, secrets)
    screen.silent = false -- an export to "-" was asked for
    if not next(paths) then return end
    local entries = exports.entries(results, benchmarks.measured(set, results), secrets)
    for _, kind in ipairs(tables.keys(paths)) do
      export(paths[kind], exports.FORMATS[kind](entries, options))
    end
  end
end

local function tell_place(root)
  if not screen.quiet then
    local gap = screen.is_live and "\n  " or " " -- a terminal would break the path in two
    screen.say_unmasked("Until it ends, the results are in" .. gap .. text.line(root))
  end
  return root
end

---Keeps the results folder out of the command's sight until the outlet is closed.
local function staged_outlet(visit)
  local outlet, staged = {}, nil
  if visit then
    visit.dir = staging.withdraw(visit.dir)
    staged = staging.destination(visit.dir) and tell_place(visit.dir)
  end
  function outlet.make_folder(name)
    staging.recover()
    staged = tell_place(staging.make(name))
    return staged
  end
  function outlet.close()
    if staged then interrupts.deferred(staging.deliver, staged) end
  end
  return outlet
end

---@param options table
---@param set benchlua.Benchmarks
---@param visit benchlua.Visit? its folder may be moved
---@return benchlua.Outlet
function outlets.new(options, set, visit)
  return tables.merge(
    { export = exporter(options, set) },
    options.out and {} or staged_outlet(visit)
  )
end

return outlets
