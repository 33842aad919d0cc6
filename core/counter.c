#include "counter.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

int counter_open(const struct counter_event *event) {
  struct perf_event_attr attributes = {
      .size = sizeof attributes,
      .type = event->type,
      .config = event->config,
      .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
      .inherit = event->children,
      .disabled = event->children,
      .enable_on_exec = event->children,
      .exclude_kernel = event->user_only,
      .exclude_hv = event->user_only,
  };
  return (int)syscall(SYS_perf_event_open, &attributes, event->pid, event->cpu, -1,
                      PERF_FLAG_FD_CLOEXEC);
}

bool counter_read(int fd, struct counter_reading *reading) {
  return read(fd, reading, sizeof *reading) == sizeof *reading;
}
