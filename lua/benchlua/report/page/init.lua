-- report.html: everything about an experiment, as one page that needs no other file.

local answer = require "benchlua.report.page.answer"
local change = require "benchlua.report.page.change"
local choice = require "benchlua.report.page.choice"
local core = require "benchlua.core"
local demand = require "benchlua.report.page.demand"
local distribution = require "benchlua.report.page.distribution"
local glossary = require "benchlua.report.page.glossary"
local html = require "benchlua.report.page.html"
local limits = require "benchlua.report.page.limits"
local measurements = require "benchlua.report.page.measurements"
local overview = require "benchlua.report.page.overview"
local prediction = require "benchlua.report.page.prediction"
local rate = require "benchlua.report.page.rate"
local scaling = require "benchlua.report.page.scaling"
local setup = require "benchlua.report.page.setup"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local timeline = require "benchlua.report.page.timeline"
local tuning = require "benchlua.report.page.tuning"
local views = require "benchlua.report.page.view"
local why = require "benchlua.report.page.why"

local page = {}

local PAGE = [[
<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>$ · benchlua</title>
<style>
$</style>
</head>
<body>
$
<main>$</main>
<footer>Made by benchlua from $</footer>
<script>
$</script>
</body>
</html>
]]

local RAW_FILES = { "experiment.json", "runs.jsonl", "summary.json", "summary.csv" }

local function asset(name)
  return html.trusted(assert(core.embedded("benchlua/report/page/assets/" .. name)))
end

local function header(view, name)
  local experiment = view.results.experiment
  local day, minute = tostring(experiment.started):match "^(.-)T(%d+:%d+)"
  local command = experiment.plan.command
  return html.fill(
    "<header><h1>$</h1><p>$</p>$</header>",
    name,
    html.join({
      day and ("%s %s UTC"):format(day, minute) or false,
      experiment.machine.host or false,
      text.count(#experiment.machine.cpus, "CPU"),
      text.count(#view.results.runs, "run"),
    }, " · "),
    command and html.fill("<code>$</code>", html.lines(html.shorten(text.command(command), 400)))
  )
end

---@param summary benchlua.Summary
---@param results benchlua.Results
---@return string
function page.render(summary, results)
  local view = (summary.tune and tuning.view or views.new)(summary, results)
  local name, axis = html.shorten(summary.name, 200), scaling.axis(view)
  local choices = choice.render(view)
  local tuned, compared, grown = tuning.render(view), change.render(view)
  local has_maps = choices and (summary.counts[2] or summary.choose)
  local has_curves = not (tuned or has_maps or summary.change)
  local charts = has_curves and (axis and scaling.render(view, axis) or distribution.render(view))
  local heat_map = charts and not summary.overall and overview.render(view) -- or it is at the top
  local accounts, explanations, pointers = why.render(view)
  return html.fill(
    PAGE,
    name,
    {
      asset "page.css",
      (accounts or compared) and asset "why.css",
      asset "choice.css",
      (tuned or compared) and asset "tuning.css",
    },
    header(view, name),
    {
      answer.render(view, accounts, grown and { grown } or pointers),
      tuned,
      compared,
      html.section("Within the limit", limits.render(view)),
      html.section("The choice", choices),
      explanations,
      html.section(axis and "Scaling" or "Distribution", charts and { charts, heat_map }),
      html.section("The rate over time", rate.render(view)),
      html.section("Beyond the measured counts", prediction.render(view)),
      html.section("What it asked of the machine", demand.render(view)),
      html.section("Measurements", measurements.render(view)),
      html.section("Inside one run", timeline.render(view)),
      html.section("The words on this page", glossary.render(view)),
      html.section("Setup", setup.render(view)),
    },
    html.join(tables.map(RAW_FILES, function(file) return html.file(file) end), ", "),
    {
      asset "page.js",
      asset "series.js",
      asset "tooltips.js",
      (accounts or summary.change) and asset "flame.js" or false,
    }
  ).source
end

return page
