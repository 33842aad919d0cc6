local analysis = require "benchlua.report.summary"
local json = require "benchlua.base.json"
local page = require "benchlua.report.page"
local random = require "benchlua.base.random"
local reader = require "benchlua.store.reader"
local sandbox = require "tests.support.sandbox"
local summary_csv = require "benchlua.report.summary_csv"
local tables = require "benchlua.base.tables"
local terminal = require "benchlua.report.terminal"
local exits, has = sandbox.exits, sandbox.has

local WRONG = { json.null, "x", "", true, false, -1, 0, 0.5, 1e300, { "x" }, { x = {} }, {} }
local TRIES = tonumber(os.getenv "TRIES") or 60

-- Each place in a value, as its holder, its key and its path.
local function places(value, path, found)
  for _, key in ipairs(type(value) == "table" and tables.keys(value) or {}) do
    found[#found + 1] = { value, key, path .. "." .. key }
    places(value[key], path .. "." .. key, found)
  end
  return found
end

describe("a damaged value", function()
  local box
  before_each(function()
    box = sandbox.new()
    exits(0, box:sh(("cp -r '%s/tests/fixtures/format-1' out"):format(sandbox.root)))
  end)

  for key, value in pairs {
    wall = "null",
    user = "null",
    sys = "-1",
    max_rss = "1e999",
    status = '"okay"',
    round = "0",
    threads = '"two"',
  } do
    it(("%s = %s is named with its line"):format(key, value), function()
      box:sh(([[sed -i '3s/"%s":[^,}]*/"%s":%s/' out/runs.jsonl]]):format(key, key, value))
      for _, command in ipairs { "report out", "compare out out" } do
        local result = exits(2, box:sh("benchlua " .. command))
        has(result.err, "runs.jsonl: line 3 is damaged")
        has(result.err, key)
      end
    end)
  end

  local function publish()
    local results = reader.open(box:path "out")
    local summary = analysis.summarize(results)
    terminal.render(summary, results)
    summary_csv.render(summary, results)
    page.render(summary, results)
  end

  for _, name in ipairs { "runs.jsonl", "experiment.json", "state.json" } do
    it("anywhere in " .. name .. " is named, or does no harm", function()
      box:sh "rm -r out/runs"
      local source = box:read("out/" .. name)
      local first = name == "runs.jsonl" and source:match "[^\n]*" or source
      local stored, cases, raw = json.decode(first), {}, {}
      for _, place in ipairs(places(stored, "", {})) do
        for _, wrong in ipairs(WRONG) do
          cases[#cases + 1] = { place, wrong }
        end
      end
      for _, case in ipairs(table.move(random.new(1, 1):shuffle(cases), 1, TRIES, 1, {})) do
        local holder, key, path = table.unpack(case[1])
        local right = holder[key]
        holder[key] = case[2]
        box:write("out/" .. name, json.encode(stored) .. source:sub(#first + 1))
        holder[key] = right
        local ok, problem = pcall(publish)
        if not ok and not (problem:find " is damaged: " or problem:find "has format") then
          raw[#raw + 1] = ("%s = %s: %s"):format(path, json.encode(case[2]), problem)
        end
      end
      assert.equal("", table.concat(raw, "\n"))
    end)
  end
end)
