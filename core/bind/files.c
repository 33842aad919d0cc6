/* What Lua's io and LuaFileSystem lack. All of it takes and gives ordinary Lua files. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "../nofollow.h"
#include "bind.h"

enum { READ_SIZE = 16384 };

static int files_open(lua_State *L) {
  static const char *const modes[] = {"r", "w", "a", "r+", "w+", "a+", NULL};
  static const int flags[] = {
      O_RDONLY, O_WRONLY | O_CREAT | O_TRUNC, O_WRONLY | O_CREAT | O_APPEND,
      O_RDWR,   O_RDWR | O_CREAT | O_TRUNC,   O_RDWR | O_CREAT | O_APPEND,
  };
  const char *path = luaL_checkstring(L, 1);
  int mode = luaL_checkoption(L, 2, "r", modes);
  int permissions = (int)luaL_optinteger(L, 3, -1);
  luaL_Stream *file = bind_new_file(L);
  int fd = nofollow_open(path, flags[mode], permissions);
  if (fd >= 0 || errno != ELOOP) return bind_adopt(L, file, fd, modes[mode], path);
  lua_pushnil(L);
  lua_pushfstring(L, "%s: refused, as it is a link or a special file", path);
  lua_pushinteger(L, ELOOP);
  return 3;
}

static int files_mkdir(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  int mode = (int)luaL_optinteger(L, 2, -1);
  uid_t owner = (uid_t)luaL_optinteger(L, 3, -1);
  return luaL_fileresult(L, nofollow_mkdir(path, mode, owner) == 0, path);
}

static int files_chmod(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  return luaL_fileresult(L, nofollow_chmod(path, (mode_t)luaL_checkinteger(L, 2)) == 0, path);
}

static int files_rename(lua_State *L) {
  const char *to = luaL_checkstring(L, 2);
  return luaL_fileresult(L, nofollow_rename(luaL_checkstring(L, 1), to) == 0, to);
}

static int files_remove(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  return luaL_fileresult(L, nofollow_remove(path) == 0, path);
}

static int files_guard(lua_State *L) {
  const char *folder = luaL_optstring(L, 1, NULL);
  const char *witness = folder ? luaL_checkstring(L, 2) : NULL;
  return luaL_fileresult(L, nofollow_guard(folder, witness) == 0, witness);
}

static int files_realpath(lua_State *L) {
  char resolved[PATH_MAX];
  const char *path = luaL_checkstring(L, 1);
  if (!realpath(path, resolved)) return bind_failure(L, errno, path);
  lua_pushstring(L, resolved);
  return 1;
}

static int files_sync(lua_State *L) {
  return luaL_fileresult(L, fdatasync(bind_descriptor(L, 1)) == 0, NULL);
}

static int files_lock(lua_State *L) {
  struct flock whole = {.l_type = F_WRLCK};
  return luaL_fileresult(L, fcntl(bind_descriptor(L, 1), F_SETLK, &whole) == 0, NULL);
}

static int files_truncate(lua_State *L) {
  return luaL_fileresult(L, ftruncate(bind_descriptor(L, 1), luaL_checkinteger(L, 2)) == 0, NULL);
}

static int files_free_space(lua_State *L) {
  struct statvfs disk;
  const char *path = luaL_checkstring(L, 1);
  if (statvfs(path, &disk)) return bind_failure(L, errno, path);
  if (disk.f_blocks == 0) return 0; /* the file system does not report its size */
  lua_pushnumber(L, (lua_Number)disk.f_bavail * (lua_Number)disk.f_frsize);
  return 1;
}

static int files_can_trim(lua_State *L) {
  int flags = FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, fd = bind_descriptor(L, 1);
  lua_pushboolean(L, fallocate(fd, flags, lseek(fd, 0, SEEK_END), 1) == 0);
  return 1;
}

static int files_stamp(lua_State *L) {
  struct stat file;
  if (stat(luaL_checkstring(L, 1), &file) || !S_ISREG(file.st_mode)) return 0;
  lua_pushfstring(L, "%I %I %I.%I", (lua_Integer)file.st_ino, (lua_Integer)file.st_size,
                  (lua_Integer)file.st_mtim.tv_sec, (lua_Integer)file.st_mtim.tv_nsec);
  lua_pushinteger(L, bind_nanoseconds(file.st_ctim));
  lua_pushinteger(L, bind_nanoseconds(file.st_mtim));
  return 3;
}

/* It takes eight bytes a step. The shift mixes the high bits into the low ones, which multiplying
 * alone would not do. */
static int files_digest(lua_State *L) {
  size_t size;
  const char *bytes = luaL_checklstring(L, 1, &size);
  uint64_t digest = (uint64_t)luaL_checkinteger(L, 2);
  for (size_t at = 0; at < size; at += sizeof digest) {
    uint64_t word = 0;
    memcpy(&word, bytes + at, size - at < sizeof word ? size - at : sizeof word);
    digest = (digest ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    digest ^= digest >> 32;
  }
  lua_pushinteger(L, (lua_Integer)digest);
  return 1;
}

static int files_is_terminal(lua_State *L) {
  lua_pushboolean(L, isatty(bind_descriptor(L, 1)));
  return 1;
}

/* It reads from the start and bypasses stdio, so one sample of a file in /proc costs two system
 * calls. */
static int files_reread(lua_State *L) {
  int fd = bind_descriptor(L, 1);
  char chunk[READ_SIZE];
  size_t filled = 0;
  int chunks = 0;
  for (ssize_t size = 1; size > 0;) {
    size =
        pread(fd, chunk + filled, sizeof chunk - filled, (off_t)chunks * READ_SIZE + (off_t)filled);
    if (size < 0) return bind_failure(L, errno, NULL);
    filled += (size_t)size;
    if (size > 0 && filled < sizeof chunk) continue;
    luaL_checkstack(L, 1, "the file is too large");
    lua_pushlstring(L, chunk, filled);
    chunks++;
    filled = 0;
  }
  lua_concat(L, chunks);
  return 1;
}

static int files_memory_file(lua_State *L) {
  luaL_Stream *file = bind_new_file(L);
  int fd = memfd_create("benchlua", MFD_CLOEXEC);
  return fd < 0 ? bind_failure(L, errno, NULL) : bind_adopt(L, file, fd, "r+", NULL);
}

void bind_files(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"open", files_open},         {"mkdir", files_mkdir},
      {"chmod", files_chmod},       {"rename", files_rename},
      {"remove", files_remove},     {"realpath", files_realpath},
      {"sync", files_sync},         {"lock", files_lock},
      {"truncate", files_truncate}, {"free_space", files_free_space},
      {"can_trim", files_can_trim}, {"stamp", files_stamp},
      {"digest", files_digest},     {"is_terminal", files_is_terminal},
      {"reread", files_reread},     {"memory_file", files_memory_file},
      {"guard", files_guard},       {0},
  };
  luaL_setfuncs(L, functions, 0);
}
