local sandbox = require "tests.support.sandbox"
local exits, has, lacks = sandbox.exits, sandbox.has, sandbox.lacks

describe("a `command` function", function()
  local box
  before_each(function() box = sandbox.new() end)

  local function run(body, setup, before)
    local source = [[%s bench.experiment { runs = 2, collectors = {}, sweep = { n = { 1, 2 } },
      setup = %s, command = function(p) %s end } print(calls)]]
    return box:script(source:format(before or "", setup or "'echo true > made'", body))
  end

  for body, message in pairs {
    ["return 'a' .. p.m"] = "field 'm'",
    ["return 'a' .. q.n"] = "global 'q'",
    ["if p.n == 1 then return 'true' end"] = "command: ",
    ["return ('a %d'):format(p.n / 2)"] = "no integer representation",
    ["return bench.qoute(p.n)"] = "qoute",
  } do
    it("is refused before setup for " .. body, function()
      has(exits(2, run(body)).err, message)
      assert.is_false(box:exists "made" or box:exists "out")
    end)
  end

  it("is refused before a setup function that cannot mend it", function()
    exits(2, run("return 'a' .. p.m", "function() io.open('made', 'w'):close() end"))
    assert.is_false(box:exists "made")
  end)

  for _, body in ipairs {
    "return io.open('made'):read 'l'",
    "return assert(bench.read 'made')",
    "return select(2, assert(pcall(io.lines, 'made')))()",
  } do
    it("may use what setup makes: " .. body, function() lacks(exits(0, run(body)).err, "note:") end)
  end

  it(
    "may use a variable that setup sets",
    function()
      exits(0, run("return made.path", "function() made = { path = 'true' } end", "local made"))
    end
  )

  it("is called once for each run, as far as the script can tell", function()
    local body = "calls = calls + 1; seen[#seen + 1] = 1; assert(#seen == calls); return 'true'"
    has(exits(0, run(body, nil, "local calls = 0; seen = {}")).out, "\n4\n")
  end)

  it("writes nothing ahead of its runs", function()
    local body = "log:write 'x'; log:flush(); os.execute 'echo >> count'; return 'true'"
    exits(0, run(body, nil, "local log = io.open('log', 'w')"))
    assert.same({ "xxxx", "\n\n\n\n" }, { box:read "log", box:read "count" })
  end)
end)
