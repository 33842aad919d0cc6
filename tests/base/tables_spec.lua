local tables = require "benchlua.base.tables"

describe("a list", function()
  local words = { "pear", "fig", "plum", "yam", "" }
  local function length(word) return word ~= "" and #word end

  it("has the first of its smallest items as its least", function()
    assert.equal("fig", tables.least(tables.first(words, 4), length))
    assert.is_nil(tables.least({}, length))
  end)

  it("is added up and grouped without the items that have no value", function()
    assert.equal(14, tables.sum(words, length))
    local groups, by_key = tables.groups(words, length)
    assert.same({ { "pear", "plum" }, { "fig", "yam" } }, groups)
    assert.equal(groups[2], by_key[3])
  end)
end)
