-- `benchlua sampler`: the other end of collect/apart.lua. Not for users.

local apart = require "benchlua.collect.apart"

local sampler = { summary = "Run collectors for another benchlua.", define = function() end }

---@return integer status
function sampler.run()
  apart.serve()
  return 0
end

return sampler
