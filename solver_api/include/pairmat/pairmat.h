/* pairmat: dense matrices whose entries are computed from pairs of points.
 *
 *     A = diag(left) * K * diag(weights) + diag(shift) + S,    K_ij = f(target i, source j)
 *     Y <- alpha * op(A) * X + beta * Y
 *
 * Link against libpairmat, or dlopen it and call pairmat_get_api. Zero every struct, set its
 * struct_size, and fill in what you need: zero is always the default. Different operators may be
 * used from different threads at once; calls on one operator take turns.
 */
#ifndef PAIRMAT_PAIRMAT_H
#define PAIRMAT_PAIRMAT_H

/* NOLINTBEGIN(modernize-*, performance-enum-size): this header is C99. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Later versions only append to the function table and to structs that begin with their size. */
#define PAIRMAT_API_VERSION 1

typedef enum pairmat_status {
  PAIRMAT_SUCCESS = 0,
  PAIRMAT_INVALID_ARGUMENT = 1, /* Bad input: sizes, names, values, null pointers. */
  PAIRMAT_KERNEL_ERROR = 2,     /* The kernel does not compile, or a declared property is false. */
  PAIRMAT_NUMERICAL_ERROR = 3,  /* A validation found a mismatch, or a solve did not converge. */
  PAIRMAT_OUT_OF_MEMORY = 4,    /* On the host or on the device. */
  PAIRMAT_SYSTEM_ERROR = 5,     /* The GPU, its driver, a compiler or the operating system. */
  PAIRMAT_CANCELLED = 6         /* The progress callback asked to stop. */
} pairmat_status;

/* Complex numbers are (real, imaginary) pairs. */
typedef enum pairmat_scalar {
  PAIRMAT_FLOAT64 = 0,
  PAIRMAT_FLOAT32 = 1,
  PAIRMAT_COMPLEX128 = 2,
  PAIRMAT_COMPLEX64 = 3
} pairmat_scalar;

typedef enum pairmat_memory { PAIRMAT_HOST = 0, PAIRMAT_DEVICE = 1 } pairmat_memory;

typedef enum pairmat_precision { PAIRMAT_DOUBLE = 0, PAIRMAT_SINGLE = 1 } pairmat_precision;

typedef enum pairmat_method {
  PAIRMAT_AUTO = 0, /* The fastest that keeps the tolerance. */
  PAIRMAT_EXACT = 1,
  PAIRMAT_MULTIPOLE = 2, /* These two: wherever they can keep the tolerance, fastest or not. */
  PAIRMAT_SKELETON = 3
} pairmat_method;

typedef enum pairmat_operation {
  PAIRMAT_NO_TRANSPOSE = 0,
  PAIRMAT_TRANSPOSE = 1,
  PAIRMAT_ADJOINT = 2
} pairmat_operation;

/* Derivatives of a scalar kernel. Normals come from the attribute "normal". */
typedef enum pairmat_derivative {
  PAIRMAT_VALUE = 0,
  PAIRMAT_NORMAL_DERIVATIVE = 1,
  PAIRMAT_GRADIENT = 2,          /* At the target only: one row for each dimension. */
  PAIRMAT_VALUE_AND_GRADIENT = 3 /* At the target only: the value, then the gradient. */
} pairmat_derivative;

/* A view of a matrix: entry (i, j) is data[i * row_stride + j * column_stride], counted in scalars
 * of `type`. Strides may be negative, and zero in an input. With no columns the array is absent. */
typedef struct pairmat_array {
  const void* data; /* Written through where the array is an output. */
  int64_t rows;
  int64_t columns;
  int64_t row_stride;
  int64_t column_stride;
  int32_t type;   /* pairmat_scalar */
  int32_t memory; /* pairmat_memory */
} pairmat_array;

typedef struct pairmat_named_array {
  const char* name;
  pairmat_array value;
} pairmat_named_array;

