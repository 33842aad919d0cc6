-- Finds the period of something that recurs in a job, such as a checkpoint. With a true period,
-- half-periods that are one period apart take equally long, and adjacent ones differ. A machine
-- whose speed wanders shows the opposite: adjacent stretches are the most alike.

local period = {}

---With fewer repeats than this, a single pause would pass for a period.
local FEWEST_REPEATS = 2.2

---Stretches one period apart may differ by at most DIP times as much as adjacent ones. With fewer
---than SURE_REPEATS periods they could agree by chance, so the limit is then stricter.
local DIP, SURE_REPEATS = 0.25, 5

---A difference under these seconds may only mean that lines were seen late.
local LEAST_SWING = 0.1

---The mean square of the seconds by which stretches of `width` steps differ, `lag` steps apart.
local function mismatch(times, width, lag)
  local squares, count = 0, #times - width - lag
  for at = 1, count do
    local change = times[at + lag + width] - times[at + lag] - times[at + width] + times[at]
    squares = squares + change * change
  end
  return squares / count
end

---The lag near `guess` at which stretches are the most alike.
local function nearest(times, width, guess)
  local function at(lag) return mismatch(times, width, lag) end
  local lag = math.floor(guess + 0.5)
  for _, way in ipairs { -1, 1 } do
    while math.abs(lag - guess) < width and at(lag + way) < at(lag) do
      lag = lag + way
    end
  end
  return lag
end

---A period is seldom a whole number of steps, so it is measured again over 2, 4, 8 and more
---repeats.
local function refined(times, width, length)
  local repeats = 1
  repeat
    length, repeats = nearest(times, width, repeats * length) / repeats, 2 * repeats
  until (repeats + 2) * length >= #times
  return length
end

---@param times number[] at equal steps of work
---@return number? # the steps in one period
function period.of(times)
  local steps = #times - 1
  for length = 2, math.floor(steps / FEWEST_REPEATS) do
    local half, dip = length // 2, DIP * math.min(1, (steps / length / SURE_REPEATS) ^ 2)
    local swing = mismatch(times, half, half)
    if swing >= LEAST_SWING ^ 2 and mismatch(times, half, length) <= dip * swing then
      local found = refined(times, half, length)
      return FEWEST_REPEATS * found <= steps and found or nil
    end
  end
end

return period
