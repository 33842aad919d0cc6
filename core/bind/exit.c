/* The end of the process. */
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "../process.h"
#include "state.h"

/* Whether any write to standard output has failed, a script's `print` included. It is no fault if
 * the reader has left, as `head` does. */
static bool exit_lost_output(void) {
  fflush_unlocked(stdout);
  struct pollfd reader = {.fd = STDOUT_FILENO};
  return ferror_unlocked(stdout) && poll(&reader, 1, 0) == 0;
}

void bind_exit_with(lua_State *L, int status) {
  state_close(L);
  process_finish_all();
  if (exit_lost_output()) {
    dprintf(STDERR_FILENO, "benchlua: standard output is incomplete, as a write to it failed\n");
    if (status < 2) status = 2;
  }
  if (!bind_threads_running()) exit(status);
  /* An abandoned thread may hold a stdio lock, which exit would wait for. */
  _exit(status);
}

static int exit_from_lua(lua_State *L) { bind_exit_with(L, (int)luaL_checkinteger(L, 1)); }

void bind_exit(lua_State *L) {
  static const luaL_Reg functions[] = {{"exit", exit_from_lua}, {0}};
  luaL_setfuncs(L, functions, 0);
}
