-- Why do more threads gain so little when GraphicsMagick blurs a picture? This is `make demo`.
local bench = require "benchlua"

local side = tonumber(os.getenv "BLUR_PIXELS") or 1200
local picture = ("%s/benchlua-blur-%x"):format(os.getenv "TMPDIR" or "/tmp", math.random(0))
local size = side .. "x" .. side

bench.experiment {
  name = "blur",
  setup = { "gm", "convert", "-size", size, "plasma:fractal", "-depth", "8", "ppm:" .. picture },
  command = "OMP_NUM_THREADS={threads} gm convert ppm:- -blur 0x9 png:/dev/null",
  stdin = picture,
  sweep = { threads = bench.powers(1, math.max(2, math.min(#bench.cpus(), 16))) },
  budget = "35s",
  cleanup = function() os.remove(picture) end,
}
