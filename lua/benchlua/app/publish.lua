-- From a results folder to its summaries, its page and the screen.

local answer = require "benchlua.app.answer"
local core = require "benchlua.core"
local excerpts = require "benchlua.app.excerpts"
local files = require "benchlua.base.files"
local folder = require "benchlua.store.folder"
local page = require "benchlua.report.page"
local screen = require "benchlua.base.screen"
local shared = require "benchlua.store.shared"
local staging = require "benchlua.app.staging"
local summary_table = require "benchlua.report.table"
local text = require "benchlua.base.text"

local publish = {}

---A folder's path as short as it can be said from here, once the experiment has ended.
---@param root string
---@return string
function publish.shown(root)
  root = staging.destination(root) or root
  local here = (core.realpath "." or "") .. "/"
  return root:sub(1, #here) == here and root:sub(#here + 1) or root
end

---@alias benchlua.PublishOptions {seen_live: boolean?, has_run: boolean?}

local function show(results, options)
  local summary, render = answer(results)
  for _, warning in ipairs(summary.warnings) do
    if warning.kind ~= "run" or not options.seen_live then screen.warn(warning.text) end
  end
  local style = { colour = screen.colours(io.stdout), time_unit = summary.objective.time_unit }
  style.folder, style.is_markdown = publish.shown(results.dir), screen.is_markdown
  screen.print(render(style))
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
  files.replace(results.dir .. "/summary.csv", summary_table.csv(summary, results))
  if options.has_run then excerpts.keep(summary, results) end
  files.replace(results.dir .. "/report.html", page.render(summary, results))
  local line = ("Report: %s/report.html"):format(text.line(publish.shown(results.dir)))
  if screen.is_markdown then
    screen.say_unmasked(line)
  else
    screen.print(line .. "\n")
  end
  return summary
end

return publish
