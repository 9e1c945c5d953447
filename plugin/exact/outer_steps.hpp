// The steps around any method's sums: x into spatial order, and the totals into y with the rest of
// A.
#pragma once

#include "plugin/exact/kernel_instance.hpp"
#include "plugin/method.hpp"

namespace pairmat {

struct OuterSteps {
  const Problem& problem;
  const KernelInstance& kernel;
  Layout& layout;
  Device& device;
  Queue& queue;

  // Of a packed number.
  int parts_of(const Product& product) const;
  // The components of a point in x.
  int inputs(bool transposed) const;

  // All but where the sums lie.
  FinishArguments finish_arguments(const Product& product, Index first_vector,
                                   const Packing& packing, const Buffer& packed) const;
  // Vectors beyond the packing's own are zero.
  void pack(const FinishArguments& finish, int vectors) const;
  void finish(const FinishArguments& finish) const;
  void entries(const EntriesRequest& request) const;

 private:
  Terms terms(bool transposed) const;
};

// The product without its first right-hand sides.
Product columns_from(Product product, Index first);

// For a method that would have to compile or allocate.
void refuse_unprepared_capture(const Queue& queue);

}  // namespace pairmat
