// Looks up once which box each term of a translation reads, so that no product walks the tree.
#pragma once

#include "pairmat/kernel/vector.hpp"
#include "tiles/tree/translation.hpp"

namespace pairmat {

template <int D>
struct LinkStages {
  // An index is a link.
  static void link_terms(const LinkArguments& a, Index index) {
    const Job& job = a.jobs.holding(&Job::first_link, index);
    const auto group = static_cast<int>((index - job.first_link) / job.term_count);
    const Term term = job.terms[(index - job.first_link) % job.term_count];
    Link link;
    unsigned present = 0;
    PAIRMAT_UNROLL
    for (int member = 0; member < kGroupBoxes; ++member) {
      const int id = relative(a, term, job.member(group * kGroupBoxes + member, a.arrays.duties));
      link.inputs[Link::place_of(member)] =
          id < 0 ? 0 : static_cast<unsigned>(term.input.at(id) / kPanelRows);
      present |= id < 0 ? 0 : 1U << member;
    }
    a.arrays.present[index] = present;
    if (present != 0) a.arrays.links[index] = link;
  }

 private:
  static int relative(const LinkArguments& a, const Term& term, int id) {
    const auto having = [&](unsigned duties, int box) {
      return (a.arrays.duties[box] & duties) == duties ? box : -1;
    };
    if (id < 0) return -1;
    if (term.relation == Relation::self) return having(term.which, id);
    if (term.relation == Relation::parent) return a.tree.boxes[id].parent;
    if (term.relation == Relation::cousin) {
      id = a.tree.neighbours[Index{a.tree.boxes[id].parent} * power_of(3, D) + term.which];
    }
    const int child = id < 0 ? -1 : a.tree.children[(Index{id} << D) + term.octant];
    return a.tree.self || child < 0 ? child : having(kHasColumns, child);
  }
};

}  // namespace pairmat
