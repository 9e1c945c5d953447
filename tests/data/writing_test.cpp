// Generated clouds, and files that are whole or absent.
#include <algorithm>
#include <cmath>

#include "data/clouds.hpp"
#include "data/result.hpp"
#include "data/summary.hpp"
#include "data/whole_file.hpp"
#include "tests/data/fixture.hpp"

namespace pairmat::fixtures {
namespace {

using namespace data;
using testing::HasSubstr;
using Writing = InFolder;

Array array_of(const Shape& shape, const Values& values, bool complex = false) {
  Array array(shape, {false, complex});
  std::ranges::copy(values, array.reals().begin());
  return array;
}

Values radii(const Array& points) {
  Values lengths;
  for (std::int64_t k = 0; k < points.size(); k += 3) {
    lengths.push_back(std::hypot(points[k], points[k + 1], points[k + 2]));
  }
  std::ranges::sort(lengths);
  return lengths;
}

TEST(Clouds, DependOnTheSeedAlone) {
  for (const char* kind : {"cube", "sphere", "plummer"}) {
    EXPECT_EQ(generate_points({kind, 50, 3, 1}).bytes(), generate_points({kind, 50, 3, 1}).bytes());
    EXPECT_NE(generate_points({kind, 50, 3, 1}).bytes(), generate_points({kind, 50, 3, 2}).bytes());
  }
}

TEST(Clouds, HaveTheirShapes) {
  const Summary cube = summarise(generate_points({"cube", 20'000, 5}));
  EXPECT_THAT(cube.lowest, testing::Each(testing::DoubleNear(5e-4, 5e-4)));
  EXPECT_THAT(cube.highest, testing::Each(testing::DoubleNear(1 - 5e-4, 5e-4)));

  const Array sphere = generate_points({"sphere", 20'000});
  EXPECT_THAT(radii(sphere), testing::Each(testing::DoubleNear(1, 1e-15)));
  int in_cap = 0;  // Archimedes: a quarter of the surface lies above z = 1/2.
  for (std::int64_t k = 2; k < sphere.size(); k += 3) in_cap += static_cast<int>(sphere[k] > 0.5);
  EXPECT_NEAR(in_cap, 5000, 250);

  const double half_mass_radius = 1 / std::sqrt(std::cbrt(4.0) - 1);
  EXPECT_NEAR(radii(generate_points({"plummer", 20'000}))[10'000], half_mass_radius, 0.03);
}

TEST(Summary, CountsLaterCopiesAndLeavesOutWhatIsNotFinite) {
  const Summary summary =
      summarise(array_of({6, 2}, {0, 1, 0, 2, -0.0, 1, std::nan(""), 9, 3, 1, 0, 1}));
  EXPECT_EQ(summary.duplicates, 2);
  EXPECT_EQ(summary.non_finite, 1);
  EXPECT_EQ(summary.lowest, (Values{0, 1}));
  EXPECT_EQ(summary.highest, (Values{3, 2}));
}

TEST_F(Writing, AFileThatIsNotPublishedLeavesNothing) {
  {
    PartialFile file("y.h5");
    file.write("half");
    EXPECT_EQ(target_of_partial(files_in(".").at(0)), "y.h5");
  }
  EXPECT_EQ(files_in("."), Names{});
  EXPECT_FALSE(target_of_partial(".y.h5.my-notes.partial"));
}

TEST_F(Writing, AFileThatAppearsMeanwhileIsNotReplaced) {
  PartialFile file("y.h5");
  file.write("new");
  write_bytes("y.h5", "old");
  EXPECT_THAT(refusal([&] { file.publish(false); }), HasSubstr("--overwrite"));
  EXPECT_EQ(file_bytes("y.h5"), "old");
  file.publish(true);
  EXPECT_EQ(file_bytes("y.h5"), "new");
}

TEST_F(Writing, TheLongestNameWorks) {
  const std::string name(255, 'y');
  PartialFile file(name);
  file.write("all");
  file.publish(false);
  EXPECT_EQ(file_bytes(name), "all");
}

TEST_F(Writing, ResultsKeepComplexNumbersAndLongTexts) {
  const std::string source(100'000, 'k');
  write_result("y.h5",
               {array_of({2}, {1, 2, 3, 4}, true),
                {{"pairmat_version", "1"}, {"kernel_source", source}},
                1,
                {}},
               false);
  const hdf5::Object root = open_result("y.h5");
  EXPECT_TRUE(is_result(root));
  EXPECT_EQ(root.number("format_version"), 1);
  EXPECT_EQ(root.text("kernel_source"), source);
  EXPECT_EQ(values_of(root.at("y").field()), (Values{1, 2, 3, 4}));
}

TEST_F(Writing, ALaterFormatIsRefused) {
  Writer("y.h5")
      .column("y", {1})
      .text("/", "pairmat_version", "9")
      .numbers("/", "format_version", {2});
  EXPECT_THAT(refusal([] { open_result("y.h5"); }), HasSubstr("format version 2"));
}

TEST_F(Writing, TheSideFileRefersToRealArraysAndThreeCoordinates) {
  write_result("a&b.h5", {array_of({1, 2}, {1, 2, 3, 4}, true), {}, 1, array_of({1, 2}, {5, 6})},
               false);
  const Input result("a&b.h5");
  EXPECT_EQ(values_of(result.field("view_points")), (Values{5, 6, 0}));
  EXPECT_EQ(values_of(result.field("view_y_1_real")), Values{3});
  EXPECT_THAT(file_bytes("a&b.xdmf"), HasSubstr(">a&amp;b.h5:/view_y_1_real<"));
}

}  // namespace
}  // namespace pairmat::fixtures
