local bench = require "benchlua"
local ledger = require "benchlua.collect.ledger"
local sandbox = require "tests.support.sandbox"

describe("rates", function()
  it("use the time that really passed", function()
    local rates = bench.rates()
    assert.same({}, rates:update({ a = 10 }, 1))
    assert.same({ a = 80 }, rates:update({ a = 30, late = 1 }, 1.25))
    assert.same({ { a = 20 }, 0.25 }, { rates:total() })
  end)

  it("follow a counter that wraps, and give nothing for one that was reset", function()
    local rates = bench.rates { wraps = { wrapped = 1 << 32, stepped = 1 << 32 } }
    rates:update({ wrapped = (1 << 32) - 3, stepped = 50, reset = 9 }, 0)
    assert.same({ wrapped = 5 }, rates:update({ wrapped = 2, stepped = 49, reset = 1 }, 1))
  end)

  it("reach back far enough for a coarse counter", function()
    local rates = bench.rates { span = 2 }
    rates:update({ a = 0 }, 0)
    assert.same({}, rates:update({ a = 1 }, 1))
    assert.same({ a = 2 }, rates:update({ a = 4 }, 2))
    assert.same({ a = 4 }, rates:update({ a = 9 }, 3))
  end)

  it("count a series that appears late from zero", function()
    local rates = bench.rates_by_id()
    assert.same({ { id = "b" } }, rates:update { b = { n = 5 } })
    local rows = rates:update { b = { n = 6 }, a = { n = 10 } }
    assert.same({ "a", "b" }, { rows[1].id, rows[2].id })
    assert.near(10, rows[1].n / rows[2].n, 1e-9)
    assert.same({ n = 11 }, (rates:total()))
  end)
end)

describe("a watched file", function()
  it("is read afresh, or refused with the reason", function()
    local box = sandbox.new()
    local read = bench.watch(box:write("count", "1"))
    box:write("count", "22")
    assert.equal("22", read())
    sandbox.has(select(2, bench.watch(box:path "missing")), "No such file")
    sandbox.has(select(2, bench.watch(box.dir)), "directory")
  end)
  after_each(collectgarbage)
end)

describe("the default interval", function()
  it("doubles every 1,000 polls, up to 10 s", function()
    for polls, interval in pairs { [999] = 0.1, [1000] = 0.2, [3000] = 0.8, [99000] = 10 } do
      assert.equal(interval, bench.easing(nil, polls))
    end
  end)
end)

describe("the ledger of threads", function()
  -- Each thread is a function from the second, 1 to 10, to what a look at it finds.
  local function summary(...)
    local book, accounts, rows = ledger.new(), {}, {}
    for second = 1, 10 do
      for index, thread in ipairs { ... } do
        accounts[index] = accounts[index] or ledger.account()
        local sighting = thread(second)
        sighting.queued, sighting.switches = sighting.queued or 0, sighting.switches or second
        rows[index] = book:book(accounts[index], sighting, 1, 1)
      end
      book:advance(1, 1)
    end
    for _, account in ipairs(accounts) do
      book:close(account)
    end
    return book:summary(), rows
  end

  local function busy(second) return { running = second } end
  local function joining() return { running = 0, switches = 1, reason = "futex", waits = 1 } end
  local function polling(second)
    return { running = second / 1000, reason = "futex", waits = 50 * second }
  end
  local function contending(second)
    local reason = second % 2 == 0 and "futex" or nil
    return { running = second / 2, reason = reason, waits = 50 * second }
  end

  it("blames all blocked time on what was seen, however seldom", function()
    local found = summary(
      function(second) return { running = second / 4, reason = second == 3 and "disk" or nil } end
    )
    assert.same({ 0.25, 0.75, 0 }, { found.running, found.disk, found.asleep })
  end)

  it("finds contention among workers, and none in a join or an idle pool", function()
    assert.equal(1, summary(joining, contending, contending).contended)
    local found = summary(busy, joining, polling, polling)
    assert.equal(0, found.contended)
    assert.near(3, found.futex, 0.01)
  end)

  it(
    "takes the most threads that worked together for a twentieth of the time as the team",
    function()
      for seconds, team in pairs { [4] = 2, [6] = 8 } do
        local book = ledger.new()
        book:advance(seconds, 8)
        book:advance(100 - seconds, 2)
        assert.equal(team, book:summary().team)
      end
    end
  )

  it("takes a starved thread's unread waits for what the others were", function()
    local function starved(second)
      local sighting = polling(second)
      sighting.mutex = second == 7 or nil
      return sighting
    end
    assert.near(1, summary(busy, starved).mutex, 0.01)
  end)

  it("counts a wait in the queue before the kernel does", function()
    local found, rows = summary(function() return { running = 1, switches = 1 } end)
    assert.same({ 0.9, 0, 100 }, { found.queued, found.asleep, rows[1].queued })
  end)
end)
