/* Reads another process's memory. Any address may be wrong, or gone by now. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/uio.h>

static inline struct iovec remote_at(uint64_t address, size_t size) {
  return (struct iovec){(void *)address, size}; /* NOLINT(performance-no-int-to-ptr) */
}

static inline ssize_t remote_read(pid_t tid, uint64_t address, void *buffer, size_t size) {
  struct iovec local = {buffer, size}, remote = remote_at(address, size);
  return process_vm_readv(tid, &local, 1, &remote, 1, 0);
}

static inline bool remote_read_all(pid_t tid, uint64_t address, void *buffer, size_t size) {
  return remote_read(tid, address, buffer, size) == (ssize_t)size;
}
