// A translation adds products of small shared matrices with the vectors of related boxes to the
// vector of each box. Every step of the far field between the tile loops has this form.
#pragma once

#include "tiles/tree/list_arguments.hpp"

namespace pairmat {

inline constexpr int kPanelRows = 16;   // Matrices and vectors are padded to multiples of this.
inline constexpr int kGroupBoxes = 32;  // Boxes that go through a matrix together.
inline constexpr int kGpuItemPanels = 2;
inline constexpr int kCpuItemPanels = 4;
inline constexpr int kGpuItemWarps = 4;

// Some rows of a matrix, column by column. What lies beyond its depth is negligible, and no panel
// is deeper than the one before.
struct Panel {
  const void* numbers;
  int depth;
};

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

// output = scale * (the sum of the terms), for the members that have all the duties.
struct Job {
  Index first_item;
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
};

// An item is a few panels of output for a group of members, in one vector.
struct TranslationArguments {
  const Box* boxes;
  const int* children;
  const int* neighbours;
  const unsigned char* duties;
  const Job* jobs;
  void* workspace;  // It starts with zeros, as many as the deepest panel needs.
  Index vector_stride;
  Index items;  // For each vector.
  int job_count;
  int octants;
  int neighbours_each;
  bool self;
};

template <class F, int Panels>
class Item {
 public:
  Item(const TranslationArguments& a, Index index)
      : job(job_of(a, index % a.items)),
        workspace(static_cast<F*>(a.workspace) + index / a.items * a.vector_stride),
        a_(a) {
    const auto in_job = static_cast<int>(index % a.items - job.first_item);
    first_panel = in_job / job.groups() * Panels;
    first_member_ = in_job % job.groups() * kGroupBoxes;
  }

  // -1 if the group has none in this place.
  int box(int place) const {
    if (first_member_ + place >= job.member_count) return -1;
    return having(job.duties, job.members[first_member_ + place]);
  }

  Panel panel(const Term& term, int p) const {
    return first_panel + p < job.panels ? term.panels[first_panel + p] : Panel{nullptr, 0};
  }

  int relative(const Term& term, int id) const {
    if (id < 0) return -1;
    if (term.relation == Relation::self) return having(term.which, id);
    if (term.relation == Relation::parent) return a_.boxes[id].parent;
    if (term.relation == Relation::cousin) {
      id = a_.neighbours[Index{a_.boxes[id].parent} * a_.neighbours_each + term.which];
    }
    const int child = id < 0 ? -1 : a_.children[Index{id} * a_.octants + term.octant];
    return a_.self || child < 0 ? child : having(kHasColumns, child);
  }

  void store(int id, int row, F sum) const {
    if (id < 0 || first_panel * kPanelRows + row >= job.panels * kPanelRows) return;
    F& total = workspace[job.output.at(id) + first_panel * kPanelRows + row];
    total = (job.adds ? total : 0) + static_cast<F>(job.scale) * sum;
  }

  const Job& job;
  F* workspace;
  int first_panel;

 private:
  static const Job& job_of(const TranslationArguments& a, Index item) {
    const auto begun = [&](int j) { return a.jobs[j].first_item <= item; };
    return a.jobs[partition_point({0, a.job_count}, begun) - 1];
  }

  int having(unsigned duties, int id) const { return (a_.duties[id] & duties) == duties ? id : -1; }

  const TranslationArguments& a_;
  int first_member_;
};

}  // namespace pairmat
