/* One executable with two roles: the Lua host, and the supervisor that the host starts. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "bind/state.h"
#include "interrupt.h"
#include "process.h"
#include "sampler/bind/sampler.h"
#include "supervisor.h"

static const binding BINDINGS[] = {
    bind_burn,      bind_cells,  bind_counter, bind_exit,     bind_files, bind_gaussian,
    bind_interrupt, bind_pipes,  bind_process, bind_sampler,  bind_scan,  bind_shell,
    bind_split,     bind_system, bind_thread,  bind_topology, NULL,
};

static int main_in_lua(lua_State *L) {
  char **argv = lua_touserdata(L, 1);
  state_require(L, "benchlua.cli");
  lua_newtable(L);
  for (int i = 1; argv[i]; i++) {
    lua_pushstring(L, argv[i]);
    lua_rawseti(L, -2, i);
  }
  lua_call(L, 1, 1);
  return 1;
}

int main(int argc, char **argv) {
  if (argc == 0) return 2;
  if (strcmp(argv[0], SUPERVISOR_NAME) == 0) return supervisor_main();

  /* With a standard stream closed, a results file would take its number and its output. */
  int spare = open("/dev/null", O_RDWR);
  while (spare >= 0 && spare <= STDERR_FILENO) spare = dup(spare);
  fcntl(spare, F_SETFD, FD_CLOEXEC);
  process_null_device = spare;

  lua_State *L = state_open(BINDINGS);
  if (!L) {
    perror("benchlua");
    return 2;
  }
  interrupt_catch_signals();
  lua_pushcfunction(L, main_in_lua);
  lua_pushlightuserdata(L, argv);
  if (lua_pcall(L, 1, 1, 0) != LUA_OK) {
    fprintf(stderr, "benchlua: %s\n", lua_tostring(L, -1));
    bind_exit_with(L, 2);
  }
  bind_exit_with(L, (int)lua_tointeger(L, -1));
}
