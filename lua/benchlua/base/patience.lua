-- Code that is about to wait for a known time says so here, so that its collector is not taken for
-- stuck.

return {
  ---A collector's thread replaces this, to tell the host.
  ---@type fun(seconds: number)
  ask = function(_) end,
}
