/* io.popen and os.execute, replaced by versions that are safe beside other threads. */
#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bind.h"

static int shell_pclose(lua_State *L) {
  luaL_Stream *file = luaL_checkudata(L, 1, LUA_FILEHANDLE);
  int status = pclose(file->f);
  if (status != -1) errno = 0; /* luaL_execresult reads it */
  return luaL_execresult(L, status);
}

/* Lua's io.popen first flushes every stream of the process. That would wait for any collector that
 * is blocked in a read, while holding the lock of all streams. */
static int shell_popen(lua_State *L) {
  static const char *const modes[] = {"r", "w", NULL};
  const char *command = luaL_checkstring(L, 1);
  const char *mode = luaL_checkoption(L, 2, "r", modes) == 0 ? "re" : "we";
  luaL_Stream *file = bind_new_file(L);
  fflush(stdout);
  file->f = popen(command, mode);
  if (!file->f) return bind_failure(L, errno, command);
  file->closef = shell_pclose;
  return 1;
}

/* system(3) makes the whole process ignore Ctrl-C while it waits. */
static int shell_execute(lua_State *L) {
  if (lua_isnoneornil(L, 1)) {
    lua_pushboolean(L, true);
    return 1;
  }
  char *arguments[] = {"sh", "-c", (char *)luaL_checkstring(L, 1), NULL};
  pid_t child;
  int status, error = posix_spawn(&child, "/bin/sh", NULL, NULL, arguments, environ);
  if (error) return bind_failure(L, error, NULL);
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) return bind_failure(L, errno, NULL);
    bind_interrupt_check(L);
  }
  errno = 0;
  return luaL_execresult(L, status);
}

static void shell_replace(lua_State *L, const char *library, const char *name,
                          lua_CFunction function) {
  lua_getglobal(L, library);
  lua_pushcfunction(L, function);
  lua_setfield(L, -2, name);
  lua_pop(L, 1);
}

void bind_shell(lua_State *L) {
  shell_replace(L, "io", "popen", shell_popen);
  shell_replace(L, "os", "execute", shell_execute);
}
