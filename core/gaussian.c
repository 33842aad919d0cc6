/* The arithmetic follows Rasmussen and Williams, Gaussian Processes for Machine Learning:
 * algorithm 2.1, and equation 5.9 for the slopes. */
#include "gaussian.h"

#include <math.h>

size_t gaussian_size(size_t count, size_t width) {
  return sizeof(struct gaussian) + sizeof(double) * (2 * width + count * (width + count + 3));
}

void gaussian_init(struct gaussian *process, size_t count, size_t width) {
  *process = (struct gaussian){.count = count, .width = width};
  process->kernel.alone = (double *)(process + 1);
  process->kernel.together = process->kernel.alone + width;
  process->points = process->kernel.together + width;
  process->values = process->points + count * width;
  process->factor = process->values + count;
  process->weights = process->factor + count * count;
  process->scratch = process->weights + count;
}

static double gaussian_dot(const double *a, const double *b, size_t size) {
  double sum = 0;
  for (size_t i = 0; i < size; i++) sum += a[i] * b[i];
  return sum;
}

/* Wendland's function, which is smooth, positive definite, and 0 from a distance of 1. It avoids a
 * branch, which the processor could not predict. */
static double gaussian_alike(double a, double b) {
  double rest = 1 - fabs(a - b), near = (rest + fabs(rest)) / 2;
  return near * near * near * (4 - 3 * near);
}

/* The kernel's last term is `joint` times the square of `closeness`, which is 1 for equal
 * points. */
static double gaussian_covariance(const struct gaussian *process, const double *a, const double *b,
                                  double *closeness) {
  const struct kernel *kernel = &process->kernel;
  double sum = kernel->level, distance = 0;
  for (size_t c = 0; c < process->width; c++) {
    double alike = gaussian_alike(a[c], b[c]);
    sum += kernel->alone[c] * alike;
    distance += kernel->together[c] * (1 - alike);
  }
  *closeness = 1 / (1 + distance / 2);
  if (*closeness == 1) sum += kernel->quirk;
  return sum + kernel->joint * *closeness * *closeness;
}

/* Solves the factor's rows from `first` to before `end` by forward substitution, in place. The
 * entries of `vector` before `first` count as 0. */
static void gaussian_divide(const struct gaussian *process, double *vector, size_t first,
                            size_t end) {
  for (size_t i = first; i < end; i++) {
    const double *row = process->factor + i * process->count;
    vector[i] = (vector[i] - gaussian_dot(row + first, vector + first, i - first)) / row[i];
  }
}

/* Fills `row` with the covariances of `point` and the first `count` points, divided by the factor.
 * Returns the variance that those points leave to it. */
static double gaussian_project(const struct gaussian *process, const double *point, double *row,
                               size_t count) {
  double unused;
  for (size_t i = 0; i < count; i++)
    row[i] = gaussian_covariance(process, point, process->points + i * process->width, &unused);
  gaussian_divide(process, row, 0, count);
  return gaussian_covariance(process, point, point, &unused) - gaussian_dot(row, row, count);
}

bool gaussian_solve(struct gaussian *process) {
  for (size_t i = 0; i < process->count; i++) {
    double *row = process->factor + i * process->count;
    const double *point = process->points + i * process->width;
    double variance = gaussian_project(process, point, row, i) + process->kernel.noise;
    if (!(variance > 0)) return false;
    row[i] = sqrt(variance);
    process->weights[i] = process->values[i];
  }
  gaussian_divide(process, process->weights, 0, process->count);
  return true;
}

void gaussian_predict(struct gaussian *process, const double *point, double *mean,
                      double *variance) {
  *variance = fmax(0, gaussian_project(process, point, process->scratch, process->count));
  *mean = gaussian_dot(process->scratch, process->weights, process->count);
}

/* Adds the slopes of the covariance of two points, times `share`. */
static void gaussian_add_slopes(const struct gaussian *process, const double *a, const double *b,
                                double share, struct kernel *slopes) {
  double closeness;
  gaussian_covariance(process, a, b, &closeness);
  double joint = share * closeness * closeness, fall = joint * closeness * process->kernel.joint;
  slopes->level += share;
  slopes->joint += joint;
  if (closeness == 1) slopes->quirk += share;
  for (size_t c = 0; c < process->width; c++) {
    double alike = gaussian_alike(a[c], b[c]);
    slopes->alone[c] += share * alike;
    slopes->together[c] -= fall * (1 - alike);
  }
}

void gaussian_slopes(struct gaussian *process, double *room, struct kernel *slopes) {
  size_t count = process->count, width = process->width;
  double *pulls = process->scratch; /* the values, divided by the covariances */
  for (size_t i = 0; i < count; i++) {
    double *column = room + i * count; /* of the factor's inverse, which is 0 before i */
    for (size_t j = i; j < count; j++) column[j] = i == j;
    gaussian_divide(process, column, i, count);
    pulls[i] = gaussian_dot(column + i, process->weights + i, count - i);
    for (size_t j = 0; j <= i; j++) {
      double share =
          pulls[i] * pulls[j] - gaussian_dot(column + i, room + j * count + i, count - i);
      if (i == j) {
        share /= 2; /* any other pair stands for its mirror image too */
        slopes->noise += share;
      }
      gaussian_add_slopes(process, process->points + i * width, process->points + j * width, share,
                          slopes);
    }
  }
}
