// A way to compute products with A. Its calls come within a turn of the operator's queue, and its
// arrays are where the operator's device can reach them.
#pragma once

#include <complex>
#include <memory>
#include <optional>
#include <string>

#include "plugin/problem.hpp"

namespace pairmat {

struct Product {
  pairmat_array x;
  pairmat_array y;
  std::complex<double> alpha;
  std::complex<double> beta;
  pairmat_operation operation;
};

struct EntriesRequest {
  const Index* rows;  // On the host. Null: 0, 1, 2, ...
  const Index* columns;
  pairmat_array block;
  bool diagonal;
  // If it has any, the block is their stack, and the call does not wait for the device.
  Groups groups = {};
  double diagonal_factor = 1;  // For groups: what the diagonal is multiplied by,
  bool without_shift = false;  // and whether it leaves out the shift.
};

struct TileReport {
  std::string loop;
  bool wide = false;
  int rows_per_thread = 0;
  int vectors = 0;
  int cell_rows = 0;
  int cell_columns = 0;
  int passes = 0;
};

struct TreeReport {
  pairmat_method method = PAIRMAT_MULTIPOLE;
  double measured_error = 0;  // On sampled rows, as the tolerance is defined.
  bool single = false;        // Of all but the closest pairs.
  int levels = 0;
  int boxes = 0;
  int leaf_size = 0;
  int largest_rank = 0;
  bool stores_blocks = false;
};

struct MethodReport {
  std::optional<Rule> rule;  // Empty if no points coincide.
  Index duplicates = 0;
  Index merged = 0;
  TileReport tiles;
  std::size_t memory_bytes = 0;
  std::optional<TreeReport> tree = {};
  std::string reason = {};  // Why this method, where a tolerance left a choice.
};

class Method {
 public:
  virtual ~Method() = default;
  // Reads no data of x or y.
  virtual void prepare(const Product& product) = 0;
  virtual void apply(const Product& product, const Progress& progress) = 0;
  virtual void entries(const EntriesRequest& request) = 0;
  // For a problem that differs in its parameters or points. It keeps what still holds.
  virtual std::unique_ptr<Method> changed_to(const Problem& problem) const = 0;
  virtual MethodReport report() const = 0;
};

std::unique_ptr<Method> make_exact_method(const Problem& problem, Device& device, Queue& queue);

// For a problem with a tolerance.
std::unique_ptr<Method> make_planned_method(const Problem& problem, Device& device, Queue& queue);

// The oracle itself, for a CPU with no compiler.
std::unique_ptr<Method> make_oracle_method(const Problem& problem);

}  // namespace pairmat
