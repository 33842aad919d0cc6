/* Heat spreading over a square plate, by Jacobi steps: stencil SIZE STEPS.
 * Each MPI rank owns a band of rows, and swaps its edge rows with its neighbors at every step.
 * Built with -fopenmp, it shares the band among its threads. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static void exchange_edges(double *grid, int rows, int size, int above, int below) {
  MPI_Sendrecv(grid + size, size, MPI_DOUBLE, above, 0, grid + (size_t)(rows + 1) * size, size,
               MPI_DOUBLE, below, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv(grid + (size_t)rows * size, size, MPI_DOUBLE, below, 1, grid, size, MPI_DOUBLE,
               above, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void relax(const double *grid, double *next, int rows, int size) {
#pragma omp parallel for
  for (int row = 1; row <= rows; row++) {
    for (int column = 1; column < size - 1; column++) {
      size_t at = (size_t)row * size + column;
      next[at] = (grid[at - 1] + grid[at + 1] + grid[at - size] + grid[at + size]) / 4;
    }
  }
}

int main(int argc, char **argv) {
  int rank, ranks, support;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &support);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int size = argc == 3 ? atoi(argv[1]) : 0, steps = argc == 3 ? atoi(argv[2]) : 0;
  if (size < 3 || size < ranks || steps < 1) {
    if (rank == 0) fprintf(stderr, "usage: stencil SIZE STEPS, with a row for every rank\n");
    MPI_Finalize();
    return 2;
  }
  int rows = size / ranks + (rank < size % ranks);
  size_t cells = (size_t)(rows + 2) * size;
  double *grids = malloc(2 * cells * sizeof *grids);
  if (!grids) return MPI_Abort(MPI_COMM_WORLD, 1);
  /* The top edge is hot. The rest starts warm: values near zero would slow the arithmetic. */
  for (size_t at = 0; at < cells; at++) {
    grids[at] = grids[cells + at] = rank == 0 && at < (size_t)size ? 100 : 20;
  }
  int above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  int below = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL;

  double *grid = grids, *next = grids + cells, began = MPI_Wtime();
  for (int step = 0; step < steps; step++) {
    exchange_edges(grid, rows, size, above, below);
    relax(grid, next, rows, size);
    double *old = grid;
    grid = next;
    next = old;
  }
  double own = 0, heat = 0;
  for (size_t at = size; at < cells - size; at++) own += grid[at];
  MPI_Reduce(&own, &heat, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("heat %.3f\nsolved in %.6f s\n", heat, MPI_Wtime() - began);
  free(grids);
  MPI_Finalize();
  return 0;
}
