local random = require "benchlua.base.random"
local symbol = require "benchlua.collect.stacks.symbol"
local tables = require "benchlua.base.tables"

-- As rustc 1.95 wrote them.
local NAMES = {
  ["_ZN1m4main17h4009bc0cd8b193aaE.llvm.123"] = "m::main",
  ["_ZN1m17Mill$LT$T$C$_$GT$5grind17hea1d8b2ffcc8b32aE"] = "m::Mill<T,_>::grind",
  ["_ZN1m28gr$uf6$$udf$e_$u8a08$$u7b97$17h764f52f8d4b8bf4eE"] = "m::größe_計算",
  ["_ZN1m4main28_$u7b$$u7b$closure$u7d$$u7d$17h299c157b318ea07eE"] = "m::main::{{closure}}",
  ["_ZN38_$LT$m..cold..A$u20$as$u20$m..Step$GT$4step17h23e28533b00d4056E"] = "<m::cold::A as m::Step>::step",
  ["_RNvCskK7mfDs1mzF_1m4main.llvm.123"] = "m::main",
  ["_RNCNvCskK7mfDs1mzF_1m4main0B3_"] = "m::main::{closure#0}",
  ["_RNvCskK7mfDs1mzF_1mu19gre__wna1l8962g9eya"] = "m::größe_計算",
  ["_RNvMCskK7mfDs1mzF_1mINtB2_4MillaKj4_E5grindB2_"] = "m::Mill::grind",
  ["_RNvMs2_CskK7mfDs1mzF_1mDNtB5_4StepEL_5twice"] = "<dyn m::Step>::twice",
  ["_RNvXNtCskK7mfDs1mzF_1m4coldNtB2_1ANtB4_4Step4step"] = "<m::cold::A as m::Step>::step",
  ["_RNvXs0_CskK7mfDs1mzF_1mThQAdj3_ENtB5_4Step4step"] = "<(u8, &mut [f64; _]) as m::Step>::step",
  ["_RNvXs1_CskK7mfDs1mzF_1mFG_RL0_eEbNtB5_4Step4step"] = "<fn(&str) -> bool as m::Step>::step",
}

describe("a symbol of Rust's", function()
  it("is read in both manglings", function()
    for raw, name in pairs(NAMES) do
      assert.equal(name, symbol.name(raw))
    end
  end)

  it("stays as it is if it is circular, too deep, too large or cut short", function()
    local doubling = "uu" -- each pair holds another, and a reference to that one
    for digit in ("rqponmlkjihgfedcba987654321"):gmatch "." do
      doubling = ("T%sEB%s_"):format(doubling, digit)
    end
    for _, raw in ipairs {
      "_RNvB_1a",
      "_RNvBzzzzzzzzzzzzzzzzzzzzzzz_1a",
      "_RY" .. ("R"):rep(300) .. "uC1a",
      "_RNvC1a99999999999999999999b",
      "_RNvC1au20999999999999999999zz",
      "_RNvC1a5b",
      "_RYT" .. doubling .. "EC1a",
    } do
      assert.equal(raw, symbol.name(raw))
    end
  end)

  it("gives short, valid text whatever is changed in it", function()
    local dice, raws = random.new(1), tables.keys(NAMES)
    for round = 1, 3000 do
      local raw = raws[round % #raws + 1]
      local at, from = dice:integer(#raw), dice:integer(#raw)
      local name = symbol.name(raw:sub(1, at) .. raw:sub(from))
      assert.is_true(utf8.len(name) ~= nil and #name <= 403, name)
    end
  end)
end)
