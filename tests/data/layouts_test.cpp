// One test for each thing that misleads a reader of a layout.
#include <numbers>

#include "tests/data/fixture.hpp"

namespace pairmat::fixtures {
namespace {

using namespace data;
using testing::DoubleNear;
using testing::HasSubstr;
using testing::Pointwise;
using Layouts = InFolder;

Input open(const std::string& file, std::optional<std::int64_t> step = {},
           const std::string& species = "") {
  return Input(file).choose({step, species});
}

Values points(const Input& input) { return values_of(input.default_points()); }
Values vector(const Input& input) {
  return values_of(input.default_vector(input.default_points()));
}

std::string why_not(const std::string& file, std::optional<std::int64_t> step = {},
                    const std::string& species = "") {
  return refusal([&] { vector(open(file, step, species)); });
}

std::string why_not_field(const Input& input, const std::string& reference) {
  return refusal([&] { values_of(input.field(reference)); });
}

TEST_F(Layouts, MatlabReversesDimensionsAndMarksWhatIsEmpty) {
  Writer("a.h5")
      .data("points", {2, 2}, {1, 2, 3, 4})
      .text("points", "MATLAB_class", "double")
      .records("x", {1, 2}, {{"real", 0}, {"imag", 0}}, {5, 6, 7, 8})
      .text("x", "MATLAB_class", "double")
      .column("none", {0, 3})
      .text("none", "MATLAB_class", "double")
      .numbers("none", "MATLAB_empty", {1})
      .data("name", {2, 1}, {104, 105}, {"i2"})
      .text("name", "MATLAB_class", "char")
      .text("sparse", "MATLAB_class", "double")
      .numbers("sparse", "MATLAB_sparse", {2});
  std::string user_block = "MATLAB 7.3 MAT-file";
  user_block.resize(512);
  write_bytes("a.mat", user_block + file_bytes("a.h5"));
  const Input input("a.mat");
  EXPECT_EQ(input.layout().name(), "MATLAB 7.3");
  EXPECT_EQ(points(input), (Values{1, 3, 2, 4}));
  EXPECT_EQ(vector(input), (Values{5, 6, 7, 8}));
  EXPECT_EQ(input.field("none").shape, (Shape{0, 3}));
  EXPECT_THAT(why_not_field(input, "name"), HasSubstr("strings"));
  EXPECT_THAT(why_not_field(input, "sparse"), HasSubstr("sparse MATLAB matrix"));
}

TEST_F(Layouts, PandasColumnsHaveTheirNamesInBothFormats) {
  Writer("fixed.h5")
      .text("df", "pandas_type", "frame")
      .strings("df/block0_items", {"y", "mass", "x"})
      .data("df/block0_values", {2, 3}, {1, 2, 3, 4, 5, 6});
  Writer("table.h5")
      .text("df", "pandas_type", "frame_table")
      .records("df/table", {2}, {{"index", 0}, {"values_block_0", 2}, {"x", 0}},
               {0, 1, 2, 3, 1, 4, 5, 6})
      .text("df/table", "values_block_0_kind", "(lp0\nVy\np1\naVmass\np2\na.")
      .text("df/table", "values_block_0_dtype", "float64")
      .text("df/table", "x_kind", "(lp0\nVx\np1\na.")
      .text("df/table", "x_dtype", "float64");
  for (const char* file : {"fixed.h5", "table.h5"}) {
    EXPECT_EQ(points(Input(file)), (Values{3, 1, 6, 4})) << file;
    EXPECT_EQ(vector(Input(file)), (Values{2, 5})) << file;
    EXPECT_EQ(values_of(Input(file).field("/df/y")), (Values{1, 4})) << file;
  }
}

TEST_F(Layouts, PandasFramesWithoutNamesAndSeriesAreArrays) {
  Writer("a.h5")
      .text("points", "pandas_type", "frame")
      .column("points/block0_items", {0, 1})
      .data("points/block0_values", {2, 2}, {1, 2, 3, 4})
      .text("mass", "pandas_type", "series")
      .column("mass/values", {5, 6});
  EXPECT_EQ(points(Input("a.h5")), (Values{1, 2, 3, 4}));
  EXPECT_EQ(vector(Input("a.h5")), (Values{5, 6}));
  Writer("packed.h5")
      .text("df", "pandas_type", "frame")
      .strings("df/block0_items", {"x", "y"})
      .data("df/block0_values", {1, 2}, {1, 2}, {"f8", {1, 2}, 32768});
  EXPECT_THAT(why_not("packed.h5"), HasSubstr("needs the compression filter"));
}

TEST_F(Layouts, NetcdfValuesAreUnpackedAndGapsRefused) {
  Writer("a.nc")
      .column("x", {0, 0})
      .text("x", "NAME", "This is a netCDF dimension but not a netCDF variable.    2")
      .data("lon", {2}, {10, 20}, {"i2"})
      .numbers("lon", "scale_factor", {0.5})
      .numbers("lon", "add_offset", {100})
      .data("lat", {2}, {-1, 1}, {"i2"})
      .text("lat", "_Unsigned", "true")
      .data("far", {2}, {1e20, 1}, {"f4"})
      .numbers("far", "missing_value", {1e20})
      .column("gappy", {1, -999})
      .numbers("gappy", "_FillValue", {-999})
      .data("unwritten", {2}, {}, {"f4", {}, 0, 0x1.ep122})
      .numbers("unwritten", "_Netcdf4Coordinates", {0});
  const Input input("a.nc");
  EXPECT_EQ(points(input), (Values{105, 65535, 110, 1}));
  EXPECT_FALSE(input.default_vector(input.default_points()));
  EXPECT_THAT(why_not_field(input, "x"), HasSubstr("dimension with no variable"));
  EXPECT_THAT(why_not_field(input, "gappy"),
              HasSubstr("a.nc: /gappy has a missing value in row 1"));
  EXPECT_THAT(why_not_field(input, "far"), HasSubstr("missing value in row 0"));
  EXPECT_THAT(why_not_field(input, "unwritten"), HasSubstr("missing value in row 0"));
}

TEST_F(Layouts, NetcdfAxesOfOneLengthAreAGridAndNotColumns) {
  Writer("a.nc")
      .column("x", {1, 2})
      .text("x", "CLASS", "DIMENSION_SCALE")
      .numbers("x", "_Netcdf4Dimid", {0})
      .column("y", {5, 6})
      .text("y", "CLASS", "DIMENSION_SCALE")
      .numbers("y", "_Netcdf4Dimid", {1})
      .column("time", {0, 1})
      .text("time", "CLASS", "DIMENSION_SCALE")
      .data("yx", {2, 2}, {15, 25, 16, 26})
      .numbers("yx", "_Netcdf4Coordinates", {1, 0})
      .data("xy", {2, 2}, {15, 16, 25, 26})
      .numbers("xy", "_Netcdf4Coordinates", {0, 1})
      .data("tyx", {2, 2, 2}, {0, 0, 0, 0, 15, 25, 16, 26})
      .numbers("tyx", "_Netcdf4Coordinates", {2, 1, 0});
  const Input input = open("a.nc", 1);
  EXPECT_EQ(points(input), (Values{1, 5, 2, 5, 1, 6, 2, 6}));
  EXPECT_FALSE(input.default_vector(input.default_points()));
  for (const char* name : {"yx", "/xy", "tyx"}) {
    EXPECT_EQ(values_of(input.field(name)), (Values{15, 25, 16, 26})) << name;
  }
}

TEST_F(Layouts, PointsWithThreeAxesAreATrajectory) {
  Writer("a.nc").data("coordinates", {2, 3, 1}, {1, 2, 3, 4, 5, 6}).column("charge", {7, 8, 9});
  EXPECT_THAT(why_not("a.nc"), HasSubstr("2 steps (0, 1); choose with --step"));
  EXPECT_EQ(points(open("a.nc", 1)), (Values{4, 5, 6}));
  EXPECT_EQ(vector(open("a.nc", 1)), (Values{7, 8, 9}));
}

Writer& add_header(Writer&& file) {
  return file.numbers("Header", "NumFilesPerSnapshot", {2})
      .numbers("Header", "NumPart_Total", {1, 0, 2, 0, 0, 0, 0, 0, 0, 0, 1})
      .numbers("Header", "MassTable", {0, 0, 0.5})
      .numbers("Header", "BoxSize", {10});
}

TEST_F(Layouts, GadgetJoinsPiecesWithinTypes) {
  add_header(Writer("snap.0.hdf5"))
      .data("PartType2/Coordinates", {1, 3}, {2, 0, 0})
      .data("PartType10/Coordinates", {1, 3}, {4, 0, 0})
      .column("PartType10/DynamicalMasses", {9})
      .soft_link("DMParticles", "/PartType2");
  add_header(Writer("snap.1.hdf5"))
      .data("PartType0/Coordinates", {1, 3}, {1, 0, 0}, {"f4"})
      .column("PartType0/Masses", {7})
      .column("PartType0/Density", {3})
      .data("PartType2/Coordinates", {1, 3}, {3, 0, 0});
  for (const char* piece : {"snap.0.hdf5", "snap.1.hdf5"}) {
    EXPECT_EQ(points(Input(piece)), (Values{1, 0, 0, 2, 0, 0, 3, 0, 0, 4, 0, 0}));
    EXPECT_EQ(vector(Input(piece)), (Values{7, 0.5, 0.5, 9}));
  }
  const Input input("snap.0.hdf5");
  EXPECT_EQ(input.periodic_box(), (Values{10, 10, 10}));
  EXPECT_EQ(vector(input.choose({{}, "PartType10,PartType0"})), (Values{9, 7}));
  EXPECT_EQ(values_of(input.field("/PartType2/Coordinates[0]")), (Values{2, 3}));
  EXPECT_EQ(values_of(input.field("/DMParticles/Coordinates[0]")), (Values{2, 3}));
  EXPECT_EQ(values_of(input.default_vector(input.field("/PartType2/Coordinates"))),
            (Values{0.5, 0.5}));
  EXPECT_THAT(why_not_field(input, "Density"), HasSubstr("PartType2, PartType10 has no Density"));
}

TEST_F(Layouts, GadgetPieceAloneIsRefused) {
  for (const char* file : {"snap.0.hdf5", "snap.7.hdf5", "renamed.hdf5"}) {
    add_header(Writer(file)).data("PartType2/Coordinates", {1, 3}, {2, 0, 0});
  }
  EXPECT_THAT(why_not("snap.0.hdf5"), HasSubstr("2 pieces, but snap.1.hdf5 is missing"));
  EXPECT_THAT(why_not("snap.7.hdf5"), HasSubstr("a piece of the snapshot is missing"));
  EXPECT_THAT(why_not("renamed.hdf5"), HasSubstr("a piece of the snapshot is missing"));
}

TEST_F(Layouts, H5PartStepsGoByNumber) {
  Writer("a.h5part")
      .column("Step#2/x", {1})
      .column("Step#2/y", {2})
      .column("Step#2/z", {3})
      .column("Step#2/q", {4})
      .column("Step#10/x", {1, 2})
      .column("Step#10/y", {3, 4})
      .column("Step#10/z", {5, 6})
      .column("Step#10/q", {7, 8});
  EXPECT_EQ(Input("a.h5part").steps(), (Steps{2, 10}));
  EXPECT_EQ(points(open("a.h5part", 2)), (Values{1, 2, 3}));
  EXPECT_EQ(points(open("a.h5part", 10)), (Values{1, 3, 5, 2, 4, 6}));
  EXPECT_EQ(vector(open("a.h5part", 10)), (Values{7, 8}));
  EXPECT_THAT(why_not("a.h5part"), HasSubstr("2 steps (2, 10); choose with --step"));
  EXPECT_THAT(why_not("a.h5part", 1), HasSubstr("no step 1; its steps are: 2, 10"));
  const Input all("a.h5part");
  EXPECT_EQ(values_of(all.default_vector(all.field("/Step#2/x,Step#2/y"))), Values{4});
}

TEST_F(Layouts, H5mdMatchesElementsByTheirSteps) {
  Writer("a.h5md")
      .numbers("h5md", "version", {1, 1})
      .data("particles/ions/position/value", {3, 2, 1}, {1, 2, 3, 4, 5, 6})
      .data("particles/ions/position/step", {}, {10})
      .data("particles/ions/charge/value", {2, 2}, {7, 7, 8, 9})
      .column("particles/ions/charge/step", {0, 20})
      .column("particles/ions/mass", {1, 1})
      .text("particles/ions/box", "boundary", "periodic")
      .data("particles/ions/box/edges", {2, 2}, {2, 0, 3, 4})
      .data("particles/wall/position", {1, 1}, {-1})
      .column("particles/wall/charge", {0});
  EXPECT_THAT(why_not("a.h5md", 0), HasSubstr("2 species (ions, wall); choose with --species"));
  const Input last = open("a.h5md", 2, "ions");
  EXPECT_EQ(points(last), (Values{5, 6}));
  EXPECT_EQ(vector(last), (Values{8, 9}));
  EXPECT_EQ(last.periodic_box(), (Values{2, 5}));
  EXPECT_EQ(values_of(last.field("/particles/ions/position/value")), (Values{5, 6}));
  EXPECT_EQ(points(open("a.h5md", 1, "all")), (Values{3, 4, -1}));
  EXPECT_THAT(why_not("a.h5md", 1, "ions"),
              HasSubstr("charge was not saved at the simulation's step 10"));
}

TEST_F(Layouts, H5mdLeavesOutEmptySlots) {
  Writer("a.h5md")
      .numbers("run/h5md", "version", {1, 1})
      .data("run/particles/all/position/value", {1, 3, 1}, {1, 2, 3})
      .data("run/particles/all/id/value", {1, 3}, {4, -1, 5}, {"i4", {}, 0, -1})
      .column("run/particles/all/mass", {6, 7, 8});
  EXPECT_EQ(points(Input("a.h5md")), (Values{1, 3}));
  EXPECT_EQ(vector(Input("a.h5md")), (Values{6, 8}));
}

Writer& add_constant(Writer& file, const std::string& path, double value) {
  return file.numbers(path, "value", {value}).numbers(path, "shape", {2});
}

TEST_F(Layouts, OpenPmdAddsOffsetsInSiUnits) {
  {
    const std::string e = "data/100/p/e/";
    Writer file("a.h5");
    file.text("/", "openPMD", "1.1.0")
        .text("/", "basePath", "/data/%T/")
        .text("/", "particlesPath", "p/")
        .data(e + "position/x", {2}, {1, 2}, {"f4"})
        .numbers(e + "position/x", "unitSI", {0.5})
        .data(e + "positionOffset/x", {2}, {1, 2}, {"i4"})
        .numbers(e + "positionOffset/x", "unitSI", {10})
        .column(e + "weighting", {10, 20})
        .column("data/100/p/ions/position/r", {2})
        .column("data/100/p/ions/position/t", {std::numbers::pi / 2})
        .numbers("data/20/fields", "time", {0});
    add_constant(file, e + "position/z", 3).numbers(e + "position/z", "unitSI", {2});
    add_constant(file, e + "charge", -1).numbers(e + "charge", "unitSI", {3});
  }
  EXPECT_EQ(Input("a.h5").steps(), (Steps{20, 100}));
  const Input electrons = open("a.h5", 100, "e");
  EXPECT_EQ(points(electrons), (Values{10.5, 6, 21, 6}));
  EXPECT_EQ(vector(electrons), (Values{-30, -60}));
  EXPECT_EQ(values_of(electrons.field("position/x")), (Values{10.5, 21}));
  EXPECT_EQ(values_of(Input("a.h5").field("/data/100/p/e/charge")), (Values{-3, -3}));
  EXPECT_THAT(points(open("a.h5", 100, "ions")), Pointwise(DoubleNear(1e-15), Values{0, 2}));
  EXPECT_THAT(why_not("a.h5", 20), HasSubstr("holds no particles"));
}

TEST_F(Layouts, OpenPmdNeedsNeitherStepsNorSpecies) {
  {
    Writer file("a.h5");
    file.text("/", "openPMD", "2.0.0")
        .text("/", "basePath", "/")
        .text("/", "particlesPath", ".")
        .column("position/x", {1, 2});
    add_constant(file, "weight", 5);
  }
  EXPECT_EQ(points(Input("a.h5")), (Values{1, 2}));
  EXPECT_EQ(vector(Input("a.h5")), (Values{5, 5}));
}

TEST_F(Layouts, VtkHdfStepsLieEndToEnd) {
  Writer("a.vtkhdf")
      .text("VTKHDF", "Type", "PolyData")
      .data("VTKHDF/Points", {4, 3}, {1, 0, 0, 2, 0, 0, 3, 0, 0, 4, 0, 0})
      .column("VTKHDF/NumberOfPoints", {1, 1, 2})
      .column("VTKHDF/PointData/T", {10, 20, 30, 40, 50})
      .column("VTKHDF/Steps/Values", {0, 0.5, 1})
      .column("VTKHDF/Steps/PointOffsets", {0, 1, 0})
      .column("VTKHDF/Steps/PartOffsets", {0, 1, 0})
      .column("VTKHDF/Steps/NumberOfParts", {1, 2, 1})
      .column("VTKHDF/Steps/PointDataOffsets/T", {0, 1, 4});
  EXPECT_EQ(points(open("a.vtkhdf", 1)), (Values{2, 0, 0, 3, 0, 0, 4, 0, 0}));
  EXPECT_EQ(values_of(open("a.vtkhdf", 1).field("T")), (Values{20, 30, 40}));
  EXPECT_EQ(points(open("a.vtkhdf", 2)), (Values{1, 0, 0}));
  EXPECT_EQ(values_of(open("a.vtkhdf", 2).field("/VTKHDF/PointData/T")), Values{50});
  EXPECT_THAT(why_not_field(Input("a.vtkhdf"), "/VTKHDF/Points"), HasSubstr("3 steps"));
}

TEST_F(Layouts, VtkHdfImagesAndBlocks) {
  Writer("image.vtkhdf")
      .text("VTKHDF", "Type", "ImageData")
      .numbers("VTKHDF", "WholeExtent", {1, 2, 0, 1, 0, 0})
      .numbers("VTKHDF", "Origin", {0, 0, 7})
      .numbers("VTKHDF", "Spacing", {2, 3, 1})
      .numbers("VTKHDF", "Direction", {0, -1, 0, 1, 0, 0, 0, 0, 1})
      .data("VTKHDF/PointData/T", {1, 2, 2}, {1, 2, 3, 4});
  EXPECT_EQ(points(Input("image.vtkhdf")), (Values{0, 2, 7, 0, 4, 7, -3, 2, 7, -3, 4, 7}));
  EXPECT_EQ(Input("image.vtkhdf").field("T").shape, Shape{4});
  Writer("blocks.vtkhdf")
      .text("VTKHDF", "Type", "MultiBlockDataSet")
      .text("VTKHDF/Block10", "Type", "PolyData")
      .data("VTKHDF/Block10/Points", {1, 3}, {2, 2, 2})
      .text("VTKHDF/Block9", "Type", "PolyData")
      .data("VTKHDF/Block9/Points", {1, 3}, {1, 1, 1})
      .soft_link("VTKHDF/Assembly/wing", "/VTKHDF/Block9");
  EXPECT_EQ(points(Input("blocks.vtkhdf")), (Values{1, 1, 1, 2, 2, 2}));
}

TEST_F(Layouts, TrianglesGiveCentroidsCornersNormalsAndAreas) {
  const Values vertices{0, 0, 0, 3, 0, 0, 0, 6, 0};
  Writer("from0.h5")
      .data("vertices", {3, 3}, vertices)
      .data("triangles", {1, 3}, {0, 1, 2}, {"i4"});
  Writer("from1.h5")
      .data("Vertices", {3, 3}, vertices)
      .data("Triangles", {3, 1}, {1, 2, 3}, {"i4"});
  for (const char* file : {"from0.h5", "from1.h5"}) {
    const Input input(file);
    EXPECT_EQ(points(input), (Values{1, 2, 0}));
    EXPECT_EQ(values_of(input.field("corners")), (Values{-1, -2, 0, 2, -2, 0, -1, 4, 0}));
    EXPECT_EQ(values_of(input.field("normal")), (Values{0, 0, 1}));
    EXPECT_EQ(values_of(input.field("area")), Values{9});
  }
  Writer("bad.h5").data("vertices", {3, 3}, vertices).data("triangles", {1, 3}, {0, 1, 3});
  EXPECT_THAT(why_not_field(Input("bad.h5"), "area"), HasSubstr("names vertex 3 in row 0"));
}

}  // namespace
}  // namespace pairmat::fixtures
