local csv_rows = require "tests.support.csv_rows"
local random = require "benchlua.base.random"
local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local exits, has = sandbox.exits, sandbox.has

describe("values that a user types", function()
  local box
  before_each(function() box = sandbox.new() end)

  local function chooser(seed)
    local source = random.new(seed, 1)
    return function(list) return source:shuffle(tables.merge(list))[1] end
  end

  local function comes_back(arguments, typed)
    local line =
      "benchlua run --verbose -r 1 --collect none --out out --export-json j --export-csv c -n 'is {v}.' "
    local shown = exits(0, box:sh(line .. arguments .. [[ 'printf "[%s]\n" {v} >> log']])).out
    local results, rows, page =
      box:json("j").results, csv_rows(box:read "c"), box:read "out/report.html"
    local summary = csv_rows(box:read "out/summary.csv")
    assert.same({ "command", "v", #typed }, { rows()[1], summary()[1], #results })
    for index, word in ipairs(typed) do
      has(box:read "log", "[" .. word .. "]\n")
      has(shown, "is " .. word .. ".")
      has(page, "is " .. word .. ".")
      assert.same(
        { "is " .. word .. ".", word, word, word },
        { results[index].command, results[index].parameters.v, rows()[9], summary()[1] }
      )
    end
    exits(0, box:sh "benchlua resume out && benchlua compare out out")
    assert.equal(#typed, #box:runs())
  end

  for seed = 1, 8 do
    it("come back from a list as typed, seed " .. seed, function()
      local pick, words = chooser(seed), {}
      for _ = 1, 16 do
        local word = pick { "", "", "-", "+", "--" }
          .. pick { "0", "1", "00", "07", "10", "9007199254740993", "9223372036854775808", "O2", "" }
          .. pick { "", "", ".", ".0", ".10", ".5", ".000001", ".12345678901234567" }
          .. pick { "", "", "", "e3", "E-2", "k", "%" }
        words[word] = word ~= "" or nil
      end
      words = tables.keys(words)
      comes_back("-L v " .. text.shell_word(table.concat(words, ",")), words)
    end)

    it("come back from a range with their decimals, seed " .. seed, function()
      local pick = chooser(seed)
      local places, first, step =
        pick { 1, 2, 3, 6 }, pick { -300, -3, 0, 1, 10, 995 }, pick { 1, 5, 10, 25, 100 }
      local typed = {}
      for index = 0, 5 do
        local units = first + index * step
        local digits = ("%0" .. places + 1 .. "d"):format(math.abs(units))
        typed[index + 1] = (units < 0 and "-" or "")
          .. digits:sub(1, -places - 1)
          .. "."
          .. digits:sub(-places)
      end
      comes_back(
        ("-P v %s %s -D %." .. places .. "f"):format(typed[1], typed[6], step / 10 ^ places),
        typed
      )
    end)
  end

  it("keep their decimals in a table with no names, and stay numbers on a scale axis", function()
    has(
      exits(0, box:sh "benchlua run -r 1 -P v 1.00 2.00 -D 0.50 --scale v --out out ': {v}'").out,
      "\n1.50 "
    )
    assert.equal(1, box:json("out/summary.json").scaling[1].baseline)
  end)

  it("still match the points of a folder that has no spellings, names or unit", function()
    local line =
      "benchlua run -r 2 --collect none -P v 1.0 2.0 -D 0.5 -n 'j{v}' -u second ': {v}' --out "
    exits(0, box:sh(line .. "old && " .. line .. "new"))
    local experiment = box:json "old/experiment.json"
    experiment.plan.axes, experiment.plan.objective.time_unit =
      { { name = "v", values = { 1, 1.5, 2 } } }, nil
    box:write("old/experiment.json", require("benchlua.base.json").encode(experiment))
    exits(0, box:sh "rm old/state.json && sed -i '5,$d' old/runs.jsonl && benchlua resume old")
    assert.same({ 6, 3 }, { #box:runs "old", #box:json("old/summary.json").points })
    sandbox.lacks(exits(0, box:sh "benchlua compare old new").out:lower(), "only in")
  end)
end)
