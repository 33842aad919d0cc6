-- Copies files, or a command's output, at the start and at the end of a run.

local bench = require "benchlua"

local snapshot = {
  name = "snapshot",
  description = "copies of files, or a command's output, at the start and end of a run",
  options = {
    files = "a list of paths; /proc/interrupts becomes snapshot-proc_interrupts.start and .end",
    command = "a string or a list; its output becomes snapshot.start and snapshot.end",
  },
}

function snapshot:check()
  local paths, command = self.files or { "" }, self.command or ""
  assert(type(paths) == "table" and type(paths[1]) == "string", "files: expected a list of paths")
  assert(type(command) == "string" or type(command) == "table", "command: expected text or a list")
  if not self.files and not self.command then
    error('say what to copy: bench.collector("snapshot", { files = { "/proc/meminfo" } })', 0)
  end
end

function snapshot:copy(path, target)
  local content, problem = bench.read(path)
  if not content then return table.insert(self.notes, "cannot copy " .. problem) end
  local file <close> = assert(io.open(target, "w"))
  assert(file:write(content))
  assert(file:flush())
end

function snapshot:take(moment)
  local stem, taken = self.outdir .. "/" .. self.run.name, {}
  for index, path in ipairs(self.files or {}) do
    local name = bench.file_name((path:gsub("^/", "")))
    if taken[name] then name = name .. "-" .. index end
    taken[name] = true
    self:copy(path, ("%s-%s.%s"):format(stem, name, moment))
  end
  if self.command then
    local output <close> = assert(io.open(stem .. "." .. moment, "w"))
    local child <close> = bench.spawn { command = self.command, stdout = output, stderr = output }
    local problem = child:wait().error
    if problem then table.insert(self.notes, "its command failed: " .. problem) end
  end
end

function snapshot:getinfo() return 3600, true end

function snapshot:start()
  self.notes = {}
  self:take "start"
end

function snapshot:stop() self:take "end" end

return snapshot
