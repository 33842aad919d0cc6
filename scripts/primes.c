// Counts primes by their last digit. The README finds out why more threads make it slower.
#include <stdio.h>

static int is_prime(int n) {
  for (int divisor = 2; divisor * divisor <= n; divisor++) {
    if (n % divisor == 0) return 0;
  }
  return 1;
}

int main(void) {
  int count[10] = {0};
#pragma omp parallel for schedule(dynamic, 1000)
  for (int n = 3; n < 3000000; n += 2) {
    int digit = n % 10;
    // Two threads may reach the same counter.
#pragma omp critical
    count[digit] += is_prime(n);
  }
  printf("%d %d %d %d\n", count[1], count[3], count[7], count[9]);
}
