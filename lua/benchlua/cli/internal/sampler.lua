-- `benchlua sampler`: the other end of collect/sampler_process.lua. Not for users.

local sampler_process = require "benchlua.collect.sampler_process"

local sampler = { summary = "Run collectors for another benchlua.", define = function() end }

---@return integer status
function sampler.run()
  sampler_process.serve()
  return 0
end

return sampler
