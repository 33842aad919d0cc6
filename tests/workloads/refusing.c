/* Runs a command under a seccomp filter.
 * Usage: refusing fail|kill CALL[,CALL] COMMAND..., where a call is perf or ptrace. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv) {
  enum { NO_CALL = 99999 };
  if (argc < 4) return 2;
  unsigned action = argv[1][0] == 'k' ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ERRNO | EACCES;
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ, strstr(argv[2], "perf") ? SYS_perf_event_open : NO_CALL, 1, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ, strstr(argv[2], "ptrace") ? SYS_ptrace : NO_CALL, 0, 1),
      BPF_STMT(BPF_RET, action), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
        &(struct sock_fprog){sizeof rules / sizeof *rules, rules});
  execvp(argv[3], argv + 3);
  return 127;
}
