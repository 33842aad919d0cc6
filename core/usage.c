#include "usage.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "clock.h"
#include "textfile.h"
#include "tree.h"

/* The numbers that proc(5) gives the fields of /proc/PID/stat. */
enum { PARENT = 4, MINFLT = 10, CMINFLT, MAJFLT, CMAJFLT, UTIME, STIME, CUTIME, CSTIME };

static void usage_add_peak(struct report *report, int64_t kibibytes) {
  if (kibibytes * 1024 > report->max_rss) report->max_rss = kibibytes * 1024;
}

void usage_add_reaped(struct report *report, const struct rusage *usage) {
  report->user += clock_of_timeval(usage->ru_utime);
  report->system += clock_of_timeval(usage->ru_stime);
  report->minor_faults += usage->ru_minflt;
  report->major_faults += usage->ru_majflt;
  report->waits += usage->ru_nvcsw;
  report->preemptions += usage->ru_nivcsw;
  usage_add_peak(report, usage->ru_maxrss);
}

static void usage_read(pid_t pid, const char *name, char *text, size_t capacity) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
  textfile_read(path, text, capacity);
}

static void usage_add_stat(struct report *report, char *text) {
  char *rest = strrchr(text, ')'); /* the name before it may hold anything */
  if (!rest) return;
  rest += strlen(") S");
  int64_t field[CSTIME + 1], tick = SECOND / sysconf(_SC_CLK_TCK);
  for (int i = PARENT; i <= CSTIME; i++) field[i] = strtoll(rest, &rest, 10);
  report->user += (field[UTIME] + field[CUTIME]) * tick;
  report->system += (field[STIME] + field[CSTIME]) * tick;
  report->minor_faults += field[MINFLT] + field[CMINFLT];
  report->major_faults += field[MAJFLT] + field[CMAJFLT];
}

void usage_add_living(struct report *report) {
  char text[STATUS_SIZE];
  size_t count;
  pid_t *pids = tree_list(getpid(), &count);
  /* Parents first, so that a child that is reaped meanwhile is not counted twice. */
  for (size_t i = 1; i < count; i++) {
    usage_read(pids[i], "stat", text, sizeof text);
    usage_add_stat(report, text);
  }
  for (size_t i = 1; i < count; i++) {
    usage_read(pids[i], "status", text, sizeof text);
    usage_add_peak(report, (int64_t)textfile_number(text, "\nVmHWM:", 10));
    report->waits += (int64_t)textfile_number(text, "\nvoluntary_ctxt_switches:", 10);
    report->preemptions += (int64_t)textfile_number(text, "\nnonvoluntary_ctxt_switches:", 10);
  }
  free(pids);
}
