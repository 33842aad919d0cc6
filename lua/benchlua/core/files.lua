---@meta
-- Declarations of the C core: files, folders and sockets.

---@class benchlua.core
local core = {}

---@param path string
---@return number? # the bytes that a user may still write on its disk, if the disk says
function core.free_space(path) end

---Whether its file system can free a part of a file.
---@param file file*
---@return boolean
function core.can_trim(file) end

---@param path string
---@return string? # changes whenever the file does; nil unless it is a regular file
---@return integer? # when it or its name was last changed, in ns; no program can set that back
---@return integer? # when it was last modified, in ns
function core.stamp(path) end

---Adds bytes to a checksum, which tells files apart and is no seal.
---@param bytes string
---@param digest integer
---@return integer
function core.digest(bytes, digest) end

---This and the next four take absolute paths, and follow no link in any part of them.
---@param path string
---@param mode ("r"|"w"|"a"|"r+"|"w+"|"a+")?
---@param permissions integer? for the file, new or old
---@return file*?, string?, integer?
function core.open(path, mode, permissions) end

---@param path string
---@param mode integer?
---@param owner integer?
---@return boolean?, string?, integer?
function core.mkdir(path, mode, owner) end

---@param path string a folder
---@param mode integer
---@return boolean?, string?, integer?
function core.chmod(path, mode) end

---Makes these functions fail under `folder` in every thread, once `witness` is gone or replaced.
---@param folder string? nil ends the guard
---@param witness string? a file that the caller keeps open
---@return boolean?, string?, integer?
function core.guard(folder, witness) end

---@param from string
---@param to string
---@return boolean?, string?, integer?
function core.rename(from, to) end

---@param path string a file or an empty folder
---@return boolean?, string?, integer?
function core.remove(path) end

---@param path string
---@return string?, string?, integer?
function core.realpath(path) end

---@param file file*
---@return boolean?, string?
function core.sync(file) end

---Takes a lock that lasts until the file is closed, without waiting for it.
---@param file file*
---@return boolean?, string?, integer?
function core.lock(file) end

---@param file file*
---@param size integer
---@return boolean?, string?
function core.truncate(file, size) end

---@param file file*
---@return boolean
function core.is_terminal(file) end

---The whole of an open file, read afresh.
---@param file file*
---@return string?, string?
function core.reread(file) end

---Write to the ends as to any file, and read with `receive`.
---@return file*, file*
function core.socketpair() end

---@return file* reading, file* writing
function core.pipe() end

---A pseudo-terminal, to be used like a pipe.
---@return file*? reading, file* writing
function core.terminal() end

---An empty file that needs no disk, as /tmp may be full or read-only.
---@return file*
function core.memory_file() end

---@param file file*
---@param deadline number?
---@return string|false|nil # what has arrived; false if nothing has, nil at the end
function core.receive(file, deadline) end
