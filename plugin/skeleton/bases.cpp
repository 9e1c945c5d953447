#include "plugin/skeleton/bases.hpp"

#include <algorithm>
#include <cmath>

#include "plugin/tree/cost_model.hpp"
#include "tiles/skeleton/pivot_stages.hpp"

namespace pairmat::skeleton {
namespace {

constexpr double kLeastAllowed = 1e-280;  // Sketches are divided by it.
constexpr double kFittedOverRank = 1.6;
constexpr int kLeastFitted = 24;
constexpr double kMostFitted = 2560;
constexpr double kMostFittedOverUsual = 6;  // The rank in a volume.
// Beyond this many columns for each row, a sketch that still misleads is given up.
constexpr int kMostFittedOverRows = 4;
// The largest boxes of a level go first, and show what the rest can expect.
constexpr Index kGpuScouts = 128;
constexpr Index kCpuScouts = 6;
constexpr double kWorthKeeping = 0.9;  // Of a box's candidates.
// Where boxes with this many candidates keep them all, no larger ones are tried.
constexpr double kHopelessOverUsual = 3;
constexpr double kLeastHopeless = 300;

class LevelBuilder {
 public:
  LevelBuilder(const Setting& setting, const Tree& tree, int side, double allowed, Bases& bases)
      : setting_(setting),
        tree_(tree),
        side_(side),
        components_(setting.components(side)),
        allowed_(std::max(allowed, kLeastAllowed)),
        bases_(bases),
        trials_(setting, tree, side, bases.on_device),
        boxes_(tree.boxes()),
        most_fitted_(static_cast<int>(std::min(
            kMostFittedOverUsual * components_ * skeleton_rank(setting.problem, 1) + kLeastHopeless,
            kMostFitted))),
        rank_(static_cast<int>(skeleton_rank(setting.problem, 0.2)) * components_) {
    setting.queue.copy(boxes_.data(), tree.arrays().boxes, boxes_.size() * sizeof(Box));
    for (int id = 0; id < tree.boxes(); ++id) {
      const int parent = boxes_[id].parent;
      has_far_field_.push_back(parent >= 0 &&
                               (has_far_field_[parent] || trials_.partners_of(id) > 0));
    }
  }

  // Returns how many skeleton points there are so far.
  int build(int level) {
    const Range ids = tree_.boxes_of(level);
    std::vector<Request> requests = requests_in(ids);
    const Index scouts = std::min(std::ssize(requests), setting_.gpu() ? kGpuScouts : kCpuScouts);
    std::ranges::partial_sort(requests, requests.begin() + scouts, {}, [](const Request& request) {
      return std::pair(-request.candidates, request.box);
    });
    const std::span<const Request> all(requests);
    compress(all.first(scouts), !hopeless_);
    compress(all.subspan(scouts), !hopeless_ && learn_from(all.first(scouts)));
    for (int id = ids.begin; id < ids.end; ++id) hand_up(id);
    setting_.queue.copy(bases_.on_device + ids.begin, &bases_.boxes[ids.begin],
                        ids.size() * sizeof(BoxBasis));
    return points_;
  }

 private:
  std::vector<Request> requests_in(Range ids) {
    std::vector<Request> requests;
    for (int id = ids.begin; id < ids.end; ++id) {
      BoxBasis& basis = bases_.boxes[id];
      if (boxes_[id].leaf) {
        basis.first_candidate = boxes_[id].points[side_].begin;
        basis.candidates = boxes_[id].points[side_].size();
      }
      if (!has_far_field_[id]) basis.candidates = 0;
      if (basis.candidates > 0) requests.push_back({id, basis.candidates, 0, allowed_});
    }
    return requests;
  }

  // Whether the level is worth compressing.
  bool learn_from(std::span<const Request> scouts) {
    double candidates = 0;
    double kept = 0;
    for (const Request& scout : scouts) {
      candidates += scout.candidates;
      kept += bases_.boxes[scout.box].kept;
    }
    if (scouts.empty()) return true;
    const auto count = static_cast<double>(scouts.size());
    rank_ = static_cast<int>(std::min<double>(kept / count * components_, most_fitted_));
    if (kept < kWorthKeeping * candidates) return true;
    hopeless_ = candidates / count >
                std::max(kHopelessOverUsual * skeleton_rank(setting_.problem, 1), kLeastHopeless);
    return false;
  }

