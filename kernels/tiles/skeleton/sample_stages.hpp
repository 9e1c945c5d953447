// Gathers a box's candidates, and lists the far points that the tile loop sums into its sketch.
#pragma once

#include "tiles/skeleton/arguments.hpp"

namespace pairmat::skeleton {

// An index is a trial.
struct GatherCandidates {
  using Team = pairmat::Team<128>;
  static constexpr const char* name = "gather_candidates";
  static constexpr int cpu_task = 16;

  Batch batch;
  TreeArrays tree;
  const BoxBasis* bases;
  int side;
  int octants;

  template <class S>
  void run(Index index) const {
    const Trial& trial = batch.trials[index];
    const Box& box = tree.boxes[trial.box];
    int* points = batch.points + trial.first_candidate;
    double* masses = batch.masses + trial.first_candidate;
    for (int i = Team::rank(); box.leaf && i < trial.candidates; i += Team::size) {
      points[i] = box.points[side].begin + i;
      masses[i] = 1;
    }
    for (int octant = 0; !box.leaf && octant < octants; ++octant) {
      const int child = tree.children[Index{trial.box} * octants + octant];
      if (child < 0) continue;
      const BoxBasis& basis = bases[child];
      for (int i = Team::rank(); i < basis.kept; i += Team::size) {
        points[i] = basis.points[i];
        masses[i] = basis.masses[i];
      }
      points += basis.kept;
      masses += basis.kept;
    }
  }
};

// The partners of a box are its nearest shell, and those of each ancestor are a further one.
// Samples carry weights, so that a sketch's norm estimates that of the box's whole far field. All
// boxes below an ancestor may err alike on its shell, so that shell counts as often as they do.
struct SampleFarField {
  using Team = pairmat::Team<256>;
  static constexpr const char* name = "sample_far_field";
  static constexpr int cpu_task = 1;

  Batch batch;
  TreeArrays tree;
  const Index* places;  // Of each box's partners.
  const int* partners;
  const int* outliers;  // Far points with unusual attributes, by their index in the input.
  const int* rank;
  Task* tasks;
  Span* spans;
  double* signs;  // For each sample, the numbers that the tile loop reads as x.
  int outlier_count;
  int far_side;
  int dimension;
  int samples_a_column;
  int inputs;
  int outputs;
  int parts;
  int task_rows;

  template <class S>
  void run(Index index) const {
    const Trial& trial = batch.trials[index];
    Shells shells{};
    for (int id = trial.box; id >= 0; id = tree.boxes[id].parent) {
      if (places[id + 1] != places[id]) shells.boxes[shells.count++] = id;
    }
    for (int s = Team::rank(); s < trial.sampled() * samples_a_column; s += Team::size) {
      Random random{static_cast<Key>(trial.box) << 32 | static_cast<Key>(s + trial.fitted)};
      const Sample sample = draw(trial, shells, s, random);
      const Index at = trial.first_sample + s;
      const int place = s % samples_a_column;
      spans[at] = {(at - place) * inputs, sample.point - place, place + 1, 0, false};
      const double size = ::sqrt(sample.stands_for / own_points(trial.box)) / trial.allowed;
      for (int k = 0; k < inputs; ++k) {
        signs[at * inputs + k] = k % parts != 0 ? 0 : random.below(2) == 0 ? size : -size;
      }
    }
    const int pieces = (trial.candidates + task_rows - 1) / task_rows;
    for (int t = Team::rank(); t < trial.sampled() * pieces; t += Team::size) {
      const Index column = t / pieces;
      const int first = t % pieces * task_rows;
      tasks[trial.first_task + t] = {
          trial.first_sample + column * samples_a_column,
          (trial.sketch + column * trial.pitch) * parts + Index{first} * outputs,
          0,
          samples_a_column,
          trial.first_candidate + first,
          smaller(trial.candidates - first, task_rows),
          trial.box};
    }
  }

 private:
  // Of every 8 samples, 4 cover the nearest shell, 1 is among its nearest points, 2 lie further
  // out, and 1 is an outlier, or else among the nearest too.
  static constexpr int kCycle = 8;

  struct Shells {
    int boxes[kDeepestLevel + 1];
    int count;
  };

