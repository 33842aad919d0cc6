/* An OS thread with a Lua state of its own. It shares nothing with its parent but a socket. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "../clock.h"
#include "../interrupt.h"
#include "state.h"

#define CLASS "benchlua.thread"

/* A stuck thread outlives its handle, so whichever of the two lets go last frees this. */
struct thread {
  pthread_t id;
  atomic_int owners;
  atomic_llong mark;
  int socket;
  const binding *bindings;
  char module[64], error[512];
};

static _Thread_local struct thread *own_thread;
static atomic_int unjoined;

static void thread_release(struct thread *thread) {
  if (atomic_fetch_sub(&thread->owners, 1) == 1) free(thread);
}

static int thread_in_lua(lua_State *L) {
  state_require(L, own_thread->module);
  luaL_Stream *file = bind_new_file(L);
  int socket = fcntl(own_thread->socket, F_DUPFD_CLOEXEC, 0);
  if (bind_adopt(L, file, socket, "w", NULL) != 1) return luaL_error(L, "%s", strerror(errno));
  lua_call(L, 1, 0);
  return 0;
}

static void *thread_main(void *argument) {
  struct thread *thread = own_thread = argument;
  prctl(PR_SET_TIMERSLACK, 1);
  lua_State *L = state_open(thread->bindings);
  if (L) {
    lua_pushcfunction(L, thread_in_lua);
    if (lua_pcall(L, 0, 0, 0) != LUA_OK) {
      const char *message = lua_isstring(L, -1) ? lua_tostring(L, -1) : "an error object";
      snprintf(thread->error, sizeof thread->error, "%s", message);
    }
    state_close(L);
  } else {
    snprintf(thread->error, sizeof thread->error, "%s", strerror(errno));
  }
  /* Closing the socket tells the parent that a join will not block, so it comes last. */
  close(thread->socket);
  thread_release(thread);
  return NULL;
}

static int thread_new(lua_State *L) {
  const char *module = luaL_checkstring(L, 1);
  int socket = bind_descriptor(L, 2);
  struct thread **handle = bind_new_object(L, CLASS, sizeof(struct thread *));
  struct thread *thread = calloc(1, sizeof *thread);
  if (!thread) return bind_failure(L, errno, "cannot start a thread");
  snprintf(thread->module, sizeof thread->module, "%s", module);
  thread->owners = 2;
  thread->bindings = state_bindings(L);
  thread->socket = fcntl(socket, F_DUPFD_CLOEXEC, 0);
  int error = thread->socket < 0 ? errno : pthread_create(&thread->id, NULL, thread_main, thread);
  if (error) {
    if (thread->socket >= 0) close(thread->socket);
    free(thread);
    return bind_failure(L, error, "cannot start a thread");
  }
  unjoined++;
  *handle = thread;
  return 1;
}

static struct thread *thread_check(lua_State *L) {
  struct thread *thread = *(struct thread **)luaL_checkudata(L, 1, CLASS);
  luaL_argcheck(L, thread != NULL, 1, "closed thread");
  return thread;
}

static int thread_interrupt(lua_State *L) {
  interrupt_send(thread_check(L)->id);
  return 0;
}

static int thread_progress(lua_State *L) {
  struct thread *thread = thread_check(L);
  clockid_t clock;
  int64_t time = pthread_getcpuclockid(thread->id, &clock) ? -1 : clock_read(clock);
  lua_pushinteger(L, thread->mark);
  if (time < 0) return 1;
  bind_push_seconds(L, time);
  return 2;
}

static int thread_mark(lua_State *L) {
  if (own_thread) own_thread->mark = luaL_checkinteger(L, 1);
  return 0;
}

static int thread_join(lua_State *L) {
  struct thread *thread = thread_check(L);
  pthread_join(thread->id, NULL);
  unjoined--;
  *(struct thread **)lua_touserdata(L, 1) = NULL;
  lua_pushstring(L, thread->error[0] ? thread->error : NULL);
  thread_release(thread);
  return 1;
}

/* A thread cannot be killed safely. One that is abandoned gets only idle CPU time. */
static int thread_close(lua_State *L) {
  struct thread **handle = luaL_checkudata(L, 1, CLASS);
  if (!*handle) return 0;
  pthread_setschedparam((*handle)->id, SCHED_IDLE, &(struct sched_param){0});
  pthread_detach((*handle)->id);
  thread_release(*handle);
  *handle = NULL;
  return 0;
}

bool bind_threads_running(void) { return unjoined > 0; }

void bind_thread(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"interrupt", thread_interrupt}, {"progress", thread_progress}, {"join", thread_join}, {0}};
  static const luaL_Reg functions[] = {{"thread", thread_new}, {"mark", thread_mark}, {0}};
  bind_class(L, CLASS, methods, thread_close);
  luaL_setfuncs(L, functions, 0);
}
