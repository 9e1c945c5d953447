// The entries of all lists for one direction of product, for a kernel that is dearer to work out
// than to read. Passes with any number of vectors share it.
#pragma once

#include "plugin/devices/launcher.hpp"
#include "plugin/tree/list_loops.hpp"

namespace pairmat {

class BlockStore {
 public:
  BlockStore(const Setting& setting, bool transposed);

  bool is_complete = false;

  std::size_t bytes() const { return places_.bytes + entries_.bytes; }

  // False if the entries would take more than `room` bytes.
  bool make_room(const Task* tasks, Index count, double room);
  // These two take the tasks of one list, which begin at `first` among all.
  void record(ListArguments arguments, Index first, Index count, bool masked) const;
  void apply(const ListArguments& arguments, Index first, Index count, int vectors) const;

 private:
  StoredBlocks from(Index first) const { return {places_.as<Index>() + first, entries_.as()}; }

  const Setting& setting_;
  PassKind kind_;
  Launcher launch_;
  Buffer places_;
  Buffer entries_;
};

}  // namespace pairmat
