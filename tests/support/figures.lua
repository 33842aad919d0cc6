-- The table that every benchmark prints: each figure beside its targets.

local sandbox = require "tests.support.sandbox"

local figures = {}

local missed = 0

function figures.title(title)
  print(("\n%s\n%-54s %9s %8s %6s"):format(title, "", "measured", "must", "aim"))
  io.stdout:flush()
end

-- `target` is { at_most = N } or { at_least = N }, with an optional `aim`; a peer has none.
function figures.row(label, value, target)
  target = target or {}
  local must, verdict = "", ""
  if target.at_most or target.at_least then
    local sign = target.at_most and 1 or -1
    local limit = target.at_most or target.at_least
    must = (sign == 1 and "<= " or ">= ") .. limit
    local met = sign * value <= sign * limit
    verdict = not met and "MISSED"
      or target.aim and sign * value <= sign * target.aim and "aim met"
      or "ok"
    if not met then missed = missed + 1 end
  end
  print(("%-54s %9.4g %8s %6s  %s"):format(label, value, must, target.aim or "", verdict))
  io.stdout:flush()
end

function figures.finish()
  sandbox.clean()
  os.exit(missed == 0 and 0 or 1)
end

return figures
