#include <algorithm>
#include <filesystem>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/failure.hpp"
#include "cli/json.hpp"
#include "data/error.hpp"
#include "data/hdf5/image.hpp"
#include "data/whole_file.hpp"

namespace pairmat::cli {
namespace {

// A Plummer sphere has equal masses that add up to 1.
data::Array vector_for(const data::CloudRecipe& cloud) {
  data::Array x = data::random_vector({cloud.count}, cloud.seed);
  if (cloud.kind == "plummer") std::ranges::fill(x.reals(), 1 / static_cast<double>(cloud.count));
  return x;
}

int generate(const GenerateRequest& request) {
  namespace fs = std::filesystem;
  const data::CloudRecipe& cloud = request.cloud;
  if (fs::exists(request.output) && !fs::is_regular_file(request.output)) {
    data::refuse("{}: the output is not a regular file", request.output);
  }
  data::PartialFile file(request.output);
  const auto seed = static_cast<std::int64_t>(cloud.seed);
  file.write(
      data::hdf5::file_image({{{"points", data::generate_points(cloud)}, {"x", vector_for(cloud)}},
                              {{"cloud", cloud.kind}, {"seed", seed}}}));
  file.publish(request.overwrite);

  Json report;
  report.set("output", request.output).set("cloud", cloud.kind).set("points", cloud.count);
  report.set("dimension", cloud.dimension).set("seed", seed);
  print(request.json ? report.dump()
                     : fmt::format("{}: {} in {}, {}, seed {}", request.output,
                                   counted(cloud.count, "point"),
                                   counted(cloud.dimension, "dimension"), cloud.kind, seed));
  return exit_done;
}

}  // namespace

int run(const GenerateRequest& request) {
  return reporting_failure("", request.json, [&] { return generate(request); });
}

}  // namespace pairmat::cli
