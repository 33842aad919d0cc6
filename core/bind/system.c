/* Facts about this process and machine that no file tells, and what Lua lacks of libm. */
#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "../clock.h"
#include "bind.h"

enum { MAX_GROUPS = 4096, PASSWD_SIZE = 16384 };

static int system_cpus(lua_State *L) {
  struct cpuset allowed;
  if (sched_getaffinity(getpid(), sizeof allowed, allowed.bits))
    return bind_failure(L, errno, NULL);
  int total = CPU_COUNT_S(sizeof allowed, allowed.bits);
  lua_createtable(L, total, 0);
  for (int cpu = 0, count = 0; count < total; cpu++) {
    if (!cpuset_has(&allowed, cpu)) continue;
    lua_pushinteger(L, cpu);
    lua_rawseti(L, -2, ++count);
  }
  return 1;
}

static int system_pin(lua_State *L) {
  struct cpuset wanted = {0};
  bind_to_cpus(L, 1, &wanted);
  return luaL_fileresult(L, sched_setaffinity(0, sizeof wanted, wanted.bits) == 0, NULL);
}

static int system_user(lua_State *L) {
  struct passwd entry, *user = NULL;
  char strings[PASSWD_SIZE];
  if (lua_isinteger(L, 1)) {
    getpwuid_r((uid_t)lua_tointeger(L, 1), &entry, strings, sizeof strings, &user);
  } else {
    getpwnam_r(luaL_checkstring(L, 1), &entry, strings, sizeof strings, &user);
  }
  gid_t groups[MAX_GROUPS];
  int count = MAX_GROUPS;
  if (!user || getgrouplist(user->pw_name, user->pw_gid, groups, &count) < 0) return 0;
  lua_newtable(L);
  bind_set_integer(L, "uid", user->pw_uid);
  bind_set_integer(L, "gid", user->pw_gid);
  bind_set_text(L, "name", user->pw_name);
  bind_set_text(L, "home", user->pw_dir);
  lua_createtable(L, count, 0);
  for (int i = 0; i < count; i++) {
    lua_pushinteger(L, groups[i]);
    lua_rawseti(L, -2, i + 1);
  }
  lua_setfield(L, -2, "groups");
  return 1;
}

static int system_process_time(lua_State *L) {
  clockid_t clock;
  if (clock_getcpuclockid((pid_t)luaL_checkinteger(L, 1), &clock)) return 0;
  int64_t time = clock_read(clock);
  if (time < 0) return 0;
  bind_push_seconds(L, time);
  return 1;
}

static const struct {
  const char *name;
  int value;
} CONSTANTS[] = {{"EACCES", EACCES},  {"EAGAIN", EAGAIN}, {"EEXIST", EEXIST}, {"EMFILE", EMFILE},
                 {"ENFILE", ENFILE},  {"ENOENT", ENOENT}, {"ENOMEM", ENOMEM}, {"EPERM", EPERM},
                 {"EPIPE", EPIPE},    {"EXDEV", EXDEV},   {"SIGINT", SIGINT}, {"SIGKILL", SIGKILL},
                 {"SIGTERM", SIGTERM}};

void bind_system(lua_State *L) {
  static const luaL_Reg functions[] = {{"cpus", system_cpus},
                                       {"pin", system_pin},
                                       {"user", system_user},
                                       {"process_time", system_process_time},
                                       {0}};
  luaL_setfuncs(L, functions, 0);
  bind_set_integer(L, "pid", getpid());
  bind_set_integer(L, "uid", geteuid());
  bind_set_integer(L, "ticks_per_second", sysconf(_SC_CLK_TCK));
  bind_set_integer(L, "page_size", sysconf(_SC_PAGESIZE));
  for (size_t i = 0; i < sizeof CONSTANTS / sizeof *CONSTANTS; i++) {
    bind_set_integer(L, CONSTANTS[i].name, CONSTANTS[i].value);
  }
}