typedef struct pairmat_named_arrays {
  const pairmat_named_array* items;
  int64_t count;
} pairmat_named_arrays;

/* One point a row. An attribute has a row for each point, or one row for all. */
typedef struct pairmat_points {
  pairmat_array coordinates;
  pairmat_named_arrays attributes;
} pairmat_points;

/* S in compressed rows over points, counted from 0. Repeated entries add up. */
typedef struct pairmat_correction {
  const int64_t* row_offsets; /* On the host; one more than there are targets. NULL: no S. */
  const int64_t* columns;     /* On the host; source indices in any order. */
  pairmat_array values;       /* A row for each entry; a block's components go row by row. */
  int64_t replaces;           /* Nonzero: the kernel is left out wherever S has an entry. */
} pairmat_correction;

/* Called on the caller's thread about every 0.1 s of a long call. Return nonzero to cancel, which
 * leaves the output undefined and the operator usable. It must not call into the same operator.
 * While a set-up works out tables or skeletons, the fraction is 0. */
typedef int (*pairmat_progress)(void* context, double fraction_done);

/* Everything is copied by pairmat_create. Every call but pairmat_apply waits for the
 * whole device before it touches an array there. */
typedef struct pairmat_options {
  size_t struct_size;
  const char* kernel;              /* A built-in name, an expression, or a .hpp or .cpp file. */
  const char* at_zero;             /* For an expression: the expression for coincident points. */
  const char* device;              /* "auto" (or NULL), "cpu", "cuda" or "cuda:N". */
  pairmat_named_arrays parameters; /* 1 x 1, or a vector for a table or per-axis lengthscales. */
  pairmat_points sources;
  pairmat_points targets; /* Absent: the sources, with their attributes. */
  pairmat_array weights;  /* These three: one value, one a point, or one a component. */
  pairmat_array left;
  pairmat_array shift;
  pairmat_correction correction;
  int32_t precision;         /* pairmat_precision, of the pair arithmetic. */
  int32_t target_derivative; /* pairmat_derivative */
  int32_t source_derivative; /* PAIRMAT_VALUE or PAIRMAT_NORMAL_DERIVATIVE */
  int32_t line_info;         /* Nonzero: compile with line numbers for profilers and sanitizers. */
  /* 0: the exact sum. Else |y - Ax| <= tolerance * max(|Ax|, g |x|) in the 2-norm, where g is
   * |Kz| / |z| for a vector z of random signs. */
  double tolerance;
  int64_t applies;           /* How many products to weigh the set-up against. 0: 100. */
  int32_t method;            /* pairmat_method */
  int32_t check_products;    /* Nonzero: every product samples its own error, which waits for the
                                device, and is summed exactly if that is above the tolerance. */
  pairmat_progress progress; /* As after pairmat_set_progress, but from the set-up on. */
  void* progress_context;
} pairmat_options;

/* X and Y hold one right-hand side a column, with each point's components together. They may have
 * any scalar types, as long as Y is complex when the result is, and must not overlap. */
typedef struct pairmat_product {
  size_t struct_size;
  pairmat_array x;
  pairmat_array y;
  const double* alpha; /* (real, imaginary) on the host. NULL: 1. */
  const double* beta;  /* NULL: 0. With 0, Y is never read. */
  void* stream;        /* A cudaStream_t for vectors on the device, where success means enqueued. */
  int64_t operation;   /* pairmat_operation */
} pairmat_product;

typedef struct pairmat_shape {
  size_t struct_size;
  int64_t rows;    /* targets * block_rows */
  int64_t columns; /* sources * block_columns */
  int64_t targets;
  int64_t sources;
  int32_t block_rows;
  int32_t block_columns;
  int32_t dimension;
  int32_t is_complex;   /* A has complex entries. */
  int32_t is_symmetric; /* A is known to equal its plain transpose. */
  int32_t precision;    /* pairmat_precision */
  int32_t device_index; /* The CUDA device, or -1 for the CPU. */
  int32_t reserved;
} pairmat_shape;

