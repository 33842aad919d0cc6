-- Runs cases on this machine, for the corpus and for the benchmarks.

local files = require "benchlua.base.files"
local sandbox = require "tests.support.sandbox"
local stacks = require "tests.support.stacks"

local trials = {}

-- Runs a case into each of the named folders, which lie in `parent` or else in a sandbox.
-- `take` gets each folder, or false if benchlua failed, and its name.
-- Returns nil and what is lacking, if the case cannot be set up.
function trials.run(group, case, names, parent, take)
  local _ <close> = setmetatable({}, { __close = sandbox.clean })
  local box = sandbox.new()
  local setting <close>, lacking = case.trial.prepare(case, box)
  if not setting then return nil, lacking end
  for _, name in ipairs(names) do
    local folder = ("%s/%s"):format(parent or box.dir, name)
    if files.is_folder(folder) then files.remove_tree(folder) end
    files.make_folders((files.split(folder)))
    local launcher = group.denied and stacks.WITHOUT_PERF or ""
    local ended = case.trial.run(case, box, setting, folder, launcher)
    if ended.status ~= 0 then
      print(("%s: exit status %d\n%s"):format(name, ended.status, ended.err))
    end
    take(ended.status == 0 and folder, name)
  end
  return true
end

return trials
