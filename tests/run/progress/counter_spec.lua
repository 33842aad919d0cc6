local counters = require "benchlua.run.progress.counter"
local patience = require "benchlua.run.progress.patience"
local sandbox = require "tests.support.sandbox"
local tail = require "benchlua.run.log.tail"
local has = sandbox.has

describe("the count in a log", function()
  local box, wanted, counter, time

  local function follow(pattern, more)
    wanted, time = more or {}, 0
    wanted.pattern, wanted.file = pattern, "é {n}.log"
    counter = counters.new(wanted, tail.of(wanted.file, { params = { n = 1 }, cwd = box.dir }))
  end

  -- Writes, and looks so many seconds after the last look. Returns the highest count.
  local function write(bytes, mode, seconds)
    assert(io.open(box:path "é 1.log", mode or "a")):write(bytes):close()
    time = time + (seconds or 0.1)
    counter:look(time)
    return counter.works[#counter.works]
  end

  local function verdict(later, is_proven)
    return patience.verdict(counter, wanted, time + (later or 0), is_proven)
  end

  before_each(function() box = sandbox.new() end)

  it("is never a part of a number, though a block may end anywhere", function()
    follow "^step (%d+)"
    assert.equal(9, write "\239\187\191step 9\r\nstep 1")
    assert.equal(10, write "0\r\nstep 11")
    assert.equal(11, write " of")
  end)

  it("is read through colours, carriage returns and clock times", function()
    follow "time=(%S+)"
    assert.equal(1.5, write "time=N/A x\r\27[1mtime=\27[32m00:00:01.50\27[0m x\r")
    assert.equal(62, write "time=00:01:02.00 x\r")
  end)

  it("is the number of matches if there is no capture", function()
    follow ".*done$"
    assert.equal(2, write "a done\nnot yet\nb done  \n")
    follow "%."
    assert.equal(3, write "...")
    assert.equal(6, write "..\n.")
  end)

  it("is found behind much else", function()
    follow "^step (%d+)"
    assert.equal(7, write("step 7\n" .. ("noise\n"):rep(30000) .. ("x"):rep(100000)))
  end)

  it("leaves out what an earlier run wrote", function()
    box:write("é 1.log", "step 900\nstep 90")
    follow "^step (%d+)"
    assert.is_nil(write "")
    assert.equal(1, write "step 1\n")
  end)

  it("follows a log that is written anew, at any length, or replaced", function()
    box:write("é 1.log", "step 900\n")
    follow "^step (%d+)"
    assert.equal(1, write("step 1\n", "w"))
    assert.equal(2, write("step 2\n", "w"))
    assert.equal(30, write("step 30\nlonger\n", "w"))
    os.rename(box:path "é 1.log", box:path "old")
    assert.equal(31, write "step 31\n")
  end)

  it("may come from ranks that are out of step", function()
    follow "step (%d+)"
    for step = 10, 40 do
      write(("step %d\n"):format(step))
      write(("step %d\n"):format(step - 5))
      assert.is_nil(verdict())
    end
    assert.equal(31, #counter.works)
  end)

  it("is given up when it falls, unless `skip` goes past that", function()
    for _, skip in ipairs { 0, 1 } do
      follow("step (%d+)", { skip = skip })
      for _, step in ipairs { 100, 200, 300, 1, 2, 3, 4, 5, 6, 7 } do
        write(("step %d\n"):format(step))
      end
      if skip == 0 then has(verdict(), "the count fell from 300 to 1") end
    end
    assert.is_nil(verdict())
    assert.equal(1, counter.works[1])
  end)

  it("is given up when it stalls, though a first step may be long", function()
    follow "step (%d+)"
    write "step 0\n"
    assert.is_nil(verdict(300))
    write "step 1\n"
    write "step 2\n"
    assert.is_nil(verdict(20))
    has(verdict(31), "the count stalled at 2 for 31 s")
    wanted.measure = 120
    assert.is_nil(verdict(100))
  end)

  it("is awaited longer from a silent program than from one whose lines never match", function()
    follow "step (%d+)"
    has(patience.remark(counter, wanted, 20), "there is no file " .. box:path "é 1.log")
    assert.is_nil(verdict(300))
    assert.is_falsy(select(2, verdict(601)))
    for step = 1, 61 do
      write(("Step %d\n"):format(step), "a", 1)
    end
    local cause, is_the_pattern = verdict()
    has(cause, "'step (%d+)' matches nothing in ")
    has(cause, "the last line is 'Step 61'")
    assert.is_true(is_the_pattern)
    sandbox.lacks(cause, "%s+")
    assert.is_nil(verdict(0, true))
  end)

  it("says why a match is no count", function()
    follow "step (%d+)"
    assert.is_nil(write "step 1,200\n")
    has(patience.no_count(counter, wanted), "only part of a number")
  end)

  it("ends with the cure for a pattern that cuts a fraction, and blames no set-up", function()
    follow "done (%d+)"
    write "done 0.0592%\n"
    local cure = "capture its decimals too: ([%d.]+)"
    assert.equal(cure, patience.remark(counter, wanted, 60):sub(-#cure))
  end)
end)
