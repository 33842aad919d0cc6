#include "probe.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../../clock.h"

/* The timer is never one-shot, as PERF_EVENT_IOC_REFRESH hangs Linux 6.16 and 6.17. */
#define RESTING_PERIOD (86400 * SECOND)

/* A buffer needs this much beside the stack, for the registers and the kernel's notes of lost or
 * throttled samples. */
enum { BESIDE_STACK = 512, LARGEST_STACK = (64 << 10) - BESIDE_STACK };

struct sample {
  struct perf_event_header header;
  uint64_t time, abi, registers[REGISTERS], size; /* the stack follows, and how much is valid */
};

struct switch_record {
  struct perf_event_header header;
  int64_t time;
};

/* A buffer has at least one page, which may be 64 KiB, and another page goes before it. */
static size_t probe_buffer(int size) { return size > getpagesize() ? size : getpagesize(); }
static size_t probe_mapping(int size) { return getpagesize() + probe_buffer(size); }

static struct perf_event_attr probe_attributes(uint64_t event, bool with_kernel) {
  return (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                  .size = sizeof(struct perf_event_attr),
                                  .config = event,
                                  .sample_type = PERF_SAMPLE_TIME,
                                  .exclude_kernel = !with_kernel,
                                  .exclude_hv = true,
                                  .use_clockid = true,
                                  .clockid = CLOCK_MONOTONIC};
}

static int probe_open_event(struct perf_event_attr *attributes, pid_t tid) {
  return (int)syscall(SYS_perf_event_open, attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

int probe_open_idle(bool with_kernel) {
  struct perf_event_attr attributes = probe_attributes(PERF_COUNT_SW_DUMMY, with_kernel);
  attributes.disabled = attributes.context_switch = true;
  return probe_open_event(&attributes, 0);
}

static struct perf_event_mmap_page *probe_map(int fd, int size, int protection) {
  void *ring = fd < 0 ? NULL : mmap(NULL, probe_mapping(size), protection, MAP_SHARED, fd, 0);
  if (ring == MAP_FAILED && errno == EPERM) errno = ENOMEM;
  return ring == MAP_FAILED ? NULL : ring;
}

int probe_open(struct probe *probe, pid_t tid, int size, bool with_kernel) {
  *probe = (struct probe){.fd = -1, .size = size};
  struct perf_event_attr log = probe_attributes(PERF_COUNT_SW_DUMMY, false);
  log.context_switch = log.sample_id_all = true;
  /* The log is mapped read-only, so that the kernel overwrites old records. The mapping keeps the
   * event alive. */
  int fd = probe_open_event(&log, tid);
  probe->switches = probe_map(fd, 0, PROT_READ);

  struct perf_event_attr timer = probe_attributes(PERF_COUNT_SW_CPU_CLOCK, with_kernel);
  size_t room = probe_buffer(size) - BESIDE_STACK;
  timer.sample_period = RESTING_PERIOD;
  timer.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  timer.sample_regs_user = ARCH_PERF_REGISTERS;
  timer.sample_stack_user = room < LARGEST_STACK ? room : LARGEST_STACK;
  if (probe->switches) {
    probe->fd = probe_open_event(&timer, tid);
    probe->samples = probe_map(probe->fd, size, PROT_READ | PROT_WRITE);
  }
  int error = probe->samples ? 0 : errno;
  if (fd >= 0) close(fd);
  if (error) probe_close(probe);
  return error;
}

void probe_close(struct probe *probe) {
  if (probe->samples) munmap(probe->samples, probe_mapping(probe->size));
  if (probe->switches) munmap(probe->switches, probe_mapping(0));
  if (probe->fd >= 0) close(probe->fd);
  *probe = (struct probe){.fd = -1};
}

static uint64_t probe_head(const struct perf_event_mmap_page *ring) {
  return __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
}

static void probe_copy(const struct perf_event_mmap_page *ring, uint64_t at, void *to,
                       size_t size) {
  const char *data = (const char *)ring + ring->data_offset;
  size_t start = at % ring->data_size, first = ring->data_size - start;
  if (first > size) first = size;
  memcpy(to, data + start, first);
  memcpy((char *)to + first, data, size - first);
}

void probe_arm(struct probe *probe, int64_t period) {
  if (!period && !probe->period) return;
  uint64_t wanted = period ? period : RESTING_PERIOD;
  ioctl(probe->fd, PERF_EVENT_IOC_PERIOD, &wanted);
  __atomic_store_n(&probe->samples->data_tail, probe_head(probe->samples), __ATOMIC_RELEASE);
  probe->armed = clock_now();
  probe->period = period;
}

/* The kernel's copy ends at a page that was never touched, as in a large local array. Reading it
 * from outside maps the shared page of zeros there, so the next copy gets through. */
static void probe_bridge_gaps(const struct snapshot *snapshot) {
  void *scratch = malloc(LARGEST_STACK);
  if (scratch) remote_read(snapshot->task->tid, snapshot->stack_start, scratch, LARGEST_STACK);
  free(scratch);
}

static void probe_read_stack(const struct probe *probe, uint64_t at, const struct sample *sample,
                             struct snapshot *snapshot) {
  uint64_t valid = 0;
  if (sample->size) probe_copy(probe->samples, at + sample->size, &valid, sizeof valid);
  if (valid > sample->size) valid = 0;
  arch_from_perf(sample->registers, &snapshot->registers);
  free(snapshot->stack);
  snapshot->stack = malloc(valid + 1);
  snapshot->stack_start = snapshot->registers.values[REGISTER_STACK];
  snapshot->stack_size = snapshot->stack ? valid : 0;
  if (snapshot->stack) probe_copy(probe->samples, at, snapshot->stack, valid);
  if (snapshot->history.was_short && valid < sample->size) probe_bridge_gaps(snapshot);
}

/* The buffer holds one sample, so the kernel loses all later ones, and says so before the next. */
int64_t probe_take(struct probe *probe, struct snapshot *snapshot) {
  struct sample sample;
  uint64_t head = probe_head(probe->samples);
  for (uint64_t at = probe->samples->data_tail; at < head; at += sample.header.size) {
    probe_copy(probe->samples, at, &sample, sizeof sample);
    if (sample.header.size == 0) break;
    if (sample.header.type != PERF_RECORD_SAMPLE) continue;
    if (sample.abi == PERF_SAMPLE_REGS_ABI_64) {
      probe_read_stack(probe, at + sizeof sample, &sample, snapshot);
    }
    return (int64_t)sample.time;
  }
  return 0;
}

/* Reads backwards from the newest record, as far as they have not been overwritten. */
struct activity probe_activity(const struct probe *probe, int64_t from, int64_t to) {
  const struct perf_event_mmap_page *ring = probe->switches;
  struct activity activity = {0};
  struct switch_record record;
  uint64_t head = probe_head(ring), kept = ring->data_size / 2; /* the rest may be changing */
  bool is_newest = true, was_running = true;
  for (uint64_t at = head; at >= sizeof record && to > from; at -= sizeof record) {
    if (head - at >= kept) return activity;
    probe_copy(ring, at - sizeof record, &record, sizeof record);
    bool is_out = record.header.misc & PERF_RECORD_MISC_SWITCH_OUT;
    bool blocks = is_out && !(record.header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
    was_running = is_out;
    if (record.time > to) continue;
    if (is_newest) activity.asleep = blocks;
    is_newest = false;
    if (!is_out) activity.ran += to - (record.time > from ? record.time : from);
    to = record.time;
  }
  if (to > from && was_running) activity.ran += to - from;
  return activity;
}
