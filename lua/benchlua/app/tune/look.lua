-- The first look of `benchlua tune`: what its runs with no setting changed show, and what to tune.

local core = require "benchlua.core"
local curves = require "benchlua.measure.curves"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local first_look = require "benchlua.report.terminal.first_look"
local folder = require "benchlua.store.folder"
local knobs = require "benchlua.diagnose.knobs"
local layout = require "benchlua.report.layout"
local machine = require "benchlua.host.proc.machine"
local offer = require "benchlua.app.tune.offer"
local publish = require "benchlua.app.publish"
local scaling = require "benchlua.measure.scaling"
local screen = require "benchlua.base.screen"
local shared = require "benchlua.store.shared"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"
local variables = require "benchlua.base.variables"
local why = require "benchlua.report.why"
local witness = require "benchlua.app.tune.witness"

local look = {}

---Where these runs stay, inside the tuning's folder.
local KEPT = "untuned"

---@class benchlua.Look
---@field why benchlua.Why?
---@field seconds number of one run
---@field offers benchlua.Offer[]
---@field left string[] a sentence for each knob that is left alone

local function surroundings(runs, own)
  local libraries = files.read "/etc/ld.so.cache" or ""
  local huge_pages = files.read "/sys/kernel/mm/transparent_hugepage/enabled" or ""
  return {
    options = witness.seen(runs, "options"),
    overridden = tables.set(witness.seen(runs, "overridden")),
    variables = tables.merge(variables.all(), own),
    free = machine.free_memory(),
    installed = function(library) return libraries:find("/" .. library .. "\0", 1, true) ~= nil end,
    huge_pages = huge_pages:match "%[(%a+)%]",
  }
end

local function repeats_output(plan, runs)
  local function is_blind(run)
    return run.unchecked or not plan.same_output.file and run.printed == 0
  end
  return runs[2] ~= nil and not tables.find(runs, is_blind)
end

---@param results benchlua.Results with a run that went well
---@param own table<string, string> the variables that the command was given
---@param has_check boolean the user's own
---@return benchlua.Look
function look.of(results, own, has_check)
  results = shared.of(results)
  local curve = curves.of(results)[1]
  local measurement = curve.measurements[1]
  local explained, diagnosis = why.of(curve, scaling.choose(curve, results), results)
  local runs = measurement.ok_runs
  local program = knobs.program(
    diagnosis or why.judge(curve, results)[measurement],
    witness.seen(runs, "libraries")
  )
  local is_checked = has_check or repeats_output(results.experiment.plan, runs)
  local offers, left = offer.of(tables.merge(program, surroundings(runs, own)), is_checked)
  return { why = explained, seconds = stats.median_of(runs, "wall"), offers = offers, left = left }
end

---@param seen benchlua.Look
---@param results benchlua.Results
---@param seconds number that the tuning may take
function look.tell(seen, results, seconds)
  local style, names =
    publish.style(results), tables.map(seen.offers, function(it) return it.knob.name end)
  local home = results.experiment.script.cwd
  if not names[1] then
    screen.print(first_look.alone(seen.why, seen.left, home, style) .. publish.report_line(results))
    return
  end
  local told = first_look.before_tuning(seen.why, seen.left, names, seconds, home, style)
  screen.print(told)
  screen.room = screen.room - layout.height(told)
end

---The tuning takes over the folder of the first runs, so that there is one folder to resume.
---@param results benchlua.Results
---@return benchlua.Outlet
function look.outlet(results)
  local root = results.dir
  local function make_folder()
    local _ <close> = folder.lock(root)
    local names = tables.filter(files.list(root), function(name) return name ~= ".lock" end)
    fault.check(core.mkdir(root .. "/" .. KEPT))
    for _, name in ipairs(names) do
      fault.check(core.rename(root .. "/" .. name, ("%s/%s/%s"):format(root, KEPT, name)))
    end
    return root
  end
  return { make_folder = make_folder, kept = KEPT }
end

return look
