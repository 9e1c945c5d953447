// The lists of who meets whom in a tree, and what the tile loops over them are passed.
#pragma once

#include "tiles/tree/arguments.hpp"

namespace pairmat {

// Proxy points stand in for a box. A shared basis has two sets: its skeleton inside the box, and
// its checks far outside. A box's own basis has only a skeleton, among the box's points.
enum ListKind : unsigned char {
  kOwnPoints,    // A leaf's points, at its checks.
  kLargeLeaves,  // The points of larger leaves that do not touch a box, at its skeleton.
  kCousins,      // For own bases: the skeletons of far boxes of its size, at its skeleton.
  kClose,        // Points that may coincide or nearly so: masked, and in double precision.
  kClear,        // The rest of the near field.
  kProxies,      // A leaf's own checks, and the skeletons of smaller boxes that do not touch it.
  kMirrored,     // Clear leaves that list each other. The first of the two sums both ways,
  kMirroredCousins,
  kEchoes,  // and the second collects what that left for it.
  kCousinEchoes,
  kLists
};

constexpr ListKind echoes_of(ListKind mirrored) {
  return mirrored == kMirrored ? kEchoes : kCousinEchoes;
}

// What a box has to do, as bits.
enum Duty : unsigned char {
  kHasRows = 1,
  kHasColumns = 2,
  kIsLeaf = 4,
  kIsParent = 8,
  kTakesLeaves = 16,  // Its list of large leaves is not empty.
  kServesLeaves = 32  // It is in a large leaf's list of proxies.
};

// Where the boxes of a level keep a vector in the workspace.
struct Slot {
  Index base;
  int pitch;

  constexpr Index at(int box) const { return base + Index{box} * pitch; }
};

struct Proxies {
  int first;  // Among the proxies of all levels or boxes.
  int count;
  Slot values;
};

// Each is named after the side of op(A) whose basis it belongs to.
struct ProxySets {
  Proxies column_checks;  // These two act as rows,
  Proxies row_skeleton;
  Proxies row_checks;  // and these two as columns.
  Proxies column_skeleton;
};

// A run of columns. Both offsets are counted as if the run began where its list does.
struct Span {
  Index values;
  int point;
  int end;  // The columns in the list so far.
  int box;
  bool proxies;
};

// A mirrored task of another box leaves a sum for this box's row i at first + i.
struct Echo {
  Index first;  // Until the lists are complete, this box.
  int other;
  int task;  // Among the other's.
};

// Some rows of one box against one list: the work of a warp or a CPU thread.
struct Task {
  Index first_span;
  Index output;
  Index echoes;  // Where a mirrored task leaves the sums of its columns.
  int columns;   // Or the number of echoes.
  int first_row;
  int rows;
  int box;
};

// The tasks of each list come first, then the spans of each, and then the sums that each
// mirrored list leaves.
inline constexpr int kEchoedSums = 2 * kLists;
inline constexpr int kCounts = kEchoedSums + 2;

struct ListingArguments {
  TreeArrays tree;
  const ProxySets* proxies;  // For each level, placed about the origin, or for each box.
  bool own_bases;
  Index* places;  // For each kind of count and each box: counted, and then summed up.
  Index* firsts;  // The first place of each kind.
  Task* tasks;
  Span* spans;
  Echo* echoes;
  unsigned char* duties;
  double margin;  // Boxes whose points come within this many widths are close.
  int boxes;
  int row_side;
  int task_rows;
  int close_task_rows;
  int mirrored_task_rows;
  bool mirrors_leaves;
  bool mirrors_cousins;
  int outputs;  // Numbers for each proxy row, and
  int inputs;   // for each proxy column.
};

// A number lies at the sum of each stride times its index.
struct ListValues {
  void* data;
  Index point;
  Index component;
  Index part;
  Index vector;
  bool in_double;  // Else in the loop's precision.
};

inline constexpr int kStoredTaskRows = 32;

struct StoredBlocks {
  const Index* places;  // Of each task's entries.
  void* entries;
};

// Points are in double precision whatever the loop's is.
struct ListArguments {
  Sides sides;
  const Box* boxes;
  const Task* tasks;
  const Span* spans;
  const Echo* echoes;
  void* echoed;  // Field by field, in the loop's precision.
  Index echoed_stride;
  const bool* wanted;  // For each box. Null: all are.
  const void* axis_weights;
  ListValues x;
  ListValues y;
  StoredBlocks stored;
  int row_step;
  int task_rows;
  bool proxy_rows;
  bool adds;
  bool masks;                                 // When entries are stored.
  alignas(16) char kernel[kMostKernelBytes];  // Last, so that a launch sends only what is used.
};

// d = widths * (p - q + shift)
struct Placement {
  double widths[kTreeAxes];
  double shift[kTreeAxes];
};

inline constexpr int kSampleRun = 8;

// For each placement, the matrix of K less its constant factor, column by column.
struct SampleArguments {
  PointArrays targets;
  PointArrays sources;
  const Placement* placements;
  const KernelState* state;
  const double* axis_weights;
  double* entries;
};

}  // namespace pairmat
