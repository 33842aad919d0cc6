-- The scratch copy of a revision. It is a repository of its own, which borrows the user's objects,
-- so a build can ask git for its version, and cannot reach the user's index.

local build = require "benchlua.plan.build"
local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local git = require "benchlua.host.git"
local inputs = require "benchlua.run.copies.inputs"
local screen = require "benchlua.base.screen"
local snapshot = require "benchlua.run.copies.snapshot"
local tables = require "benchlua.base.tables"

local copies = {}

---The repository's own settings that decide what a checked-out file holds.
local CONVERSIONS = [[^(filter\.|core\.(autocrlf|eol)$)]]

---The repository of a submodule that was removed still names a working tree, which is gone.
local function ask(repository, ...) return git.try(repository, "--work-tree=.", ...) end

local function git_path(repository, name)
  return files.absolute(fault.check(ask(repository, "rev-parse", "--git-path", name)), repository)
end

local function borrow(repository, commit, folder)
  files.make_folders(folder)
  local only_if_needed = { #commit > 40 and "--object-format=sha256" or nil } -- old gits lack it
  git.run(folder, "init", "--template=", table.unpack(only_if_needed))
  local tags = ask(repository, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
    or ""
  for name, content in pairs {
    ["objects/info/alternates"] = git_path(repository, "objects") .. "\n",
    ["info/attributes"] = files.read(git_path(repository, "info/attributes")),
    shallow = files.read(git_path(repository, "shallow")),
    ["packed-refs"] = tags ~= "" and tags .. "\n" or nil,
    HEAD = commit .. "\n",
  } do
    files.make_folders((files.split(folder .. "/.git/" .. name)))
    files.replace(folder .. "/.git/" .. name, content)
  end
  local settings = ask(repository, "config", "-z", "--local", "--get-regexp", CONVERSIONS)
  for key, value in (settings or ""):gmatch "([^\0\n]+)\n([^\0]*)" do
    git.run(folder, "config", key, value)
  end
end

---A submodule that has since been moved or removed is still in .git/modules/, under its name.
local function submodule_at(repository, path, folder)
  if files.identity(repository .. "/" .. path .. "/.git") then return repository .. "/" .. path end
  local listed = git.try(folder, "config", "-z", "--file", ".gitmodules", "--list") or ""
  for name, place in listed:gmatch "submodule%.([^\0\n]+)%.path\n([^\0]*)" do
    local kept = place == path and git_path(repository, "modules/" .. name)
    if kept and files.is_folder(kept) then return kept end
  end
end

local function check_out(repository, commit, folder)
  if not ask(repository, "cat-file", "-e", commit) then
    fault.raise("%s lacks the commit %s: run `git fetch` there", repository, commit)
  end
  borrow(repository, commit, folder)
  local done, problem =
    git.try(folder, "read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD")
  if not done then
    fault.raise("%s. If this is a partial clone, make a whole one, with no --filter", problem)
  end
  for _, entry in ipairs(git.files(folder, "--stage")) do
    local own, path = entry:match "^160000 (%x+) %d\t(.*)$"
    local source = path and submodule_at(repository, path, folder)
    if source then
      check_out(source, own, folder .. "/" .. path)
    elseif path then
      local warning = "the submodule %s is not fetched, so it is empty in the copies too: "
        .. "`git submodule update --init --recursive` fetches it"
      screen.warn(warning:format(path))
    end
  end
end

local function fill(plan, revision, root)
  local top = plan.revisions.top
  if revision.subject then return check_out(top, revision.commit, root .. top) end
  snapshot.restore(plan, root .. top)
  borrow(top, revision.commit, root .. top)
  git.run(root .. top, "read-tree", "HEAD")
end

---Raises if one of the two revisions that were named cannot be had.
---@param plan benchlua.Plan
---@param params benchlua.Params
---@return string? failure to check out a commit between those
function copies.make(plan, params)
  local own, root = assert(plan.revisions), build.copy(plan, params)
  local revision =
    assert(tables.find(own.commits, function(it) return it.id == params.revision end))
  if not own.commits[#own.commits].subject then snapshot.take(plan) end
  fault.check(core.mkdir(root))
  local ok, problem = pcall(fill, plan, revision, root)
  if not ok then
    local failure = ("cannot check out %s: %s"):format(revision.name, problem)
    return (revision.id == own.old or revision.id == own.new) and fault.raise(failure) or failure
  end
  files.make_folders(root .. plan.script.cwd) -- the revision may lack the user's current folder
  inputs.begin(plan, root)
end

return copies
