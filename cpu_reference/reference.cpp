#include "cpu_reference/reference.hpp"

#include <Eigen/Core>
#include <algorithm>

#include "kernels/default_arithmetic.hpp"

namespace pairmat::reference {
namespace {

constexpr int kMostEntries = 256;
using Block = Eigen::Map<Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;

// Keeps what each addition rounds away (Knuth's two-sum), so the error does not grow with N.
class CompensatedSum {
 public:
  void add(Scalar term) {
    const Scalar total = sum_ + term;
    const Scalar from_term = total - sum_;
    lost_ += (sum_ - (total - from_term)) + (term - from_term);
    sum_ = total;
    squares_ += static_cast<long double>(term.real()) * term.real() +
                static_cast<long double>(term.imag()) * term.imag();
  }

  Scalar value() const { return sum_ + lost_; }
  double term_norm() const { return static_cast<double>(std::sqrt(squares_)); }

 private:
  Scalar sum_ = 0;
  Scalar lost_ = 0;
  long double squares_ = 0;  // Its range holds the square of any double.
};

Scalar entry_of(const std::vector<Scalar>& diagonal, Index i) {
  return diagonal[diagonal.size() == 1 ? 0 : i];
}

Meeting meeting(const Operator& a, Index target, Index source) {
  if (a.self && target == source) return Meeting::same;
  const Index d = a.kernel.dimension();
  const auto equal = [&](const std::vector<double>& p, const std::vector<double>& q) {
    return std::equal(p.data() + target * d, p.data() + (target + 1) * d, q.data() + source * d);
  };
  if (!equal(a.targets.positions, a.sources.positions)) return Meeting::apart;
  const bool merged =
      !a.targets.identities.empty() && !equal(a.targets.identities, a.sources.identities);
  return merged ? Meeting::merged : Meeting::duplicate;
}

OraclePoint point(const Points& points, Index i, int dimension) {
  const Index width = points.fields.empty() ? 0 : std::ssize(points.fields) / points.count;
  return {points.positions.data() + i * dimension, points.fields.data() + i * width};
}

// Null if the correction has no entry there.
const Scalar* correction_block(const Correction& s, Index target, Index source, Index size) {
  if (s.offsets.empty()) return nullptr;
  const int* end = s.columns.data() + s.offsets[target + 1];
  const int* found = std::lower_bound(s.columns.data() + s.offsets[target], end, source);
  return found != end && *found == source ? &s.values[(found - s.columns.data()) * size] : nullptr;
}

}  // namespace

Rule Operator::block(Index target, Index source, Scalar* entries) const {
  const Rule rule =
      kernel(point(targets, target, kernel.dimension()), point(sources, source, kernel.dimension()),
             meeting(*this, target, source), entries);
  Block block(entries, kernel.rows(), kernel.columns());
  const Scalar* corrected = correction_block(correction, target, source, block.size());
  for (Index r = 0; r < block.rows(); ++r) {
    for (Index c = 0; c < block.cols(); ++c) {
      const Index row = target * block.rows() + r;
      const Index column = source * block.cols() + c;
      Scalar& entry = block(r, c);
      if (!left.empty()) entry *= entry_of(left, row);
      if (!weights.empty()) entry *= entry_of(weights, column);
      if (corrected != nullptr && correction.replaces) entry = 0;
      if (corrected != nullptr) entry += corrected[r * block.cols() + c];
      if (!shift.empty() && row == column) entry += entry_of(shift, row);
    }
  }
  return rule;
}

Rows product_rows(const Operator& a, Operation operation, const Vectors& x,
                  std::span<const Index> points) {
  const bool transposed = operation != Operation::none;
  const Index outputs = transposed ? a.kernel.columns() : a.kernel.rows();
  const Index inputs = transposed ? a.kernel.rows() : a.kernel.columns();
  const Index others = transposed ? a.targets.count : a.sources.count;
  const Eigen::Map<const Eigen::MatrixXcd> vectors(x.values.data(), x.rows, x.columns);
  std::vector<CompensatedSum> sums(points.size() * outputs * x.columns);

  // In runs of points, so that threads do not share cache lines of `sums`.
  const auto run = static_cast<int>(std::clamp<Index>(std::ssize(points) / 64, 1, 16));
#pragma omp parallel for schedule(dynamic, run)
  for (std::size_t k = 0; k < points.size(); ++k) {
    const DefaultArithmetic arithmetic;
    Scalar entries[kMostEntries];
    const Block block(entries, a.kernel.rows(), a.kernel.columns());
    for (Index other = 0; other < others; ++other) {
      a.block(transposed ? other : points[k], transposed ? points[k] : other, entries);
      for (Index out = 0; out < outputs; ++out) {
        CompensatedSum* row = &sums[(k * outputs + out) * x.columns];
        for (Index in = 0; in < inputs; ++in) {
          Scalar entry = transposed ? block(in, out) : block(out, in);
          if (operation == Operation::adjoint) entry = std::conj(entry);
          for (Index v = 0; v < x.columns; ++v) row[v].add(entry * vectors(other * inputs + in, v));
        }
      }
    }
  }

  Rows rows;
  for (const CompensatedSum& sum : sums) {
    rows.values.push_back(sum.value());
    rows.term_norms.push_back(sum.term_norm());
  }
  return rows;
}

}  // namespace pairmat::reference
