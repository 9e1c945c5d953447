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
Ordering::Ordering(const Problem& problem, Device& device, Queue& queue, Pulse& pulse)
    : launch_(device, queue, {"solve/neighbour_stages.hpp", "PAIRMAT_NEIGHBOUR_STAGES"}, false),
      pulse_(pulse) {
  order_ = grow_tree(problem);
  enclose();
  Buffer keys = find_nearest(1, 1);
  launch_(SpacingKeys{keys.as<SortKey>()}, tree_.count);
  by_rank_ = counted(tree_.count);
  device.sort(queue, keys, by_rank_, 32);
  launch_(Invert{by_rank_.as<int>(), tree_.ranks}, tree_.count);
  enclose();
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
    pulse_.beat();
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

Buffer Ordering::find_nearest(int wanted, int pitch) const {
  // In three dimensions, an exact search rarely needs more.
  const int most_candidates = 24 * wanted + 256;
  Buffer heaps = reserve<SortKey>(Index{tree_.count} * pitch);
  const FindNearest search{tree_, heaps.as<SortKey>(), wanted, pitch, most_candidates};
  if (wanted > 0) launch_.in_parts(search, tree_.count, pulse_);
  return heaps;
}

Neighbourhoods Ordering::neighbourhoods(int neighbours) const {
  const int width = neighbours + 1;
  const int count = tree_.count * width;
  Neighbourhoods result{width, reserve<int>(count), counted(count), reserve<int>(tree_.count + 1)};
  Buffer keys = find_nearest(neighbours, width);
  launch_(ListMembers{keys.as<SortKey>(), result.members.as<int>(), width, tree_.count}, count);
  launch_.device.sort(launch_.queue, keys, result.memberships, bits_for(tree_.count));
  launch_(FindColumns{keys.as<SortKey>(), result.offsets.as<int>(), count}, tree_.count + 1);
  launch_.queue.wait();
  return result;
}

}  // namespace pairmat::solving
