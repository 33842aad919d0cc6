#include "work.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

enum { CHAINS = 4, ROUNDS = 500, CACHE_LINE = 64, STEP = 32 << 10 };

/* It runs several independent chains, since one would leave most of the core's units idle. */
void work_compute(void) {
  static _Thread_local volatile uint64_t kept = 1;
  uint64_t whole[CHAINS];
  double real[2 * CHAINS];
  for (int i = 0; i < CHAINS; i++) whole[i] = kept + i;
  for (int i = 0; i < 2 * CHAINS; i++) real[i] = (double)(kept % 64 + i) / 100;
  for (int round = 0; round < ROUNDS; round++) {
#pragma GCC unroll 4
    for (int i = 0; i < CHAINS; i++) {
      whole[i] = (whole[i] ^ whole[i] >> 7) * 0x2545f4914f6cdd1d + round;
      real[i] = real[i] * real[i] - 1.9; /* wanders between -2 and 2 for ever */
      real[CHAINS + i] = real[CHAINS + i] * real[CHAINS + i] - 1.9;
    }
  }
  for (int i = 0; i < CHAINS; i++) kept += whole[i] + (real[i] < real[CHAINS + i]);
}

int work_open_stream(struct stream *stream, size_t size) {
  size = (size + STEP - 1) / STEP * STEP;
  char *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return errno;
  madvise(start, size, MADV_DONTFORK); /* or every page would fault again after a fork */
  memset(start, 1, size);
  *stream = (struct stream){.start = start, .size = size};
  return 0;
}

/* Changing one byte makes the processor fetch its whole cache line, and later write that back. */
int64_t work_stream(struct stream *stream) {
  volatile char *bytes = stream->start + stream->next;
  for (int offset = 0; offset < STEP; offset += CACHE_LINE) bytes[offset] ^= 2;
  stream->next = (stream->next + STEP) % stream->size;
  return INT64_C(2) * STEP;
}

void work_close_stream(struct stream *stream) {
  if (stream->start) munmap(stream->start, stream->size);
}
