-- What a command needs in a copy beside its revision: files that git does not hold. Programs
-- that were built in the checkout are never among them, as they would be the same on both sides.

local build = require "benchlua.plan.build"
local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local git = require "benchlua.host.git"
local lfs = require "lfs"
local program_files = require "benchlua.host.command.program_files"
local programs = require "benchlua.host.command.programs"
local snapshot = require "benchlua.run.copies.snapshot"
local tables = require "benchlua.base.tables"

local inputs = {}

---By copy, the paths already dealt with. A file that `prepare` removes must not come back.
local seen = {}

---The copies in which the server or the command is known to run code of the copy's own.
local runs_own_code = {}

local function is_new(root, path)
  seen[root] = seen[root] or {}
  local was_seen = seen[root][path]
  seen[root][path] = true
  return not was_seen
end

---If the revision has a folder of that name too, only the files that it lacks are linked.
local function link(root, path)
  local mode = lfs.symlinkattributes(root .. path, "mode")
  for _, name in ipairs(mode == "directory" and files.list(path) or {}) do
    link(root, path .. "/" .. name)
  end
  if mode then return end
  files.make_folders(root .. files.split(path))
  fault.check(lfs.link(path, root .. path, true))
end

---Call it for each new copy, before its build.
---@param plan benchlua.Plan
---@param root string
function inputs.begin(plan, root)
  seen[root], runs_own_code[root] = nil, nil
  for _, path in ipairs(plan.revisions.links or {}) do
    fault.within("--link", link, root, path)
  end
end

---A script that git does not ignore is the user's own work, such as one that drives the program.
local function was_built(path, is_ignored)
  local file <close> = io.open(path, "rb")
  local start = file and file:read(1 << 10) or ""
  return start:find "^\127ELF" or program_files.is_program(path) and (is_ignored or start:find "\0")
end

---Files of the checkout are copied, since the command may write to them.
---@param path string a file, a folder or a glob
local function lend(top, root, path)
  local real, parent, name = core.realpath(path), files.split(path)
  if real and not files.is_inside(real, top) then
    local may_be_built = files.is_inside(path, top) and was_built(path, true)
    return may_be_built or pcall(link, root, path) -- if that fails, so does the command
  end
  local is_ours = files.is_inside(core.realpath(parent) or "", top)
  if not is_ours or not (real or name:find "[*?[]") then return end
  local others = git.files(parent, "--others", "./" .. name)
  local is_own = tables.set(git.files(parent, "--others", "--exclude-standard", "./" .. name))
  local function is_built(it) return was_built(parent .. "/" .. it, not is_own[it]) end
  for _, other in ipairs(not tables.find(others, is_built) and others or {}) do
    local from = parent .. "/" .. other
    local is_wanted = real or not is_own[other] -- a glob such as *.c must not take in new sources
    if is_wanted and not files.identity(root .. from) then snapshot.copy(from, root .. from) end
  end
end

---Gives a point's copy the files that a command names, and that only the user's folders have.
---@param plan benchlua.Plan
---@param params benchlua.Params
---@param launch {command: string|string[], cwd: string, env: table<string, string>}
function inputs.lend(plan, params, launch)
  local root, words = build.copy(plan, params), programs.words(launch.command)
  if not files.is_inside(launch.cwd, root) then return end
  for _, value in pairs(launch.env) do
    words[#words + 1] = value
  end
  for index, word in ipairs(words) do
    local is_written = word:find ">" or (words[index - 1] or ""):find ">$"
    for part in word:gmatch "[^:=<>\0]+" do
      local path = files.plain(launch.cwd:sub(#root + 1) .. "/" .. part)
      local is_due = not part:find "^/" and is_new(root, path)
      if is_due and not files.identity(root .. path) then
        local parent = files.split(path)
        if not is_written then lend(plan.revisions.top, root, path) end
        if files.is_folder(parent) then pcall(files.make_folders, root .. parent) end
      end
    end
  end
end

---Raises if a server or a command runs a program of the user's checkout, as by an absolute path or
---the PATH, and nothing has run one of the copy.
---@param plan benchlua.Plan
---@param params benchlua.Params
---@param launch benchlua.Launch
function inputs.check_program(plan, params, launch)
  local root, stray = build.copy(plan, params), nil
  if runs_own_code[root] then return end
  for _, path in pairs(program_files.of(launch, {})) do
    runs_own_code[root] = files.is_inside(path, plan.ledger.root)
    if runs_own_code[root] then return end
    local is_theirs = files.is_inside(core.realpath(path) or "", plan.revisions.top)
    stray = is_theirs and not snapshot.link_of(plan, path) and path or stray
  end
  local cause = "the command runs %s of your checkout, which is the same for every revision: "
    .. "name it by a relative path, or if it is only a tool, share it with --link"
  return stray and fault.raise(cause, stray)
end

return inputs
