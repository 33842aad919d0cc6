/* The names of system calls, whose numbers differ from processor to processor. */
#include <sys/syscall.h>

#include "../arch.h"

#define N(name) [SYS_##name] = #name
/* clang-format off */
static const char *const CALL_NAMES[] = {
    N(read), N(write), N(close), N(fstat), N(lseek), N(mmap), N(mprotect), N(munmap), N(brk),
    N(rt_sigaction), N(rt_sigprocmask), N(ioctl), N(pread64), N(pwrite64), N(readv), N(writev),
    N(sched_yield), N(mremap), N(msync), N(madvise), N(nanosleep), N(getpid), N(getppid),
    N(sendfile), N(socket), N(connect), N(accept), N(sendto), N(recvfrom), N(sendmsg), N(recvmsg),
    N(clone), N(execve), N(exit), N(wait4), N(kill), N(semop), N(msgsnd), N(msgrcv), N(fcntl),
    N(flock), N(fsync), N(fdatasync), N(ftruncate), N(getrusage), N(times), N(rt_sigtimedwait),
    N(rt_sigsuspend), N(mlock), N(sync), N(gettid), N(futex), N(sched_setaffinity),
    N(sched_getaffinity), N(io_getevents), N(io_submit), N(getdents64), N(restart_syscall),
    N(semtimedop), N(clock_gettime), N(clock_nanosleep), N(exit_group), N(epoll_ctl), N(tgkill),
    N(mq_timedsend), N(mq_timedreceive), N(waitid), N(openat), N(newfstatat), N(unlinkat),
    N(faccessat), N(readlinkat), N(mkdirat), N(renameat2), N(pselect6), N(ppoll), N(splice),
    N(sync_file_range), N(epoll_pwait), N(fallocate), N(accept4), N(pipe2), N(preadv), N(pwritev),
    N(recvmmsg), N(syncfs), N(sendmmsg), N(process_vm_readv), N(process_vm_writev), N(getrandom),
    N(membarrier), N(copy_file_range), N(preadv2), N(pwritev2), N(vmsplice),
#ifdef SYS_renameat
    N(renameat),
#endif
#ifdef SYS_open /* Newer processors have only the successors of these. */
    N(open), N(stat), N(lstat), N(access), N(readlink), N(rename), N(mkdir), N(unlink), N(poll),
    N(select), N(epoll_wait), N(pause), N(fork), N(vfork),
#endif
    [CALL_STATX] = "statx", [CALL_IO_URING_ENTER] = "io_uring_enter", [CALL_CLONE3] = "clone3",
    [CALL_EPOLL_PWAIT2] = "epoll_pwait2", [CALL_FUTEX_WAITV] = "futex_waitv",
};
/* clang-format on */

const char *arch_call_name(long number) {
  return (size_t)number < sizeof CALL_NAMES / sizeof *CALL_NAMES ? CALL_NAMES[number] : NULL;
}
