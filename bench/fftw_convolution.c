// The peer of bench/potential.py: Hockney's convolution with 1 / r on FFTW, in an array of twice the
// size whose padding is never transformed. REAL and FFTW(name) choose the precision.
#include <fftw3.h>
#include <math.h>
#include <string.h>

static long n, row, plane;
static REAL *work, *kernel;
static FFTW(plan) forward[3], backward[3];

static void fill_kernel(double spacing) {
  const long m = n + 1;
  kernel = FFTW(alloc_real)(m * m * m);
#pragma omp parallel for
  for (long i = 0; i < m * m * m; ++i) {
    const double x = i % m, y = i / m % m, z = i / m / m;
    const double green = i == 0 ? 2.8372974795 : 1 / sqrt(x * x + y * y + z * z);
    kernel[i] = green * spacing * spacing / (8.0 * n * n * n);
  }
  FFTW(plan) even = FFTW(plan_r2r_3d)(m, m, m, kernel, kernel, FFTW_REDFT00, FFTW_REDFT00,
                                      FFTW_REDFT00, FFTW_ESTIMATE);
  FFTW(execute)(even);
  FFTW(destroy_plan)(even);
}

void plan(long points, double spacing, int threads, int measure) {
  const unsigned flags = measure ? FFTW_MEASURE : FFTW_ESTIMATE;
  n = points;
  row = n + 1;
  plane = 2 * n * row;
  FFTW(init_threads)();
  FFTW(plan_with_nthreads)(threads);
  FFTW(forget_wisdom)();
  FFTW(free)(work);
  FFTW(free)(kernel);
  work = FFTW(alloc_real)(4 * n * plane);
  FFTW(complex)* c = (FFTW(complex)*)work;
  const FFTW(iodim64) x = {2 * n, 1, 1}, y = {2 * n, row, row}, z = {2 * n, plane, plane};
  const FFTW(iodim64) to[] = {{n, 2 * plane, plane}, {n, 2 * row, row}};
  const FFTW(iodim64) from[] = {{n, plane, 2 * plane}, {n, row, 2 * row}};
  const FFTW(iodim64) columns[] = {{n, plane, plane}, {row, 1, 1}}, all = {plane, 1, 1};
  forward[0] = FFTW(plan_guru64_dft_r2c)(1, &x, 2, to, work, c, flags);
  backward[0] = FFTW(plan_guru64_dft_c2r)(1, &x, 2, from, c, work, flags);
  forward[1] = FFTW(plan_guru64_dft)(1, &y, 2, columns, c, c, FFTW_FORWARD, flags);
  backward[1] = FFTW(plan_guru64_dft)(1, &y, 2, columns, c, c, FFTW_BACKWARD, flags);
  forward[2] = FFTW(plan_guru64_dft)(1, &z, 1, &all, c, c, FFTW_FORWARD, flags);
  backward[2] = FFTW(plan_guru64_dft)(1, &z, 1, &all, c, c, FFTW_BACKWARD, flags);
  fill_kernel(spacing);
}

void solve(const double* density, double* potential) {
#pragma omp parallel for schedule(static, 64)
  for (long i = 0; i < 4 * n * n; ++i) {
    const long y = i % (2 * n), z = i / (2 * n), count = y < n && z < n ? n : 0;
    for (long x = 0; x < count; ++x) work[2 * row * i + x] = density[(z * n + y) * n + x];
    memset(work + 2 * row * i + count, 0, (2 * row - count) * sizeof(REAL));
  }
  for (int axis = 0; axis < 3; ++axis) FFTW(execute)(forward[axis]);
#pragma omp parallel for
  for (long i = 0; i < 4 * n * n; ++i) {
    const long y = i % (2 * n), z = i / (2 * n);
    const REAL* factors = kernel + ((z <= n ? z : 2 * n - z) * row + (y <= n ? y : 2 * n - y)) * row;
    for (long x = 0; x < 2 * row; ++x) work[2 * row * i + x] *= factors[x / 2];
  }
  for (int axis = 2; axis >= 0; --axis) FFTW(execute)(backward[axis]);
#pragma omp parallel for
  for (long i = 0; i < n * n; ++i) {
    for (long x = 0; x < n; ++x) potential[i * n + x] = work[2 * (i / n * plane + i % n * row) + x];
  }
}
