#include <cmath>
#include <pairmat/pairmat.hpp>

int main() {
  pairmat::Options options;
  options.kernel = "exp(-kappa*r)/r";
  options.parameters = {{"kappa", 2.0}};
  options.sources = pairmat::Array(std::vector<double>{0, 0, 0, 0, 3, 4}, 3);
  const pairmat::Operator op(pairmat::Library::linked(), options);

  std::vector<double> y(op.rows());
  op.apply(std::vector<double>{1, 5}, y);
  const bool valid = op.validate().passed;
  return valid && std::abs(y[0] / std::exp(-10.0) - 1) < 1e-13 ? 0 : 1;
}
