-- Sizes far above real use. Past one, benchlua refuses before it spends the memory.

return {
  points = 100000, -- also the values of one axis
  runs = 10000000,
  collectors = 64,
  columns = 1000, -- of one collector; also its metrics
}
