// A translation adds products of small shared matrices with the vectors of related boxes to the
// vector of each box. Every step of the far field between the tile loops has this form.
#pragma once

#include "tiles/tree/list_arguments.hpp"

namespace pairmat {

inline constexpr int kPanelRows = 16;   // Matrices and vectors are padded to multiples of this.
inline constexpr int kGroupBoxes = 32;  // Boxes that go through a matrix together.
inline constexpr int kGpuItemPanels = 2;
inline constexpr int kCpuItemPanels = 4;

// Some rows of a matrix, column by column, or for a GPU in square tiles. What lies beyond its depth
// is negligible, and no panel is deeper than the one before.
struct Panel {
  const void* numbers;
  int depth;
};

// A GPU's lane holds 8 numbers of a tile, and the warp loads them in packets of 16 bytes.
constexpr int place_in_gpu_tile(int row, int column, int packet) {
  const int lane = row / 2 * 4 + column / 4;
  const int held = column % 4 * 2 + row % 2;
  return (held / packet * 32 + lane) * packet + held % packet;
}

enum class Relation : unsigned char {
  self,   // If it has all the duties in `which`.
  child,  // In `octant`.
  parent,
  cousin  // The child in `octant` of the parent's neighbour `which`.
};

struct Term {
  const Panel* panels;
  Slot input;
  Relation relation;
  unsigned char which;
  unsigned char octant;
};

// Where the vectors of a group's relatives lie for one term, counted in kPanelRows numbers. A
// member without that relative gets 0, where the workspace has as many zeros as the deepest panel
// needs.
struct alignas(16) Link {
  unsigned inputs[kGroupBoxes];

  // So that the four members which a GPU's lane reads lie together.
  static constexpr int place_of(int member) { return member % 8 * 4 + member / 8; }
};

// output = scale * (the sum of the terms), for the members that have all the duties.
struct Job {
  Index first_item;
  Index first_link;  // Group by group, and term by term.
  const Term* terms;
  const int* members;
  Slot output;
  double scale;
  int term_count;
  int member_count;
  int panels;
  unsigned char duties;
  bool adds;

  constexpr int groups() const { return (member_count + kGroupBoxes - 1) / kGroupBoxes; }

  // -1 if there is none in this place.
  int member(int place, const unsigned char* duties_of) const {
    if (place >= member_count) return -1;
    return (duties_of[members[place]] & duties) == duties ? members[place] : -1;
  }
};

struct Jobs {
  const Job* jobs;
  int count;

  // The last whose `first` is at most the index.
  const Job& holding(Index Job::* first, Index index) const {
    return jobs[partition_point({0, count}, [&](int j) { return jobs[j].*first <= index; }) - 1];
  }
};

struct LinkArrays {
  Link* links;
  unsigned* present;  // For each link, the members that have the relative, as bits.
  const unsigned char* duties;
};

struct LinkArguments {
  TreeArrays tree;
  Jobs jobs;
  LinkArrays arrays;
};

// An item is a few panels of output for a group of members, in one vector.
struct TranslationArguments {
  Jobs jobs;
  LinkArrays arrays;
  const bool* wanted;  // The boxes whose rows are needed. Null: all.
  void* workspace;
  Index vector_stride;
  Index items;  // For each vector.
};

template <class F, int Panels>
class Item {
 public:
  Item(const TranslationArguments& a, Index index)
      : job(a.jobs.holding(&Job::first_item, index % a.items)),
        workspace(static_cast<F*>(a.workspace) + index / a.items * a.vector_stride),
        a_(a) {
    const auto in_job = static_cast<int>(index % a.items - job.first_item);
    const int group = in_job % job.groups();
    first_panel = in_job / job.groups() * Panels;
    first_member_ = group * kGroupBoxes;
    links = a.arrays.links + job.first_link + Index{group} * job.term_count;
    present = a.arrays.present + (links - a.arrays.links);
  }

  // -1 if the group has none in this place.
  int box(int place) const {
    const int id = job.member(first_member_ + place, a_.arrays.duties);
    const bool optional = a_.wanted != nullptr && (job.duties & kHasRows) != 0;
    return id >= 0 && optional && !a_.wanted[id] ? -1 : id;
  }

  Panel panel(int term, int p) const {
    if (first_panel + p >= job.panels) return {nullptr, 0};
    return job.terms[term].panels[first_panel + p];
  }

  const F* input(unsigned place) const { return workspace + Index{place} * kPanelRows; }

  void store(int id, int row, F sum) const {
    if (id < 0 || first_panel * kPanelRows + row >= job.panels * kPanelRows) return;
    F& total = workspace[job.output.at(id) + first_panel * kPanelRows + row];
    total = (job.adds ? total : 0) + static_cast<F>(job.scale) * sum;
  }

  const Job& job;
  F* workspace;
  const Link* links;  // These two are for each term.
  const unsigned* present;
  int first_panel;

 private:
  const TranslationArguments& a_;
  int first_member_;
};

}  // namespace pairmat