/* A comparison of op(A) * X with the CPU reference. */
typedef struct pairmat_validation {
  size_t struct_size;
  /* In. */
  pairmat_array x;    /* Absent: a seeded random vector. */
  pairmat_array y;    /* The result to check. Absent: the operator computes it. */
  int64_t operation;  /* pairmat_operation */
  int64_t max_points; /* Check the rows of at most this many points. 0: what takes seconds. */
  uint64_t seed;      /* Picks the sampled rows and the random vector. */
  /* In and out. */
  double bound; /* 0: the tolerance, else 1e-13 in double precision and 1e-5 in single. */
  /* Out, also after a mismatch. */
  double error;          /* Relative 2-norm of the worst component, on the points as rounded. */
  double rounding_error; /* What rounding the points to single precision changes besides. */
  int64_t rows_checked;
  int64_t worst_row;
  double worst_row_error; /* That row's error over the typical size of a row. */
} pairmat_validation;

typedef struct pairmat_operator pairmat_operator;

/* An approximate inverse M of a square A. It keeps nothing of its operator, so it may outlive that,
 * and still serves after the parameters or the points have changed a little. */
typedef struct pairmat_preconditioner pairmat_preconditioner;

/* Larger sizes take longer to build and save iterations. */
typedef struct pairmat_preconditioner_options {
  size_t struct_size;
  int32_t neighbours; /* Points in a row of the sparse factor, at most. 0: by a cost model. */
  int32_t landmarks;  /* Points that all rows share. 0: by a cost model. Negative: none. */
  int32_t definite;   /* Nonzero: M is positive definite even if A is not, as MINRES needs. */
  int32_t reserved;
} pairmat_preconditioner_options;

typedef enum pairmat_solver {
  PAIRMAT_ANY_SOLVER = 0, /* From A's properties; it changes if A turns out to be indefinite. */
  PAIRMAT_CG = 1,         /* For a Hermitian, definite A. */
  PAIRMAT_MINRES = 2,     /* For a Hermitian A. */
  PAIRMAT_GMRES = 3
} pairmat_solver;

typedef enum pairmat_preconditioning {
  PAIRMAT_PRECONDITION_AUTO = 0, /* Where it pays. */
  PAIRMAT_PRECONDITION_NEVER = 1,
  PAIRMAT_PRECONDITION_ALWAYS = 2
} pairmat_preconditioning;

typedef enum pairmat_outcome {
  PAIRMAT_UNSOLVED = 0, /* The call failed or was cancelled, and there is no result. */
  PAIRMAT_CONVERGED = 1,
  PAIRMAT_ITERATION_LIMIT = 2,
  PAIRMAT_STAGNATED = 3, /* The true residual no longer falls. */
  PAIRMAT_BREAKDOWN = 4, /* The solver does not suit A, as CG does not an indefinite one. */
  PAIRMAT_NOT_FINITE = 5,
  PAIRMAT_STOPPED = 6 /* By the monitor. */
} pairmat_outcome;

/* Called on the caller's thread after each product with A, with the largest relative residual of
 * the right-hand sides. Return nonzero to stop. It must not call into the same operator. */
typedef int (*pairmat_monitor)(void* context, int64_t iterations, double residual);

/* op(A) * X = B, laid out as in pairmat_product. X must be complex if A or B is. */
typedef struct pairmat_system {
  size_t struct_size;
  pairmat_array b;
  pairmat_array x;
  int64_t operation; /* pairmat_operation */
  /* Each column is to reach |b - Ax| <= rtol |b|. 0: 1e-8, or 1e-4 if A or X is in single
   * precision, and at least A's tolerance. */
  double rtol;
  int64_t max_iterations;  /* Products with A, each for all right-hand sides. 0: 1000. */
  int32_t solver;          /* pairmat_solver */
  int32_t restart;         /* The most vectors that GMRES keeps. 0: up to 200, by their size. */
  int32_t has_guess;       /* Nonzero: X holds a first guess. Else it is never read. */
  int32_t plain_products;  /* Nonzero: no iteration uses a cheaper stand-in for A. */
  int64_t preconditioning; /* pairmat_preconditioning */
  pairmat_preconditioner* preconditioner; /* On A's device. NULL: the solve builds its own. */
  pairmat_monitor monitor;
  void* monitor_context;
} pairmat_system;

