-- The working tree as it stood before the first build, in builds/working-tree, so that later edits
-- change nothing. Plain files are copied, since git would write to the user's repository.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local folder = require "benchlua.store.folder"
local git = require "benchlua.host.git"
local json = require "benchlua.base.json"
local kept = require "benchlua.host.command.kept"
local lfs = require "lfs"
local process = require "benchlua.host.command.process"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local snapshot = {}

local NAME = "working-tree"

---Copies a file or a link, and nothing else. Its folder is made.
---@param from string
---@param to string
function snapshot.copy(from, to)
  local about = lfs.symlinkattributes(from) or {}
  if about.mode ~= "file" and about.mode ~= "link" then return end
  files.make_folders((files.split(to)))
  if about.mode == "link" then return fault.check(lfs.link(about.target, to, true)) end
  local source <close> = fault.check(io.open(from, "rb"))
  local target <close> = fault.check(core.open(to, "w", files.mode(from)))
  kept.copy(source, 0, target, 0)
end

---@param plan benchlua.Plan
---@param path string
---@return string? # the path of --link that holds it
function snapshot.link_of(plan, path)
  return tables.find(plan.revisions.links or {}, function(it) return files.is_inside(path, it) end)
end

local function is_in_results(path, top)
  if #path <= #top then return false end
  local is_one = files.identity(path .. "/experiment.json") and files.identity(path .. "/.lock")
  return is_one or is_in_results(files.split(path), top)
end

---An untracked file keeps its age, so `make` takes a program that was left there for outdated.
---@param copied string[] gets the user's paths
local function copy_tree(plan, top, target, copied)
  local is_tracked = tables.set(git.files(top, "--cached"))
  local untracked = tables.set(git.files(top, "--others", "--exclude-standard"))
  for _, name in ipairs(tables.keys(tables.merge(is_tracked, untracked))) do
    local from, to = top .. "/" .. name, target .. "/" .. name
    local about = lfs.symlinkattributes(from) or {}
    if about.mode == "directory" then
      files.make_folders(to)
      if files.identity(from .. "/.git") then copy_tree(plan, from, to, copied) end
    elseif is_tracked[name] or not (is_in_results(from, top) or snapshot.link_of(plan, from)) then
      snapshot.copy(from, to)
      if about.mode == "file" and about.size > 0 then copied[#copied + 1] = from end
      if about.mode == "file" and untracked[name] then
        lfs.touch(to, about.access, about.modification)
      end
    end
  end
end

---Takes the snapshot, unless the folder has it. A finished folder has lost it, and gets a new one
---only if the files are unchanged. Empty and new files do not count: they may be benchlua's output.
---@param plan benchlua.Plan
function snapshot.take(plan)
  local parent, copied = plan.ledger.root .. "/builds", {}
  local path, draft = parent .. "/" .. NAME, parent .. "/draft.tree"
  if files.is_folder(path .. ".tree") then return end
  if files.identity(draft) then files.remove_tree(draft) end
  files.make_folders(draft)
  fault.within("cannot copy the working tree", copy_tree, plan, plan.revisions.top, draft, copied)
  local digests, before = {}, json.decode(files.read_stored(path .. ".json") or "{}") or {}
  for _, file in ipairs(copied) do
    digests[text.utf8(file)] = plan.rebuilt.digest_of(file)
  end
  local changed = tables.find(
    tables.keys(before),
    function(it) return before[it] ~= digests[it] end
  )
  if changed then plan.rebuilt:object_to(changed) end
  if not next(before) then
    folder.write_json(parent, NAME .. ".json", digests, true, plan.file_mode)
  end
  fault.check(core.rename(draft, path .. ".tree"))
end

---@param plan benchlua.Plan
---@param target string a folder that is yet to be made
function snapshot.restore(plan, target)
  files.make_folders((files.split(target)))
  local source = ("%s/builds/%s.tree"):format(plan.ledger.root, NAME)
  local outcome, _, errors = process.capture { command = { "cp", "-RPp", source, target } }
  if outcome.error then fault.raise(errors:match "[^\n]+" or outcome.error) end
end

return snapshot
