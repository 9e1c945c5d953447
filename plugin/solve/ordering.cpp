#include "plugin/solve/ordering.hpp"

#include <algorithm>
#include <bit>

#include "kernels/parameter_block.hpp"

namespace pairmat::solving {
namespace {

constexpr int kMostLeafPoints = 32;

int bits_for(Index largest) { return std::bit_width(static_cast<std::uint64_t>(largest)); }

}  // namespace

// A greedy maximin order is serial. Sorting by the distance to the nearest earlier point, in any
// even order, keeps what matters of it: the points down to a distance h are at least h apart.
Ordering::Ordering(const Problem& problem, Device& device, Queue& queue, int front)
    : launch_(device, queue, {"neighbour_stages.hpp", "PAIRMAT_NEIGHBOUR_STAGES"}, false) {
  const Buffer in_input = grow_tree(problem);
  const int count = tree_.count;
  enclose();
  Buffer keys = find_nearest(1, 0);
  launch_(SpacingKeys{keys.as<SortKey>()}, count);
  Buffer by_rank = counted(count);
  device.sort(queue, keys, by_rank, 32);
  launch_(Invert{by_rank.as<int>(), tree_.ranks, keys.as<SortKey>(), front}, count);
  enclose();

  points_ = counted(count);
  device.sort(queue, keys, points_, bits_for(front + 1));
  places_ = reserve<int>(count);
  order_ = reserve<int>(count);
  launch_(Invert{points_.as<int>(), places_.as<int>(), nullptr, 0}, count);
  launch_(Pick{order_.as<int>(), in_input.as<int>(), points_.as<int>()}, count);
  all_places_ = counted(count);
  queue.wait();
}

Buffer Ordering::counted(Index count) const {
  Buffer numbers = reserve<int>(count);
  launch_(CountUp{numbers.as<int>()}, count);
  return numbers;
}

// Returns the input's points in the tree's order.
Buffer Ordering::grow_tree(const Problem& problem) {
  const int count = problem.sources->count();
  const int dimension = problem.dimension();
  std::vector<double> scales = parameter_block(problem.kernel).lengthscales;
  const double shortest = std::ranges::min(scales);
  for (double& scale : scales) scale = shortest / scale;
  const Buffer axis_scales = upload(launch_.device, launch_.queue, scales);
  const Buffer given =
      upload(launch_.device, launch_.queue, problem.sources->coordinates->on_host().numbers);
  const int depth = bits_for((count - 1) / kMostLeafPoints);
  tree_ = {given.as<double>(), nullptr, nullptr, nullptr, count, dimension, depth};

  Buffer order = counted(count);
  Buffer keys = reserve<SortKey>(count);
  const Buffer cuts = reserve<Cut>(Index{1} << depth);
  for (int level = 0; level < depth; ++level) {
    launch_(ChooseCut{tree_, order.as<int>(), axis_scales.as<double>(), cuts.as<Cut>(), level},
            Index{1} << level);
    launch_(CutKeys{tree_, order.as<int>(), cuts.as<Cut>(), keys.as<SortKey>(), level}, count);
    launch_.device.sort(launch_.queue, keys, order, CutKeys::kBits + level);
  }

  coordinates_ = reserve<double>(Index{count} * dimension);
  boxes_ = reserve<double>((Index{4} << depth) * dimension);
  ranks_ = reserve<int>(count);
  least_ranks_ = reserve<int>(Index{2} << depth);
  launch_(Arrange{given.as<double>(), order.as<int>(), axis_scales.as<double>(),
                  coordinates_.as<double>(), ranks_.as<int>(), dimension},
          count);
  launch_.queue.wait();
  tree_ = {coordinates_.as<double>(),
           boxes_.as<double>(),
           ranks_.as<int>(),
           least_ranks_.as<int>(),
           count,
           dimension,
           depth};
  return order;
}

void Ordering::enclose() const {
  for (int level = tree_.depth; level >= 0; --level)
    launch_(Enclose{tree_, level}, Index{1} << level);
}

Buffer Ordering::find_nearest(int wanted, int least_rank) const {
  // In three dimensions, an exact search rarely needs more, even where each leaf holds one.
  const int most_leaves = 2 * wanted + 16;
  Buffer heaps = reserve<SortKey>(Index{tree_.count} * wanted);
  launch_(FindNearest{tree_, heaps.as<SortKey>(), wanted, least_rank, most_leaves}, tree_.count);
  return heaps;
}

Neighbourhoods Ordering::neighbourhoods(int first_place, int neighbours) const {
  const int rows = tree_.count - first_place;
  if (rows == 0) return {first_place, 1, {}, {}, {}};
  const int width = neighbours + 1;
  const int count = rows * width;
  Neighbourhoods result{first_place, width, reserve<int>(count), counted(count),
                        reserve<int>(rows + 1)};
  Buffer keys = reserve<SortKey>(count);
  {
    const Buffer heaps = neighbours > 0 ? find_nearest(neighbours, first_place) : Buffer{};
    launch_(
        ListMembers{heaps.as<SortKey>(), points_.as<int>(), places_.as<int>(),
                    result.members.as<int>(), keys.as<SortKey>(), width, first_place, tree_.count},
        count);
    launch_.queue.wait();
  }
  launch_.device.sort(launch_.queue, keys, result.memberships, bits_for(rows));
  launch_(FindColumns{keys.as<SortKey>(), result.offsets.as<int>(), count}, rows + 1);
  launch_.queue.wait();
  return result;
}

}  // namespace pairmat::solving
