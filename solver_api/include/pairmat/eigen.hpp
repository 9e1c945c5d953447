// Lets Eigen's iterative solvers take an operator as their matrix, and precondition with it.
#pragma once

#include <Eigen/Core>
#include <Eigen/IterativeLinearSolvers>
#include <algorithm>
#include <complex>
#include <optional>
#include <utility>
#include <vector>

#include "pairmat/pairmat.hpp"

namespace pairmat {
template <class Scalar>
class EigenMatrix;
}

// Eigen's solvers expect a matrix-free type to describe itself as a sparse matrix does.
template <class Scalar>
struct Eigen::internal::traits<pairmat::EigenMatrix<Scalar>> : traits<SparseMatrix<Scalar>> {};

namespace pairmat {

// A copy of any dense expression, for points, attributes, weights and the like.
template <class Derived>
Array to_array(const Eigen::DenseBase<Derived>& values) {
  using Scalar = typename Derived::Scalar;
  using Rows = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  std::vector<Scalar> copy(values.size());
  Eigen::Map<Rows>(copy.data(), values.rows(), values.cols()) = values.derived().matrix();
  return Array(std::move(copy), values.cols());
}

template <class Scalar>
class EigenPreconditioner;

// A view of an operator, which must outlive it. Scalar is that of the solver's vectors, whatever
// the operator's precision.
template <class Scalar_>
class EigenMatrix : public Eigen::EigenBase<EigenMatrix<Scalar_>> {
 public:
  using Scalar = Scalar_;
  using RealScalar = typename Eigen::NumTraits<Scalar>::Real;
  using StorageIndex = int;
  using Vector = Eigen::Matrix<Scalar, Eigen::Dynamic, 1>;
  static constexpr int ColsAtCompileTime = Eigen::Dynamic;
  static constexpr int MaxColsAtCompileTime = Eigen::Dynamic;
  static constexpr bool IsRowMajor = false;

  explicit EigenMatrix(const Operator& op, pairmat_operation operation = PAIRMAT_NO_TRANSPOSE)
      : op_(&op), operation_(operation) {
    if (op.shape().is_complex != 0 && !Eigen::NumTraits<Scalar>::IsComplex) {
      throw Error(PAIRMAT_INVALID_ARGUMENT,
                  "the operator is complex, so its EigenMatrix needs a complex scalar type");
    }
  }
  explicit EigenMatrix(const Operator&&, pairmat_operation = PAIRMAT_NO_TRANSPOSE) = delete;

  Eigen::Index rows() const { return transposed() ? op_->columns() : op_->rows(); }
  Eigen::Index cols() const { return transposed() ? op_->rows() : op_->columns(); }

  EigenMatrix transpose() const { return flipped(false); }
  EigenMatrix adjoint() const { return flipped(true); }

  Vector diagonal() const {
    Vector values(std::min(rows(), cols()));
    op_->diagonal(Output(values.data(), values.size()));
    if (conjugated_ != (operation_ == PAIRMAT_ADJOINT)) values = values.conjugate();
    return values;
  }

  // Evaluated at once. The result costs little beside the product, and can never alias x.
  template <class Derived>
  auto operator*(const Eigen::MatrixBase<Derived>& x) const {
    return multiply(*op_, x);
  }

 private:
  friend class EigenPreconditioner<Scalar>;

  // By an operator or its preconditioner, transposed and conjugated as this view is.
  template <class Map, class Derived>
  auto multiply(const Map& map, const Eigen::MatrixBase<Derived>& x) const {
    using Out = typename Eigen::ScalarBinaryOpTraits<Scalar, typename Derived::Scalar>::ReturnType;
    Eigen::Matrix<Out, Eigen::Dynamic, Derived::ColsAtCompileTime> y(rows(), x.cols());
    if (x.cols() == 0) return y;
    const Output result(y.data(), y.rows(), y.cols(), y.rowStride(), y.colStride());
    if (conjugated_) {
      map.apply(to_array(x.conjugate()), result);
      y = y.conjugate();
    } else if constexpr ((Derived::Flags & Eigen::DirectAccessBit) != 0) {
      const Derived& in = x.derived();
      map.apply(Array(in.data(), in.rows(), in.cols(), in.rowStride(), in.colStride()), result,
                {operation_});
    } else {
      map.apply(to_array(x), result, {operation_});
    }
    return y;
  }

  bool transposed() const { return operation_ != PAIRMAT_NO_TRANSPOSE; }

  EigenMatrix flipped(bool conjugate) const {
    if (!transposed()) {
      return EigenMatrix(*op_, conjugate != conjugated_ ? PAIRMAT_ADJOINT : PAIRMAT_TRANSPOSE);
    }
    EigenMatrix upright(*op_);
    upright.conjugated_ = conjugate != (operation_ == PAIRMAT_ADJOINT);
    return upright;
  }

  const Operator* op_;
  pairmat_operation operation_;
  bool conjugated_ = false;  // Only A.transpose().adjoint() and the like, which have no operation.
};

// For the last template argument of a solver whose matrix is an EigenMatrix<Scalar>.
template <class Scalar>
class EigenPreconditioner {
 public:
  using Matrix = EigenMatrix<Scalar>;

  EigenPreconditioner() = default;
  explicit EigenPreconditioner(const Matrix& matrix) { compute(matrix); }

  // For the next compute or factorize.
  PreconditionerOptions options;

  EigenPreconditioner& analyzePattern(const Matrix& /*matrix*/) { return *this; }
  EigenPreconditioner& factorize(const Matrix& matrix) { return compute(matrix); }
  EigenPreconditioner& compute(const Matrix& matrix) {
    built_ = Built{matrix, Preconditioner(*matrix.op_, options)};
    return *this;
  }

  template <class Derived>
  auto solve(const Eigen::MatrixBase<Derived>& b) const {
    if (!built_) throw Error(PAIRMAT_INVALID_ARGUMENT, "the preconditioner has not been computed");
    return built_->matrix.multiply(built_->inverse, b);
  }

  // A failure throws.
  Eigen::ComputationInfo info() const { return Eigen::Success; }

 private:
  struct Built {
    Matrix matrix;
    Preconditioner inverse;
  };
  std::optional<Built> built_;
};

}  // namespace pairmat

// Eigen's default preconditioner walks stored entries. These make it ask for the diagonal instead.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define PAIRMAT_DIAGONAL_PRECONDITIONER(Scalar)                                                   \
  template <>                                                                                     \
  template <>                                                                                     \
  inline Eigen::DiagonalPreconditioner<Scalar>& Eigen::DiagonalPreconditioner<Scalar>::factorize( \
      const pairmat::EigenMatrix<Scalar>& matrix) {                                               \
    m_invdiag = matrix.diagonal();                                                                \
    for (Scalar & entry : m_invdiag) entry = entry == Scalar(0) ? Scalar(1) : Scalar(1) / entry;  \
    m_isInitialized = true;                                                                       \
    return *this;                                                                                 \
  }
PAIRMAT_DIAGONAL_PRECONDITIONER(double)
PAIRMAT_DIAGONAL_PRECONDITIONER(float)
PAIRMAT_DIAGONAL_PRECONDITIONER(std::complex<double>)
PAIRMAT_DIAGONAL_PRECONDITIONER(std::complex<float>)
#undef PAIRMAT_DIAGONAL_PRECONDITIONER
// NOLINTEND(bugprone-macro-parentheses)
