// Every stage that works on a tree without the kernel, for points of kAxes coordinates.
#pragma once

#include "tiles/tree/check_stages.hpp"
#include "tiles/tree/link_stages.hpp"
#include "tiles/tree/list_stages.hpp"

#define PAIRMAT_TREE_STAGES                                         \
  PAIRMAT_STAGE(SortStages<kAxes>, find_extent, ExtentArguments)    \
  PAIRMAT_STAGE(SortStages<kAxes>, locate, LocateArguments)         \
  PAIRMAT_STAGE(SortStages<kAxes>, make_keys, KeyArguments)         \
  PAIRMAT_STAGE(SortStages<kAxes>, gather, GatherArguments)         \
  PAIRMAT_STAGE(SortStages<kAxes>, coincide, CoincideArguments)     \
  PAIRMAT_STAGE(TreeStages<kAxes>, plant, GrowArguments)            \
  PAIRMAT_STAGE(TreeStages<kAxes>, count_children, GrowArguments)   \
  PAIRMAT_STAGE(TreeStages<kAxes>, make_children, GrowArguments)    \
  PAIRMAT_STAGE(TreeStages<kAxes>, link_boxes, GrowArguments)       \
  PAIRMAT_STAGE(TreeStages<kAxes>, choose_leaves, GrowArguments)    \
  PAIRMAT_STAGE(TreeStages<kAxes>, flag_wide, WideArguments)        \
  PAIRMAT_STAGE(TreeStages<kAxes>, list_partners, PartnerArguments) \
  PAIRMAT_STAGE(TreeStages<kAxes>, bound, GrowArguments)            \
  PAIRMAT_STAGE(TreeStages<kAxes>, tally, TallyArguments)           \
  PAIRMAT_STAGE(TreeStages<kAxes>, key_members, MemberArguments)    \
  PAIRMAT_STAGE(ListStages<kAxes>, count_lists, ListingArguments)   \
  PAIRMAT_STAGE(ListStages<kAxes>, find_firsts, ListingArguments)   \
  PAIRMAT_STAGE(ListStages<kAxes>, write_lists, ListingArguments)   \
  PAIRMAT_STAGE(ListStages<kAxes>, find_echoes, ListingArguments)   \
  PAIRMAT_STAGE(LinkStages<kAxes>, link_terms, LinkArguments)       \
  PAIRMAT_STAGE(CheckStages<kAxes>, mark, MarkArguments)            \
  PAIRMAT_STAGE(CheckStages<kAxes>, fill, FillArguments)            \
  PAIRMAT_STAGE(CheckStages<kAxes>, unsort, UnsortArguments)        \
  PAIRMAT_STAGE(CheckStages<kAxes>, weigh, WeighArguments)          \
  PAIRMAT_STAGE(CheckStages<kAxes>, pick, FieldArguments)           \
  PAIRMAT_STAGE(CheckStages<kAxes>, add_squares, FieldArguments)
