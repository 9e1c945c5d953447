// The checks on a caller's product, for any matrix that takes one.
#pragma once

#include "plugin/method.hpp"

namespace pairmat {

struct MatrixForm {
  Index rows;
  Index columns;
  bool is_complex;
  const char* name;
};

MatrixForm form_of(const Problem& problem);

// The rows and columns of op(A).
std::pair<Index, Index> sides_of(const MatrixForm& matrix, Index operation);

// That y = op(A) x has the right sizes.
void check_vectors(const MatrixForm& matrix, Index operation, const pairmat_array& x,
                   const pairmat_array& y, const char* x_name = "x", const char* y_name = "y");

// Of all but the data.
Product checked_product(const MatrixForm& matrix, const pairmat_product& given);

// Of the data, within a turn of one of the device's queues.
void check_operands(const pairmat_array& input, const char* input_name, const pairmat_array& output,
                    const char* output_name, const Device& device);

std::optional<void*> stream_of(const pairmat_product& product);

// For a destructor: waits for the queue's work, unless the device has failed.
void finish_quietly(Queue& queue) noexcept;

}  // namespace pairmat
