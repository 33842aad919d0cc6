-- Small made-up folders, and their report pages.

local analysis = require "benchlua.report.summary"
local csv = require "benchlua.base.csv"
local folder = require "tests.support.folder"
local json = require "benchlua.base.json"
local page = require "benchlua.report.page"
local reader = require "benchlua.store.reader"
local tables = require "benchlua.base.tables"

local pages = {}

-- Writes folder.results(options) to `out` in the box.
function pages.write(box, options) return folder.write(folder.results(options), box:path "out") end

function pages.render(dir)
  local results = reader.open(dir)
  return page.render(analysis.summarize(results), results)
end

function pages.of(box, options) return pages.render(pages.write(box, options)) end

-- The page of one run of 10 s. `series` maps each collector to its CSV, or to false for no file.
function pages.of_run(box, series, units)
  local collectors = {}
  for name, content in pairs(series) do
    collectors[name] = { samples = 1 }
    if content then box:write("out/runs/0001/" .. name .. ".csv", content) end
  end
  box:write("out/runs/0001/units.json", json.encode(units or {}))
  return pages.of(
    box,
    { rounds = 1, measure = function() return { wall = 10, collectors = collectors } end }
  )
end

-- The text of a page, with a space for each tag.
function pages.text(source)
  source = source:gsub("<style>.-</style>", ""):gsub("<script>.-</script>", "")
  return (source:gsub("<[^>]*>", " "):gsub("%s+", " "))
end

function pages.count(source, part) return select(2, source:gsub(part:gsub("%p", "%%%0"), "")) end

pages.HOSTILE = [[</pre></title></script><script>alert(1)</script>"'><img src=x>$%s|]]
  .. "\n\27\255"

-- A page with that text wherever a user or a workload can put any.
function pages.hostile(box)
  local hostile, axis = pages.HOSTILE, '<img src="x">'
  local collector = '"><img src=x> #?'
  local rows = {
    [collector] = { { "t", "id", hostile, "<img>" }, { 1, hostile, 1, hostile }, { 2, axis, 2 } },
    threads = { { "t", "id", "name", "running" }, { 1, 7, '\n"><img src=x>', 50 } },
  }
  local record = { samples = 1, error = hostile, notes = { hostile } }
  local results = folder.results {
    name = hostile,
    rounds = 1,
    axes = { { name = "threads", values = { 1, 2 } }, { name = axis, values = { hostile, "=1" } } },
    plan = {
      command = hostile,
      objective = { name = "<img>", direction = "maximize" },
      metrics = { "<img>", hostile },
      collectors = { hostile },
      env = { hostile },
    },
    machine = { host = hostile, cpu_model = hostile, kernel = hostile, governor = hostile },
    measure = function(params)
      local fails = params.threads == 2 and params[axis] == "=1"
      return {
        wall = 2,
        status = fails and "failed" or "ok",
        error = fails and hostile or nil,
        metrics = { ["<img>"] = params.threads, [hostile] = 1 },
        warnings = { hostile },
        collectors = { [collector] = record, threads = record, ["<img>/<img>"] = record },
      }
    end,
  }
  local script = results.experiment.script
  script.cwd, script.path, script.args = hostile, hostile, { hostile }
  for _, run in ipairs(results.runs) do
    for name, lines in pairs(rows) do
      local content = table.concat(tables.map(lines, function(line) return csv.row(line) end))
      box:write(("out/%s/%s.csv"):format(run.dir, name), content)
    end
    box:write(
      "out/" .. run.dir .. "/units.json",
      json.encode { [collector] = { [hostile] = "<img>" } }
    )
    box:write("out/" .. run.dir .. "/stderr", hostile)
    box:write("out/" .. run.dir .. "/javascript:alert(1)", "")
  end
  folder.write(results, box:path "out")
  box:write("out/script.lua", hostile)
  return pages.render(box:path "out")
end

return pages
