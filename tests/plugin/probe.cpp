// plugin_probe DEVICE KERNEL: applies and validates KERNEL on points 0, 0, 2 with x = 1, 2, 4, and
// prints the outcome as JSON.
#include <cstdio>

#include "pairmat/pairmat.hpp"

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  pairmat::Options options;
  options.device = argv[1];
  options.kernel = argv[2];
  options.sources = pairmat::Array(std::vector<double>{0, 0, 2});
  try {
    const pairmat::Operator op(pairmat::Library::linked(), options);
    std::vector<double> y(3);
    op.apply(std::vector<double>{1, 2, 4}, y);
    const bool valid = op.validate().passed;
    std::printf(R"({"y": [%.17g, %.17g, %.17g], "valid": %d, "operator": %s})", y[0], y[1], y[2],
                valid ? 1 : 0, op.describe().c_str());
  } catch (const pairmat::Error& error) {
    std::printf("status %d: %s", error.status(), error.what());
  }
}