  struct Sample {
    int point;
    double stands_for;
  };

  struct Random {
    Key state;

    int below(int count) {
      return static_cast<int>((scrambled(state += kGoldenKey) >> 32) * static_cast<Key>(count) >>
                              32);
    }
  };

  int partners_of(int id) const { return static_cast<int>(places[id + 1] - places[id]); }

  double own_points(int id) const { return tree.boxes[id].points[1 - far_side].size(); }

  // From a partner's `part` of so many equal `shares`. It stands for all partners' points.
  Sample within(int id, int partner, int part, int shares, Random& random) const {
    const Range points = tree.boxes[partners[places[id] + partner]].points[far_side];
    const Index place = (Index{part} * points.size() + random.below(points.size())) / shares;
    return {points.begin + static_cast<int>(place),
            own_points(id) * points.size() * partners_of(id)};
  }

  Sample any_of(int id, Random& random) const {
    return within(id, random.below(partners_of(id)), 0, 1, random);
  }

  // In widths of the box, along the axis where that is most.
  double distance(const Box& box, int point) const {
    const SortedSide& side = tree.sides[far_side];
    double most = 0;
    for (int k = 0; k < dimension; ++k) {
      const double apart = ::fabs(side.coordinates[k * side.stride + point] - box.centre[k]);
      most = ::fmax(most, apart / tree.root.widths[k]);
    }
    return most * static_cast<double>(Key{1} << box.level);
  }

  int shell_of(const Shells& shells, int point) const {
    int shell = 0;
    while (shell + 1 < shells.count && distance(tree.boxes[shells.boxes[shell + 1]], point) > 1.5)
      ++shell;
    return shells.boxes[shell];
  }

  double squared_distance(const Box& box, int point) const {
    const SortedSide& side = tree.sides[far_side];
    double sum = 0;
    for (int k = 0; k < dimension; ++k) {
      sum +=
          square((side.coordinates[k * side.stride + point] - box.centre[k]) / tree.root.widths[k]);
    }
    return sum;
  }

  Sample draw(const Trial& trial, const Shells& shells, int s, Random& random) const {
    const bool held_out = s < kHeldOut * samples_a_column;
    const int columns = held_out ? kHeldOut : trial.fitted;
    const int cycles_a_column = samples_a_column / kCycle;
    const int cycles = columns * cycles_a_column;
    const int cycle = (held_out ? s : s - kHeldOut * samples_a_column) / kCycle;
    const int kind = s % kCycle;
    const int odd = cycle % cycles_a_column * columns +
                    cycle / cycles_a_column;  // The oddest get a column each.
    const Box& box = tree.boxes[trial.box];
    const int nearest = shells.boxes[0];
    Sample sample{};
    if (kind < 4) {
      const int count = partners_of(nearest);
      const int turn = 4 * cycle + kind;
      // Where the turns do not reach every partner, a stride that is prime spreads them out.
      sample = within(nearest, static_cast<int>((Index{turn} * 1009 + trial.box) % count),
                      turn / count, (4 * cycles + count - 1) / count, random);
      sample.stands_for /= 4 * cycles;
    } else if (kind >= 6 && shells.count > 1) {
      const int outer = shells.count - 1;
      const int shell = kind == 6 ? 1 : 1 + cycle % outer;
      sample = any_of(shells.boxes[shell], random);
      sample.stands_for /= cycles * ((shell == 1 ? 1 : 0) + 1.0 / outer);
    } else if (kind == 5 && odd < outlier_count && distance(box, rank[outliers[odd]]) > 1.5) {
      sample = {rank[outliers[odd]], own_points(shell_of(shells, rank[outliers[odd]]))};
    } else {
      const int draws = 4 << 2 * (cycle % 2);
      sample = any_of(nearest, random);
      double least = squared_distance(box, sample.point);
      for (int k = 1; k < draws; ++k) {
        const Sample other = any_of(nearest, random);
        const double apart = squared_distance(box, other.point);
        if (apart < least) sample = other;
        least = ::fmin(least, apart);
      }
      sample.stands_for /= 4.0 * cycles * draws;
    }
    return sample;
  }
};

}  // namespace pairmat::skeleton