  void compress(std::span<const Request> given, bool worthwhile) {
    std::vector<Request> pending(given.begin(), given.end());
    for (Request& request : pending) {
      const double rank = std::min<double>(rank_, 1.0 * request.candidates * components_);
      request.fitted =
          worthwhile
              ? std::min(static_cast<int>(kFittedOverRank * rank) + kLeastFitted, most_fitted_)
              : 0;
    }
    for (std::size_t done = 0; done < pending.size();) {
      setting_.problem.progress.report(0);
      const std::vector<Outcome> outcomes = trials_.run(std::span(pending).subspan(done));
      std::vector<BoxBasis> made;
      for (const Outcome& outcome : outcomes) {
        Request request = pending[done++];
        const bool again =
            !outcome.accurate && !outcome.rough && request.fitted != 0 &&
            request.fitted < most_fitted_ &&
            request.fitted < kMostFittedOverRows * Index{request.candidates} * components_;
        made.push_back({});
        if (again) {
          request.fitted = std::min(2 * request.fitted, most_fitted_);
          pending.push_back(request);
        } else {
          made.back() = bases_.boxes[request.box];
          made.back().kept = outcome.accurate ? outcome.kept : request.candidates;
        }
      }
      make_room(made);
      trials_.write(made);
      for (std::size_t k = 0; k < made.size(); ++k) {
        if (made[k].order != nullptr) bases_.boxes[pending[done - made.size() + k].box] = made[k];
      }
    }
  }

  Index weights_of(const BoxBasis& basis) const {
    return Index{basis.candidates - basis.kept} * basis.kept * components_ * components_ *
           setting_.parts();
  }

  void make_room(std::vector<BoxBasis>& made) {
    Index candidates = 0;
    Index kept = 0;
    Index numbers = 0;
    for (const BoxBasis& basis : made) {
      candidates += basis.candidates;
      kept += basis.kept;
      numbers += weights_of(basis);
    }
    int* order = bases_.store.reserve<int>(candidates);
    auto* weights = bases_.store.reserve<double>(numbers);
    int* points = scratch_.reserve<int>(kept);
    auto* masses = scratch_.reserve<double>(kept);
    if (numbers > 0) setting_.queue.clear(weights, numbers * sizeof(double));
    for (BoxBasis& basis : made) {
      if (basis.candidates == 0) continue;
      basis.order = std::exchange(order, order + basis.candidates);
      basis.weights = std::exchange(weights, weights + weights_of(basis));
      basis.points = std::exchange(points, points + basis.kept);
      basis.masses = std::exchange(masses, masses + basis.kept);
    }
  }

  // Siblings are numbered one after another, so their skeletons lie together.
  void hand_up(int id) {
    BoxBasis& basis = bases_.boxes[id];
    BoxBasis& parent = bases_.boxes[boxes_[id].parent];
    if (Index{points_} + basis.kept > 2 * kMostPoints) {
      throw Fault(Cause::memory, "the skeletons would have more than {} points", 2 * kMostPoints);
    }
    basis.first = std::exchange(points_, points_ + basis.kept);
    if (parent.candidates == 0) parent.first_candidate = basis.first;
    parent.candidates += basis.kept;
    bases_.cousin_pairs += square(1.0 * basis.kept) * static_cast<double>(trials_.partners_of(id));
  }

  const Setting& setting_;
  const Tree& tree_;
  int side_;
  int components_;
  double allowed_;
  Bases& bases_;
  Trials trials_;
  DeviceStore scratch_{setting_.device, setting_.queue};
  std::vector<Box> boxes_;
  std::vector<bool> has_far_field_;
  int most_fitted_;
  int rank_;  // That the next boxes can expect, in components.
  bool hopeless_ = false;
  int points_ = 0;
};

}  // namespace

Bases::Bases(const Setting& setting, const Tree& tree, int side, double allowed)
    : store(setting.device, setting.queue), boxes(tree.boxes()), on_device(store.put(boxes)) {
  LevelBuilder builder(setting, tree, side, allowed, *this);
  int count = 0;
  for (int level = tree.levels() - 1; level >= kFirstFarLevel; --level)
    count = builder.build(level);
  const Buffer places = setting.device.allocate(count * sizeof(int));
  launcher_for(setting)(CollectSkeletons{on_device, places.as<int>()}, tree.boxes());
  points = gather_points(setting, tree, side, places.as<int>(), count, store);
  setting.queue.wait();
}

}  // namespace pairmat::skeleton
