/* Each OpenMP thread prints the CPUs that it is allowed, and stays for a collector to see it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
#pragma omp parallel
  {
    FILE *status = fopen("/proc/thread-self/status", "re");
    char line[4096];
    while (status && fgets(line, sizeof line, status)) {
      if (strstr(line, "Cpus_allowed_list")) fputs(line, stdout);
    }
    if (status) fclose(status);
  }
  return system("exec seen threads 2") != 0;
}
