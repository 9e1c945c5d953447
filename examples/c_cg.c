/* Conjugate gradients in C99, with nothing but the header and dlopen.
 *
 *   c_cg [INPUT OUTPUT]     INPUT: the number of points, then "x y z b" for each
 */
#include <dlfcn.h>
#include <pairmat/pairmat.h>
#include <stdio.h>
#include <stdlib.h>

static void require(int condition, const char* message) {
  if (condition) return;
  fprintf(stderr, "c_cg: %s\n", message);
  exit(1);
}

static const pairmat_api* load(const char* path) {
  pairmat_get_api_function get_api = NULL;
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (library != NULL) *(void**)&get_api = dlsym(library, "pairmat_get_api");
  if (get_api == NULL) require(0, dlerror());
  const pairmat_api* api = get_api(PAIRMAT_API_VERSION);
  require(api != NULL, "libpairmat is older than its header");
  return api;
}

static pairmat_array column(const double* values, int64_t count) {
  return (pairmat_array){.data = values, .rows = count, .columns = 1, .row_stride = 1};
}

static double dot(const double* a, const double* b, long count) {
  double sum = 0;
  for (long i = 0; i < count; ++i) sum += a[i] * b[i];
  return sum;
}

/* Four numbers a point, from the file or, without one, at random. */
static double* read_problem(const char* path, long* count) {
  FILE* file = path != NULL ? fopen(path, "r") : NULL;
  *count = 2000;
  require(path == NULL || (file != NULL && fscanf(file, "%ld", count) == 1), "cannot read INPUT");
  double* table = calloc(*count, 4 * sizeof(double));
  require(table != NULL, "out of memory");
  for (long k = 0; k < 4 * *count; ++k) {
    table[k] = 20.0 * rand() / RAND_MAX;
    require(file == NULL || fscanf(file, "%lf", &table[k]) == 1, "INPUT has too few numbers");
  }
  if (file != NULL) fclose(file);
  return table;
}

static void write_solution(const char* path, const double* x, long count) {
  FILE* file = fopen(path, "w");
  for (long i = 0; file != NULL && i < count; ++i) fprintf(file, "%.17g\n", x[i]);
  require(file != NULL && fclose(file) == 0, "cannot write OUTPUT");
}

int main(int argc, char** argv) {
  const pairmat_api* api = load("libpairmat.so");
  long n = 0;
  double* table = read_problem(argc > 1 ? argv[1] : NULL, &n);

  const double lengthscale = 1.5;
  const double shift = 1;
  const pairmat_named_array parameter = {"lengthscale", column(&lengthscale, 1)};
  const pairmat_options options = {
      .struct_size = sizeof options,
      .kernel = "matern32",
      .parameters = {&parameter, 1},
      .sources.coordinates = {table, .rows = n, .columns = 3, .row_stride = 4, .column_stride = 1},
      .shift = column(&shift, 1)};
  pairmat_operator* op = NULL;
  if (api->create(&options, &op) != PAIRMAT_SUCCESS) require(0, api->last_error());

  double* x = calloc(n, 4 * sizeof(double));
  require(x != NULL, "out of memory");
  double* r = x + n;
  double* p = r + n;
  double* ap = p + n;
  for (long i = 0; i < n; ++i) p[i] = r[i] = table[4 * i + 3];
  double r2 = dot(r, r, n);
  const double goal = 1e-20 * r2;
  int iterations = 0;
  for (; r2 > goal && iterations < 1000; ++iterations) {
    const pairmat_product product = {sizeof product, .x = column(p, n), .y = column(ap, n)};
    if (api->apply(op, &product) != PAIRMAT_SUCCESS) require(0, api->last_error());
    const double step = r2 / dot(p, ap, n);
    for (long i = 0; i < n; ++i) {
      x[i] += step * p[i];
      r[i] -= step * ap[i];
    }
    const double previous = r2;
    r2 = dot(r, r, n);
    for (long i = 0; i < n; ++i) p[i] = r[i] + r2 / previous * p[i];
  }
  require(r2 <= goal, "no convergence");

  pairmat_shape shape = {.struct_size = sizeof shape};
  if (api->get_shape(op, &shape) != PAIRMAT_SUCCESS) require(0, api->last_error());
  printf("%ld unknowns on the %s: %d iterations\n", n, shape.device_index < 0 ? "CPU" : "GPU",
         iterations);
  if (argc > 2) write_solution(argv[2], x, n);
  api->destroy(op);
  free(x);
  free(table);
  return 0;
}
