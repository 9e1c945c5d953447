#include "plugin/exact/outer_steps.hpp"

namespace pairmat {

Product columns_from(Product product, Index first) {
  for (pairmat_array* array : {&product.x, &product.y}) {
    if (!is_empty(*array)) {
      array->data = static_cast<const char*>(array->data) +
                    first * array->column_stride * scalar_bytes(*array);
    }
    array->columns -= first;
  }
  return product;
}

void refuse_unprepared_capture(const Queue& queue) {
  if (queue.capturing()) {
    throw Fault(Cause::input,
                "call prepare for this kind of product before capturing it in a graph");
  }
}

int OuterSteps::parts_of(const Product& product) const {
  const HostArray& scale =
      product.operation == PAIRMAT_NO_TRANSPOSE ? problem.terms->weights : problem.terms->left;
  const bool complex =
      has_complex_type(product.x) || problem.kernel.declaration.complex_entries || scale.is_complex;
  return complex ? 2 : 1;
}

int OuterSteps::inputs(bool transposed) const {
  return transposed ? problem.kernel.rows() : problem.kernel.columns();
}

Terms OuterSteps::terms(bool transposed) const {
  Terms result = layout.terms(transposed);
  result.state = kernel.state;
  result.axis_weights = kernel.weights.working;
  return result;
}

FinishArguments OuterSteps::finish_arguments(const Product& product, Index first_vector,
                                             const Packing& packing, const Buffer& packed) const {
  const bool transposed = product.operation != PAIRMAT_NO_TRANSPOSE;
  const Product rest = columns_from(product, first_vector);
  return {.sides = layout.sides(transposed),
          .terms = terms(transposed),
          .x = strided(rest.x),
          .y = strided(rest.y),
          .packed = packed.as(),
          .slots = nullptr,
          .totals = nullptr,
          .slot_stride = 0,
          .slot_size = 0,
          .slot_count = 0,
          .ways = 0,
          .packing = packing,
          .alpha = {product.alpha.real(), product.alpha.imag()},
          .beta = {product.beta.real(), product.beta.imag()}};
}

void OuterSteps::pack(const FinishArguments& finish, int vectors) const {
  const PackArguments arguments{finish.sides.columns,
                                finish.x,
                                finish.terms.column_scale,
                                const_cast<void*>(finish.packed),
                                finish.packing,
                                inputs(finish.terms.transposed)};
  if (finish.packing.magnitudes != nullptr) {
    queue.clear(finish.packing.magnitudes, vectors * sizeof(int));
    queue.launch(kernel.measure, &arguments, 0,
                 arguments.measuring_lanes() * finish.packing.vectors);
  }
  queue.launch(kernel.pack, &arguments, 0, arguments.points.stride * vectors);
}

void OuterSteps::finish(const FinishArguments& finish) const {
  queue.launch(kernel.finish, &finish, 0, Index{finish.sides.rows.count} * finish.packing.vectors);
}

void OuterSteps::entries(const EntriesRequest& request) const {
  const pairmat_array& block = request.block;
  if (const Groups& groups = request.groups; groups.count != 0) {
    GroupArguments arguments{layout.sides(false), terms(false), groups, strided(block),
                             request.diagonal_factor};
    if (request.without_shift) arguments.terms.shift = {};
    queue.launch(kernel.groups, &arguments, 0, groups.count * groups.pairs_each());
    return;
  }
  DeviceStore store(device, queue);
  const auto put = [&](const Index* list, Index count) {
    return list == nullptr ? nullptr : store.put(std::vector(list, list + count));
  };
  const EntriesArguments arguments{layout.sides(false),
                                   terms(false),
                                   put(request.rows, block.rows),
                                   put(request.columns, block.columns),
                                   strided(block),
                                   block.rows,
                                   request.diagonal};
  queue.launch(kernel.entries, &arguments, 0, block.rows * block.columns);
  queue.wait();
}

}  // namespace pairmat
