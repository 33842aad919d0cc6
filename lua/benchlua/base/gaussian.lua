-- Regression by a Gaussian process, with a kernel that is learned from the values.

local core = require "benchlua.core"

local gaussian = {}

gaussian.new = core.gaussian

---The priors of the kernel's parameters, for values with a variance of 1. Each is log-normal, and
---given by its median and the deviation of its logarithm.
local PRIORS = {
  alone = { 0.2, 1 },
  joint = { 1, 0.5 },
  together = { 2, 0.7 },
  quirk = { 0.003, 1 },
  noise = { 1, 1.5 }, -- times what the caller expects
}

---The deviation of the logarithm of a coordinate's weight. A few matter far more than the rest.
local WEIGHT_DEVIATION = 1.5

---This keeps the matrix invertible when a point occurs twice.
local LEAST_NOISE = 1e-6

local STEPS, FIRST_STRIDE = 12, 0.5

---`shifts` says by how many deviations each parameter lies from the median of its prior.
local function kernel_at(shifts, shares, noise)
  local function value_of(name) return PRIORS[name][1] * math.exp(PRIORS[name][2] * shifts[name]) end
  local alone, together = value_of "alone", value_of "together"
  local kernel = { level = 1, joint = value_of "joint", alone = {}, together = {} }
  kernel.quirk, kernel.noise = value_of "quirk", LEAST_NOISE + noise * value_of "noise"
  for index, share in ipairs(shares) do
    local weight = share * math.exp(WEIGHT_DEVIATION * shifts[index])
    kernel.alone[index], kernel.together[index] = alone * weight, together * weight
  end
  return kernel
end

---How the log likelihood changes with each shift.
local function slopes_by_shift(kernel, slopes)
  local found = { alone = 0, together = 0 }
  for _, name in ipairs { "joint", "quirk", "noise" } do
    found[name] = slopes[name] * kernel[name]
  end
  for index = 1, #kernel.alone do
    local alone = slopes.alone[index] * kernel.alone[index]
    local together = slopes.together[index] * kernel.together[index]
    found[index] = WEIGHT_DEVIATION * (alone + together)
    found.alone, found.together = found.alone + alone, found.together + together
  end
  for name, prior in pairs(PRIORS) do
    found[name] = found[name] * prior[2]
  end
  return found
end

---Finds the most probable kernel by Rprop: a parameter's stride grows while its slope keeps its
---sign, and is halved when the sign changes.
---@param points number[][]
---@param values number[] with a mean near 0, and a variance near 1
---@param shares number[] how much each coordinate is expected to matter; together about 1
---@param noise number the variance that a reading is expected to have
---@return benchlua.Kernel
function gaussian.learn(points, values, shares, noise)
  local shifts, strides = setmetatable({}, { __index = function() return 0 end }), {}
  for _ = 1, STEPS do
    local kernel = kernel_at(shifts, shares, noise)
    for key, slope in pairs(slopes_by_shift(kernel, gaussian.new(kernel, points, values):slopes())) do
      local sign, last = slope > shifts[key] and 1 or -1, strides[key]
      strides[key] = last and last * (last * sign > 0 and 1.2 or -0.5) or sign * FIRST_STRIDE
      shifts[key] = shifts[key] + strides[key]
    end
  end
  return kernel_at(shifts, shares, noise)
end

local function log_density(z) return -(z * z + math.log(2 * math.pi)) / 2 end

---The normal tail beyond `z`, which is not negative, divided by the density there. It is right to
---1.2% however far out (Börjesson and Sundberg, 1979).
local function tail_ratio(z) return math.pi / ((math.pi - 1) * z + math.sqrt(z * z + 2 * math.pi)) end

---The logarithm of the chance that a standard normal value is below `z`.
---@param z number
---@return number
function gaussian.log_chance(z)
  if z > 0 then return math.log(1 - math.exp(gaussian.log_chance(-z))) end
  return log_density(z) + math.log(tail_ratio(-z))
end

---The logarithm of how far such a value is below `z` on average, where one above it counts as 0.
---@param z number
---@return number
function gaussian.log_shortfall(z)
  if z > 0 then return math.log(z + math.exp(gaussian.log_shortfall(-z))) end
  return log_density(z) + math.log(1 + z * tail_ratio(-z))
end

return gaussian
