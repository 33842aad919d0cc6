-- Lets code that is about to wait for a known time say so, lest its collector be thought stuck.

return {
  ---A collector's thread replaces this, to tell the host.
  ---@type fun(seconds: number)
  ask = function(_) end,
}
