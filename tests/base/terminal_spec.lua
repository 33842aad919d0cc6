local random = require "benchlua.base.random"
local terminal = require "benchlua.base.terminal"

local function shown(output, size)
  local screen, parts = terminal.new(), {}
  size = size or #output
  for at = 1, #output, size do
    parts[#parts + 1] = screen:feed(output:sub(at, at + size - 1))
  end
  return table.concat(parts) .. screen:finish()
end

local CASES = {
  { "a\tb\n\nc", "a\tb\n\nc" },
  { "rate \27[1;32m47\27[38;2;1;2;3m11\27[0m.5\n", "rate 4711.5\n" },
  { "\27[01;31m\27[K7\27[m\27[K ops\27(B\27[m\15\a\n", "7 ops\n" },
  { "\27[?25l\27]0;run 3\a\27]8;;http://h/4\27\\5\27]8;;\27\\\27[?25h\n", "5\n" },
  { "\27P1$r0m\27\\\27=6\n", "6\n" },
  { "a\r\nb\r\r\nc\r", "a\nb\nc" },
  { " 10%\r 55%\r100%\n", "100%\n" },
  { "step 9: 12 s left\r\27[Kdone\n", "done\n" },
  { "step 9: 12 s left\27[2K\27[1Gdone\n", "done\n" },
  { "step 9\r      \r7\n", "7\n" },
  { "ab 12\27[3D\27[1K\n", "   12\n" },
  { "[    ] 50 ops\r[====\n", "[====] 50 ops\n" },
  { "███░░ 3 it\r█████\n", "█████ 3 it\n" },
  { " |-file 3\r 1#\n", " 1#file 3\n" },
  { "at 10%\b\b\b99\n", "at 99%\n" },
  { "\b\b_\b4_\b2\n", "42\n" },
  { "a\27[3Cb\n", "a   b\n" },
  { "a 1\nb 2\n\27[2Aa 3\nb 4\nend\n", "a 3\nb 4\nend\n" },
  { "a 1\nb 2\n\27[2F\27[Jc\n", "c\n" },
  { "a 1\nb 2\27[A\r\27[Kc\27[Ed", "c\nd 2" },
  { "x \0277 1\ny\0278 2", "x  2\ny" },
  { "\27[9Aa\27[99999999999999999999Db\n", "b\n" },
  { "rate 1\27[2J\27[Hrate 2\n", "rate 1\nrate 2\n" },
  { "\255\254 1\r\253\n", "\253\254 1\n" },
  { "cut \27[3", "cut " },
}

describe("the text that a terminal would show", function()
  it("has no styles, and nothing that was overwritten or erased", function()
    for _, case in ipairs(CASES) do
      assert.equal(case[2], shown(case[1]), ("%q"):format(case[1]))
    end
  end)

  it("joins no number from two writes", function()
    assert.equal("rate 42\n", shown "rate 100\rrate 42\n")
    assert.equal("rate 9    ops\n", shown "rate 1000 ops\rrate 9\n")
    assert.equal("1.90ms\n", shown "950.00us\r1.90ms\n")
    assert.equal("5\n", shown "1.25\b\b\b\b5\n")
  end)

  it("leaves binary data as it is, and not the text around it", function()
    assert.equal("1\n\0\255\r\b\0\n2\n", shown "\27[1m1\n\0\255\r\b\0\n\27[1m2\n")
    assert.equal("\0 1 \0\n", shown "\0 \27[1m1 \0\n")
  end)

  it("does not depend on where the output is cut into chunks", function()
    local generator, parts = random.new(3), {}
    for index = 1, 8000 do
      parts[index] = CASES[generator:integer(#CASES - 1)][1] .. "\n"
    end
    local output = table.concat(parts)
    for _, size in ipairs { 4099, 1 << 16 } do
      assert.is_true(shown(output) == shown(output, size))
    end
  end)

  it("holds back little, however long a line or a progress bar goes on", function()
    for _, piece in ipairs { "x", "line\n", "50%\r", "a\nb\n\27[A", "\27[s\n" } do
      local screen, chunk = terminal.new(), piece:rep(2000 // #piece)
      for _ = 1, 100 do
        screen:feed(chunk)
      end
      assert.is_true(#screen:finish() < 40000, piece)
    end
  end)

  it("gets no wider than a screen from jumps of the cursor", function()
    local jumps = ("\27[999C."):rep(200)
    assert.equal((" "):rep(999) .. ("."):rep(200), shown(jumps))
  end)
end)
