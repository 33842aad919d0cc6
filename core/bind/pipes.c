/* Pipes, socket pairs and pseudo-terminals, as ordinary Lua files. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

#include "../interrupt.h"
#include "bind.h"

enum { READ_SIZE = 16384 };

static int pipes_pair(lua_State *L, int (*make)(int ends[2]), const char *first_mode) {
  luaL_Stream *first = bind_new_file(L), *second = bind_new_file(L);
  int ends[2];
  if (make(ends)) return bind_failure(L, errno, NULL);
  if (bind_adopt(L, first, ends[0], first_mode, NULL) != 1) {
    close(ends[1]);
    return 3;
  }
  return bind_adopt(L, second, ends[1], "w", NULL) == 1 ? 2 : 3;
}

static int pipes_make_sockets(int ends[2]) {
  return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
}

static int pipes_make_pipe(int ends[2]) { return pipe2(ends, O_CLOEXEC); }

/* The terminal is raw, so that the bytes come out as they went in. */
static int pipes_make_terminal(int ends[2]) {
  const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  char name[PATH_MAX];
  struct termios modes;
  ends[0] = posix_openpt(flags);
  if (ends[0] < 0) return -1;
  bool is_ready =
      !unlockpt(ends[0]) && !ptsname_r(ends[0], name, sizeof name) && !tcgetattr(ends[0], &modes);
  ends[1] = is_ready ? open(name, flags) : -1;
  if (ends[1] < 0) {
    close(ends[0]);
    return -1;
  }
  cfmakeraw(&modes);
  tcsetattr(ends[1], TCSANOW, &modes);
  ioctl(ends[1], TIOCSWINSZ, &(struct winsize){.ws_row = 24, .ws_col = 200});
  return 0;
}

static int pipes_terminal(lua_State *L) { return pipes_pair(L, pipes_make_terminal, "r"); }

static int pipes_socketpair(lua_State *L) { return pipes_pair(L, pipes_make_sockets, "w"); }

static int pipes_pipe(lua_State *L) { return pipes_pair(L, pipes_make_pipe, "r"); }

static int pipes_receive(lua_State *L) {
  int fd = bind_descriptor(L, 1);
  if (interrupt_wait(fd, bind_to_nanoseconds(L, 2)) != WAKE_READABLE) {
    bind_interrupt_check(L);
    lua_pushboolean(L, false);
    return 1;
  }
  char chunk[READ_SIZE];
  ssize_t size = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof chunk));
  if (size <= 0) return 0;
  lua_pushlstring(L, chunk, (size_t)size);
  return 1;
}

void bind_pipes(lua_State *L) {
  static const luaL_Reg functions[] = {{"pipe", pipes_pipe},
                                       {"socketpair", pipes_socketpair},
                                       {"terminal", pipes_terminal},
                                       {"receive", pipes_receive},
                                       {0}};
  luaL_setfuncs(L, functions, 0);
}
