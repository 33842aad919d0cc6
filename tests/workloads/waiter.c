/* waiter KIND: waits for ever, in a way that the thread's state alone would misname. */

#include <fcntl.h>
#include <linux/io_uring.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAPPERS = 8, MAPPING = 8 << 20, BLOCK = 1 << 20, NO_RING = 77 };

/* Protecting pages that are present holds the lock of the address space, which the others need. */
static void *map_again(void *unused) {
  for (;;) {
    char *pages =
        mmap(NULL, MAPPING, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (pages == MAP_FAILED) _exit(1);
    mprotect(pages, MAPPING, PROT_READ);
    munmap(pages, MAPPING);
  }
  return unused;
}

static int wait_for_address_space(void) {
  for (int count = 0; count < MAPPERS; count++) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, map_again, NULL) != 0) return 1;
  }
  return pause();
}

/* Submits one request again and again, and waits for each. */
static int wait_in_ring(struct io_uring_sqe request) {
  struct io_uring_params ring = {0};
  int fd = (int)syscall(SYS_io_uring_setup, 1, &ring);
  if (fd < 0) return NO_RING;
  int access = PROT_READ | PROT_WRITE;
  char *queues = mmap(NULL, 4096, access, MAP_SHARED, fd, IORING_OFF_SQ_RING);
  struct io_uring_sqe *slot = mmap(NULL, sizeof *slot, access, MAP_SHARED, fd, IORING_OFF_SQES);
  if (queues == MAP_FAILED || slot == MAP_FAILED) return 1;

  for (;;) {
    *slot = request;
    ++*(volatile uint32_t *)(queues + ring.sq_off.tail);
    if (syscall(SYS_io_uring_enter, fd, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0) < 0) return 1;
    ++*(volatile uint32_t *)(queues + ring.cq_off.head);
  }
}

static int wait_for_file(void) {
  static _Alignas(4096) char block[BLOCK];
  int file = open("data", O_RDWR | O_CREAT | O_DIRECT, 0600);
  if (file < 0 || write(file, block, BLOCK) != BLOCK) return NO_RING;
  return wait_in_ring((struct io_uring_sqe){
      .opcode = IORING_OP_READ, .fd = file, .addr = (uintptr_t)block, .len = BLOCK});
}

static int wait_for_timer(void) {
  static const struct __kernel_timespec nap = {.tv_nsec = 20000000};
  return wait_in_ring(
      (struct io_uring_sqe){.opcode = IORING_OP_TIMEOUT, .addr = (uintptr_t)&nap, .len = 1});
}

int main(int argc, char **argv) {
  if (argc != 2) return 2;
  if (strcmp(argv[1], "mapping") == 0) return wait_for_address_space();
  return strcmp(argv[1], "ring-file") == 0 ? wait_for_file() : wait_for_timer();
}