/* Its pointers stay valid until this thread next calls pairmat_solve. */
typedef struct pairmat_solution {
  size_t struct_size;
  int64_t outcome;       /* pairmat_outcome */
  int64_t iterations;    /* All products with A. */
  double residual;       /* The largest |b - Ax| / |b|, recomputed with A for the X returned. */
  double seconds;        /* The whole call, the preconditioner included. */
  const double* history; /* What the monitor saw, or would have: one for each iteration. */
  const char* report;    /* These and more, as JSON text. */
} pairmat_solution;

/* Checks and copies the input, compiles the kernel and plans the product. */
pairmat_status pairmat_create(const pairmat_options* options, pairmat_operator** op);

/* Waits for the operator's work on the device and frees it. NULL is allowed. */
void pairmat_destroy(pairmat_operator* op);

/* Compiles and allocates what products of this kind need, so that they can be captured in a CUDA
 * graph; a graph keeps the parameters and points that it was captured with. It reads the operation
 * and the type, memory and columns of x and y, but none of their data. */
pairmat_status pairmat_prepare(pairmat_operator* op, const pairmat_product* product);

pairmat_status pairmat_apply(pairmat_operator* op, const pairmat_product* product);

/* Fills a column of min(rows, columns) entries, and returns when it is complete. */
pairmat_status pairmat_diagonal(pairmat_operator* op, const pairmat_array* diagonal);

/* Sets block(i, j) = A(rows[i], columns[j]), and returns when it is complete. The index lists are
 * on the host, and as long as the block's sides; NULL stands for 0, 1, 2, ... */
pairmat_status pairmat_entries(pairmat_operator* op, const int64_t* rows, const int64_t* columns,
                               const pairmat_array* block);

/* Changes the named parameters and keeps the others. A failure changes nothing. */
pairmat_status pairmat_set_parameters(pairmat_operator* op, const pairmat_named_arrays* parameters);

/* Gives the same number of points new coordinates or attributes. What is NULL, absent or not named
 * stays as it is. A failure changes nothing. */
pairmat_status pairmat_move_points(pairmat_operator* op, const pairmat_points* sources,
                                   const pairmat_points* targets);

/* Returns PAIRMAT_NUMERICAL_ERROR if the error is above the bound. */
pairmat_status pairmat_validate(pairmat_operator* op, pairmat_validation* validation);

/* With a callback set, a long product on device vectors waits for the device. NULL removes it. */
pairmat_status pairmat_set_progress(pairmat_operator* op, pairmat_progress callback, void* context);

pairmat_status pairmat_get_shape(pairmat_operator* op, pairmat_shape* shape);

/* Returns when X is complete. Any outcome but convergence gives PAIRMAT_NUMERICAL_ERROR, with the
 * best iterate in X. `solution` may be NULL. */
pairmat_status pairmat_solve(pairmat_operator* op, const pairmat_system* system,
                             pairmat_solution* solution);

/* `options` may be NULL. M is Hermitian if A is. */
pairmat_status pairmat_create_preconditioner(pairmat_operator* op,
                                             const pairmat_preconditioner_options* options,
                                             pairmat_preconditioner** preconditioner);

/* Waits for its work on the device and frees it. NULL is allowed. */
void pairmat_destroy_preconditioner(pairmat_preconditioner* preconditioner);

