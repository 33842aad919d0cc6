-- Reads a metric from texts as if runs had printed them.

local metric = require "benchlua.model.metric"
local metrics = require "benchlua.run.metrics"

local printed = {}

-- Returns a function from one run's standard output and error to its record.
function printed.reader(box, given, name)
  local wanted = { [name or "m"] = metric.field(given) }
  return function(stdout, stderr)
    local run, paths = { run = 1, metrics = {}, warnings = {} }, {}
    for stream, content in pairs { stdout = stdout, stderr = stderr or "" } do
      os.remove(box:path(stream)) -- some file systems sync a file that is written anew
      paths[stream] = box:write(stream, content)
    end
    metrics.extract(wanted, run, box.dir, paths)
    return run
  end
end

return printed
