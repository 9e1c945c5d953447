// What the tile loops assume of a shape and a schedule, for any problem on any model of device.
#include "plugin/exact/tuning.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <set>

#include "tiles/cell.hpp"

namespace pairmat::test {
namespace {

const DeviceFacts kDevices[] = {{-1, "CPU", 0, 0},    {0, "T4", 75, 40},
                                {0, "A100", 80, 108}, {0, "Orin", 87, 8},
                                {0, "H100", 90, 132}, {0, "RTX 5090", 120, 170}};

struct Choice {
  Workload work;
  const DeviceFacts& device;
  LoopShape shape;
  Schedule schedule;
};

// Seeded, with sizes spread evenly over their logarithms.
void for_many_problems(double most_points, const std::function<void(const Choice&)>& check) {
  const auto resolved = [](const char* name, int dimension, const Parameters& parameters = {}) {
    return resolve_kernel({name, "", dimension, parameters, {}, {}}, nullptr);
  };
  const ResolvedKernel kernels[] = {resolved("laplace", 3), resolved("laplace", 7),
                                    resolved("laplace", 200), resolved("stokeslet", 3),
                                    resolved("helmholtz", 2, {{"k", {{1.0}}}})};
  const Compiled no_spills;
  std::mt19937 random(1);
  const auto up_to = [&](double most) {
    return static_cast<Index>(std::pow(most, std::uniform_real_distribution()(random)));
  };
  for (int k = 0; k < 2000 && !testing::Test::HasFailure(); ++k) {
    const bool self = random() % 2 == 0;
    const Index rows = up_to(most_points);
    const Workload work{kernels[random() % std::size(kernels)],
                        random() % 2 == 0,
                        random() % 2 == 0,
                        self,
                        false,
                        rows,
                        self ? rows : up_to(most_points),
                        up_to(64),
                        static_cast<int>(up_to(1000))};
    const DeviceFacts& device = kDevices[random() % std::size(kDevices)];
    const LoopShape shape =
        fit_loop(work, device, [&](const LoopShape&) -> const Compiled& { return no_spills; });
    SCOPED_TRACE(fmt::format("problem {}: {} x {}, {} vectors, on {}", k, rows, work.columns,
                             work.vectors, device.name));
    check({work, device, shape, schedule_for(work, device, shape)});
  }
}

template <bool Mirrored>
void expect_each_pair_once(const Choice& choice) {
  const CellGrid& grid = choice.schedule.grid;
  TileArguments a{};
  a.grid = grid;
  a.sides.rows.count = static_cast<int>(choice.work.rows);
  a.sides.columns.count = static_cast<int>(choice.work.columns);
  // Cells lie on a grid, so they are disjoint if their corners differ.
  std::vector<char> seen(Index{grid.row_groups} * (Mirrored ? grid.row_groups : grid.steps));
  Index pairs = 0;
  Index repeats = 0;
  const auto visit = [&](int row, int column, Index area) {
    repeats +=
        seen.at(Index{column / grid.cell_columns} * grid.row_groups + row / grid.cell_rows)++;
    pairs += area;
  };
  for (Index index = 0; index < Index{grid.row_groups} * grid.steps; ++index) {
    const Cell<float, Mirrored, 0> cell(a, index);
    const Index area = Index{larger(cell.row_end - cell.row_begin, 0)} *
                       larger(cell.column_end - cell.column_begin, 0);
    visit(cell.row_begin, cell.column_begin, area);
    if (Mirrored && !cell.on_diagonal) visit(cell.column_begin, cell.row_begin, area);
  }
  EXPECT_EQ(repeats, 0);
  EXPECT_EQ(pairs, choice.work.rows * choice.work.columns);
}

TEST(Tuning, CellsCoverEveryPairOnce) {
  for_many_problems(5e4, [](const Choice& choice) {
    (choice.shape.mirrored ? expect_each_pair_once<true> : expect_each_pair_once<false>)(choice);
  });
}

TEST(Tuning, TilesFitTheirCellsAndThePadding) {
  std::set<std::string> reached;
  for_many_problems(1e8, [&](const Choice& choice) {
    const auto& [work, device, shape, schedule] = choice;
    const CellGrid& grid = schedule.grid;
    EXPECT_GE(grid.slot_stride(), work.rows);
    EXPECT_EQ(grid.cell_columns % kChunk, 0);
    EXPECT_GE(Index{schedule.passes()} * schedule.steps_per_pass, grid.steps);
    EXPECT_TRUE(schedule.ways > 0 || schedule.passes() <= kPassesPerRound);
    EXPECT_GT(schedule.cells_per_launch, 0);
    EXPECT_TRUE(work.can_mirror || !shape.mirrored);
    if (!shape.gpu) return;
    const int tile = shape.rows * (shape.tensor ? 8 : kChunk);
    EXPECT_EQ(grid.cell_rows % tile, 0);
    EXPECT_EQ(kPointPadding % tile, 0);
    EXPECT_EQ(kChunk % shape.unroll, 0);
    EXPECT_TRUE(shape.far == FarLoop::none || tile % kChunk == 0);
    EXPECT_TRUE(!shape.tensor ||
                (shape.rows % 2 == 0 && shape.vectors % 8 == 0 && !shape.mirrored));
    EXPECT_TRUE(device.architecture >= 80 || (!shape.tensor && shape.far != FarLoop::tensor));
    reached.insert({loop_name(shape), fmt::format("far {}", static_cast<int>(shape.far))});
    if (schedule.ways > 1) reached.insert("ways");
    if (schedule.passes() > kPassesPerRound) reached.insert("rounds");
  });
  EXPECT_EQ(reached, (std::set<std::string>{"plain", "mirrored", "tensor", "far 0", "far 1",
                                            "far 2", "far 3", "ways", "rounds"}));
}

}  // namespace
}  // namespace pairmat::test
