-- Names what holds one point back, from its runs' records.

local bottleneck = {}

---@param runs benchlua.Run[] one point's, all ok
---@param context table
---@return benchlua.Bottleneck?
---@return benchlua.TimeShares?
---@return benchlua.NodeSummary[]?
function bottleneck.judge(runs, context)
  local cpu, wall = 0, 0
  for _, run in ipairs(runs) do
    if run.user and not run.remote then
      cpu, wall = cpu + run.user + run.sys, wall + run.wall
    end
  end
  if #runs == 0 then return nil end
  local wanted = math.min(context.asked or 1, #context.machine.cpus)
  if wall > 0 and cpu / wall >= 0.8 * wanted then
    return {
      kind = "cpu",
      limit = "CPU",
      evidence = ("the program keeps %.2f of its %d CPUs busy"):format(cpu / wall, wanted),
      advice = "Only less work or more CPUs will make it faster.",
    }
  end
  return {
    kind = "unknown",
    limit = "unknown",
    evidence = "its threads were not sampled",
    advice = "Run it with the default collectors.",
  }
end

return bottleneck
