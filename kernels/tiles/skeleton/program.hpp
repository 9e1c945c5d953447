// Every stage of the skeleton method that needs no kernel.
#pragma once

#include "tiles/skeleton/interpolation_stages.hpp"
#include "tiles/skeleton/pivot_stages.hpp"
#include "tiles/skeleton/sample_stages.hpp"

#define PAIRMAT_SKELETON_STAGES                                     \
  PAIRMAT_TEAM_STAGE(skeleton::GatherCandidates, gather_candidates) \
  PAIRMAT_TEAM_STAGE(skeleton::SampleFarField, sample_far_field)    \
  PAIRMAT_TEAM_STAGE(skeleton::ChoosePivots, choose_pivots)         \
  PAIRMAT_TEAM_STAGE(skeleton::WriteBasis, write_basis)             \
  PAIRMAT_TEAM_STAGE(skeleton::CollectSkeletons, collect_skeletons) \
  PAIRMAT_TEAM_STAGE(skeleton::Upward, upward)                      \
  PAIRMAT_TEAM_STAGE(skeleton::Downward, downward)
