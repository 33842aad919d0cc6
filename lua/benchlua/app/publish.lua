-- From a results folder to its summaries, its page and the screen.

local answer = require "benchlua.app.answer"
local core = require "benchlua.core"
local excerpts = require "benchlua.app.excerpts"
local files = require "benchlua.base.files"
local folder = require "benchlua.store.folder"
local layout = require "benchlua.report.layout"
local page = require "benchlua.report.page"
local screen = require "benchlua.base.screen"
local shared = require "benchlua.store.shared"
local staging = require "benchlua.app.staging"
local summary_csv = require "benchlua.report.summary_csv"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local publish = {}

---A folder's path as short as it can be said from here, once the experiment has ended.
---@param root string
---@return string
function publish.shown(root)
  root = staging.destination(root) or root
  return files.from(root, core.realpath "." or "")
end

---@alias benchlua.PublishOptions {seen_live: boolean?, again: string[]?, has_run: boolean?}

---@param results benchlua.Results
---@return string
function publish.report_line(results)
  return ("Report: %s/report.html\n"):format(text.line(publish.shown(results.dir)))
end

---"trial-after" for "trial", or else the first of "trial-after2" and so on that is not taken.
local function beside(shown)
  local stem, number = shown:gsub("%-after%d*$", "") .. "-after", 1
  local name = stem
  while files.identity(name) do
    number = number + 1
    name = stem .. number
  end
  return name
end

---How an answer is to be shown here and now.
---@param results benchlua.Results? if it is about one folder, whose report's path follows it
---@return benchlua.Style
function publish.style(results)
  local style =
    { colour = screen.colours(io.stdout), verbose = screen.verbose, lines = screen.room }
  if not results then return style end
  style.folder, style.here = publish.shown(results.dir), core.realpath "."
  style.fresh, style.is_markdown = beside(style.folder), screen.is_markdown
  style.lines = style.lines - layout.height(publish.report_line(results))
  return style
end

local function show(results, options)
  local summary, render = answer(results)
  local output, warnings = render(tables.merge(options, publish.style(results)))
  for _, warning in ipairs(warnings) do
    screen.warn(warning)
  end
  screen.print(output)
  return summary
end

---@param results benchlua.Results
---@param options benchlua.PublishOptions seen live: the runs' own warnings
---@return benchlua.Summary
function publish.show(results, options) return show(shared.of(results), options) end

---The screen comes first, so that a full disk still leaves the user an answer.
---@param results benchlua.Results
---@param options benchlua.PublishOptions has run: the program's source may be at hand
---@return benchlua.Summary
function publish.all(results, options)
  results = shared.of(results)
  local summary = show(results, options)
  folder.write_json(results.dir, "summary.json", summary)
  files.replace(results.dir .. "/summary.csv", summary_csv.render(summary, results))
  if options.has_run then excerpts.keep(summary, results) end
  files.replace(results.dir .. "/report.html", page.render(summary, results))
  local line = publish.report_line(results)
  if screen.is_markdown then
    screen.say_unmasked(line:sub(1, -2))
  else
    screen.print(line)
  end
  return summary
end

return publish
