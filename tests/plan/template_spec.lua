local axes = require "benchlua.plan.axes"
local sandbox = require "tests.support.sandbox"
local shell = require "benchlua.base.shell"
local template = require "benchlua.model.template"
local values = require "benchlua.base.values"

-- Each prints <VALUE>.
local PLACES = {
  "printf '<%s>' {v}",
  "printf '%s' '<{v}>'",
  'printf %s "<{v}>"',
  'printf %s "<$(printf %s. {v} | head -c -1; printf ">")"',
  [[printf %s "$(printf '%s' "<{v}>")"]],
  [[printf %s "`printf '<%s>' {v}`"]],
  [[printf '<%s>' "${UNSET_NAME:-{v}}"]],
  "printf '<%s>' $UNSET_NAME{v}",
  'printf "<%s>" "$UNSET_NAME{v}"',
  "# it's a comment {v}\nprintf '<%s>' {v}",
  "head -c -1 <<END\n<{v}>\nEND",
  "cat >/dev/null <<'END'\nit's\nEND\nprintf '<%s>' {v}",
  [[: \' "\""; printf '<%s>' {v}>&1]],
  "case a in a) printf '<%s>' {v};; esac",
}

describe("a template", function()
  it("brings random values to the program as that text, in every kind of place", function()
    math.randomseed(4)
    local pieces = {
      "a",
      "2",
      " ",
      "'",
      '"',
      "$(touch hit)",
      "`touch hit`",
      "\\",
      "\n",
      "$HOME",
      "*",
      "é",
      ";",
      "}",
      "{v}",
      "~",
      "#",
    }
    local box, script, expected = sandbox.new(), {}, {}
    for case = 1, 40 do
      local value = case == 1 and "2" or ""
      for _ = 1, case > 2 and math.random(5) or 0 do
        value = value .. pieces[math.random(#pieces)]
      end
      for _, place in ipairs(PLACES) do
        script[#script + 1] = template.command(place, { v = value })
        expected[#expected + 1] = "<" .. value .. ">"
      end
    end
    box:write("all.sh", table.concat(script, "\n"))
    assert.equal(table.concat(expected), box:sh("/bin/sh all.sh").out)
    assert.is_false(box:exists "hit")
  end)

  it("leaves other braces alone, and pastes :raw as code", function()
    local params = { n = 4.0, flags = "-a -b", HOME = "no" }
    assert.equal(
      "x -T4 ${HOME} '{print}' -a -b $((4*2))",
      template.command("x -T{n} ${HOME} '{print}' {flags:raw} $(({n}*2))", params)
    )
    assert.same({ "x", "-a -b", "{a:4}" }, template.command({ "x", "{flags}", "{a:{n}}" }, params))
  end)

  it("refuses text where the shell would compute with it", function()
    assert.error_matches(
      function() template.command("echo $(({v}))", { v = "a[$(x)]" }) end,
      "cannot be put here safely"
    )
  end)
end)

describe("a command", function()
  it("is one program only if the shell has nothing left to do", function()
    for _, command in ipairs {
      "xz -c a > /dev/null 2>&1",
      "./a 'x;y' \"b|c\"",
      "sh -c 'exit 3'",
      "'/a b/c' d",
    } do
      assert.is_true(shell.is_one_program(command), command)
    end
    for _, command in ipairs {
      "exit 137",
      "a | b",
      "a && b",
      "A=1 b",
      "a &",
      "a\nb",
      "cd x",
      "(a)",
      "f() { :; }",
    } do
      assert.is_false(shell.is_one_program(command), command)
    end
  end)

  it("splits into words as a shell splits it", function()
    assert.same(
      { "a", "b c", "", 'd"\\e', "f g", "$x" },
      shell.split [[a 'b c' "" "d\"\e" f\ g $x]]
    )
    assert.error_matches(function() shell.split "a 'b" end, "not closed")
  end)
end)

describe("durations", function()
  it("mean the same in every unit, for random lengths", function()
    math.randomseed(5)
    for _ = 1, 200 do
      local amount = math.random(1, 99999) / 100
      for unit, seconds in pairs { ms = 0.001, s = 1, m = 60, h = 3600, [""] = 1 } do
        assert.near(amount * seconds, values.duration(amount .. unit), 1e-6)
      end
    end
  end)

  it("refuse what is none", function()
    for _, bad in ipairs {
      "",
      "s",
      "-1s",
      "1.2.3s",
      "1,5s",
      "5 days",
      "0x10",
      -1,
      0 / 0,
      math.huge,
      {},
      true,
    } do
      assert.error_matches(function() values.duration(bad) end, "expected a duration")
    end
  end)
end)

describe("axis makers", function()
  it("give tidy values", function()
    assert.same({ 0.1, 0.2, 0.3 }, axes.range(0.1, 0.3, 0.1))
    assert.same({ 3, 6, 12 }, axes.powers(3, 20))
    assert.equal("integer", math.type(axes.range(1, 4.0)[4]))
  end)

  it(
    "keep the spelling of a word from the command line",
    function()
      assert.same({ 4, "007", "1.10", "3" }, {
        axes.value_of("4", "n"),
        axes.value_of("007", "n"),
        axes.value_of("1.10", "n"),
        axes.value_of("3", "cpus"),
      })
    end
  )
end)
