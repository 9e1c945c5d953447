// Published files, which are not part of the project. PAIRMAT_SAMPLE_DIR names their folder.
#include <cstdlib>
#include <numeric>

#include "tests/cli/program.hpp"

namespace pairmat::fixtures {
namespace {

class Samples : public InFolder {
 protected:
  void SetUp() override {
    const char* folder = std::getenv("PAIRMAT_SAMPLE_DIR");
    const auto samples = std::filesystem::absolute(folder != nullptr ? folder : ".");
    InFolder::SetUp();
    if (folder == nullptr) GTEST_SKIP() << "PAIRMAT_SAMPLE_DIR is not set";
    std::filesystem::create_directory_symlink(samples, "in");
  }
};

TEST_F(Samples, GiveTheirEnergies) {
  struct Case {
    std::string file;
    std::string options;
    std::string charges;
    double energy;
  };
  const std::vector<Case> cases{
      {"achbp_protein.h5", "", "/x", -948.836297532609},
      {"amuse_plummer.hdf5", "", "mass", 3.08723032228203e49},
      {"openpmd_bmad.h5", "--x 1", "1", 6.765116701488e11},
      {"vtk_can.hdf", "--x 1", "1", 6.066457078154e6},
      {"picasso_egfr.hdf5", "--x 1", "1", 2.598646146794e5},
      {"pandas_table_dlc.h5", "--x 1 --points df_with_missing/table/values_block_0[0:2]", "1",
       2.245584582130e4},
      {"decode_xyz.h5", "--x 1", "1", 131.2697933665}};
  for (const std::string& device : devices()) {
    for (const Case& sample : cases) {
      const Values y =
          product("in/" + sample.file + " -k 1/r " + sample.options, {"--device", device}).values;
      Values x = values_of(data::Input("in/" + sample.file).field(sample.charges));
      x.resize(y.size(), x.front());
      const double energy = std::inner_product(x.begin(), x.end(), y.begin(), 0.0) / 2;
      EXPECT_NEAR(energy / sample.energy, 1, 1e-12) << sample.file << " on " << device;
    }
    EXPECT_EQ(pairmat("validate in/achbp_protein.h5 -k 1/r --device " + device).status, 0);
  }
}

TEST_F(Samples, KeepTheirTolerances) {
  if (kSanitized) GTEST_SKIP() << "its tables are too slow to work out under the sanitizers";
  const std::vector<std::pair<std::string, std::vector<std::string>>> cases{
      {"achbp_protein.h5 -k laplace", {"1e-3", "1e-6"}},
      {"openpmd_bmad.h5 -k laplace --x 1", {"1e-5"}},
      {"vtk_can.hdf -k laplace --x 1", {"1e-5"}},
      {"amuse_plummer.hdf5 -k laplace", {"1e-3"}},
      {"picasso_egfr.hdf5 -k laplace2d --x 1", {"1e-2", "1e-12"}},
      {"baja_bathymetry.h5 -k matern32 -p lengthscale=0.1 --x depth", {"1e-4", "1e-10"}}};
  for (const std::string& device : devices()) {
    for (const auto& [job, tolerances] : cases) {
      const auto check = [&, name = job](const std::string& method, const std::string& tolerance) {
        const Finished run =
            pairmat("validate in/" + name + " --method " + method + " --json --rows 1000" +
                    " --device " + device + " --tolerance " + tolerance);
        ASSERT_EQ(run.status, 0) << name << ' ' << run.out << run.err;
        EXPECT_EQ(run.json()["method"].text(), method) << name;
      };
      for (const std::string& tolerance : tolerances) check("multipole", tolerance);
      check("skeleton", tolerances.front());
    }
  }
}

TEST_F(Samples, Soundings) {
  for (const std::string& device : devices()) {
    const Values y =
        product("in/baja_bathymetry.h5 -k matern32 -p lengthscale=0.1 --x depth --device " + device)
            .values;
    EXPECT_NEAR(y.at(0) / -59761.86941096358, 1, 1e-13);
    EXPECT_NEAR(y.at(41485) / -165776.80850248385, 1, 1e-13);
    EXPECT_NEAR(y.at(82969) / -167827.1006488557, 1, 1e-13);
    EXPECT_EQ(pairmat("validate in/baja_bathymetry.h5 --result product.h5 --rows",
                      {kSanitized ? "20" : "500"})
                  .status,
              0);
  }
  EXPECT_EQ(pairmat("info in/baja_bathymetry.h5 --json").json()["duplicates"].integer(), 1987);
}

TEST_F(Samples, SurfaceAndComplexVector) {
  EXPECT_NEAR(pairmat("info in/lysozyme_surface.h5 --json").json()["area"].number(), 5298.4536,
              5e-5);
  Writer("line.h5").column("points", {1, 2, 3, 4, 5, 6, 7});
  EXPECT_THAT(product("line.h5 -k 0 --shift 1 --x in/matlab73_complex.mat:/imaginary").values,
              is_near({1, 0, -1, 0, 1, 1, 1, -1, -1, 1, -1, -1, 0, 1}));
}

TEST_F(Samples, StarsInSinglePrecisionGiveTheRightForcesOrARefusal) {
  const Values exact = product("in/amuse_plummer.hdf5 -k 1/r --gradient").values;
  const Finished run =
      pairmat("apply in/amuse_plummer.hdf5 -k 1/r --gradient --precision single -o y.h5");
  if (run.status != 0) {
    EXPECT_THAT(run.err, testing::HasSubstr("single precision"));
    return;
  }
  const Values rounded = stored_y("y.h5").values;
  double error = 0;
  for (std::size_t k = 0; k < exact.size(); ++k) {
    error += (rounded.at(k) - exact[k]) * (rounded[k] - exact[k]);
  }
  EXPECT_LT(error, 1e-10 * std::inner_product(exact.begin(), exact.end(), exact.begin(), 0.0));
}

}  // namespace
}  // namespace pairmat::fixtures