/* Y <- alpha * op(M) * X + beta * Y, by the rules of pairmat_apply, but not within a graph. */
pairmat_status pairmat_apply_preconditioner(pairmat_preconditioner* preconditioner,
                                            const pairmat_product* product);

/* The next four give JSON text that stays valid until this thread next calls one of them. */

/* The kernel, parameters, device, method, precision and coincident points of an operator. */
pairmat_status pairmat_describe(pairmat_operator* op, const char** json);

/* The kind, sizes, memory and set-up time of a preconditioner. */
pairmat_status pairmat_describe_preconditioner(pairmat_preconditioner* preconditioner,
                                               const char** json);

/* The version, the devices and the built-in kernels. */
pairmat_status pairmat_describe_library(const char** json);

/* A kernel's declarations and its compiled GPU tile loop: registers, spills, occupancy and PTX.
 * `architecture`, such as "sm_90", needs no card; NULL means the card of options->device; "none"
 * gives the declarations alone. Of the points, only the dimension and which are present matter. */
pairmat_status pairmat_inspect(const pairmat_options* options, const char* architecture,
                               const char** json);

/* Lists, for each target, the sources at most `radius` away, in ascending order: the pattern of a
 * pairmat_correction. Call it with columns == NULL to fill row_offsets (targets + 1 values), then
 * again with room for row_offsets[targets] columns. `targets` may be NULL for the sources. */
pairmat_status pairmat_pairs_within(const pairmat_array* sources, const pairmat_array* targets,
                                    double radius, int64_t* row_offsets, int64_t* columns);

/* The message of this thread's latest failed call. Never NULL. */
const char* pairmat_last_error(void);

typedef struct pairmat_api {
  size_t struct_size;
  const char* version; /* The library's, such as "0.1.0". */
  pairmat_status (*create)(const pairmat_options*, pairmat_operator**);
  void (*destroy)(pairmat_operator*);
  pairmat_status (*prepare)(pairmat_operator*, const pairmat_product*);
  pairmat_status (*apply)(pairmat_operator*, const pairmat_product*);
  pairmat_status (*diagonal)(pairmat_operator*, const pairmat_array*);
  pairmat_status (*entries)(pairmat_operator*, const int64_t*, const int64_t*,
                            const pairmat_array*);
  pairmat_status (*set_parameters)(pairmat_operator*, const pairmat_named_arrays*);
  pairmat_status (*move_points)(pairmat_operator*, const pairmat_points*, const pairmat_points*);
  pairmat_status (*validate)(pairmat_operator*, pairmat_validation*);
  pairmat_status (*set_progress)(pairmat_operator*, pairmat_progress, void*);
  pairmat_status (*get_shape)(pairmat_operator*, pairmat_shape*);
  pairmat_status (*describe)(pairmat_operator*, const char**);
  pairmat_status (*describe_library)(const char**);
  pairmat_status (*inspect)(const pairmat_options*, const char*, const char**);
  pairmat_status (*pairs_within)(const pairmat_array*, const pairmat_array*, double, int64_t*,
                                 int64_t*);
  const char* (*last_error)(void);
  pairmat_status (*solve)(pairmat_operator*, const pairmat_system*, pairmat_solution*);
  pairmat_status (*create_preconditioner)(pairmat_operator*, const pairmat_preconditioner_options*,
                                          pairmat_preconditioner**);
  void (*destroy_preconditioner)(pairmat_preconditioner*);
  pairmat_status (*apply_preconditioner)(pairmat_preconditioner*, const pairmat_product*);
  pairmat_status (*describe_preconditioner)(pairmat_preconditioner*, const char**);
} pairmat_api;

/* Pass PAIRMAT_API_VERSION. Returns NULL if the library is older than that. */
const pairmat_api* pairmat_get_api(uint32_t api_version);
typedef const pairmat_api* (*pairmat_get_api_function)(uint32_t);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, performance-enum-size) */

#endif
