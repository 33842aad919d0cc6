-- Limits that real use stays far below. benchlua refuses more before it has spent the memory.

return {
  points = 100000, -- also the values of one axis
  filtered = 1000000, -- points that `where` looks at, with every count that a search may try
  runs = 10000000,
  collectors = 64,
  columns = 1000, -- of one collector; also its metrics
}
