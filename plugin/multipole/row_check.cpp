#include "plugin/multipole/row_check.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace pairmat {
namespace {

constexpr int kSampledRows = 256;
constexpr int kMostPieces = 512;  // Of the columns, each summed by a task of its own.
constexpr int kLeastPiece = 512;
constexpr int kSharesOfANorm = 2048;
constexpr int kTrimmedOneIn = 64;
// By Markov's inequality, a sample is this much too large once in its square at most.
constexpr double kMostInflation = 8;

// Scaled, since the squares of a kernel's values may overflow or vanish.
double norm_of(const double* values, Index count) {
  return std::accumulate(values, values + count, 0.0,
                         [](double norm, double x) { return std::hypot(norm, x); });
}

}  // namespace

RowCheck::RowCheck(const Setting& setting, const Tree& tree, const PassKind& kind)
    : setting_(setting),
      tree_(tree),
      kind_(kind),
      sides_(tree.layout().sides(kind.transposed)),
      loop_(masked_loop(setting, kind)),
      store_(setting.device, setting.queue),
      output_fields_(kind.vectors * setting.parts() * setting.components(kind.row_side())) {
  // An odd step, so that the rows of a lattice do not all lie alike in their boxes.
  const int step = (std::max(sides_.rows.count / kSampledRows, 1) - 1) | 1;
  sample_ = {step / 2, step, (sides_.rows.count - step / 2 + step - 1) / step};
  const Index columns = sides_.columns.count;
  pieces_ = static_cast<int>(std::clamp<Index>(columns / kLeastPiece, 1, kMostPieces));
  std::vector<Span> spans;
  std::vector<Task> tasks;
  for (int piece = 0; piece < pieces_; ++piece) {
    const auto begin = static_cast<int>(columns * piece / pieces_);
    const auto count = static_cast<int>(columns * (piece + 1) / pieces_ - begin);
    spans.push_back({begin, begin, count, -1});
    for (int row = 0; row < sample_.count; row += loop_.task_rows) {
      tasks.push_back({piece, Index{piece} * output_fields_ * sample_.count + row, count,
                       sample_.first + row * step, std::min(loop_.task_rows, sample_.count - row), 0});
    }
  }
  task_count_ = std::ssize(tasks);
  tasks_ = store_.put(tasks);
  spans_ = store_.put(spans);
  const int input_fields = kind.vectors * setting.parts() * setting.components(kind.column_side());
  partial_ = store_.reserve<double>(Index{pieces_} * output_fields_ * sample_.count);
  results_ = store_.reserve<double>(
      std::max(output_fields_ * sample_.count, input_fields * kSharesOfANorm));
  marks_ = store_.reserve<bool>(tree.boxes());
  setting.queue.clear(marks_, tree.boxes());
  tree.stages().run("mark", MarkArguments{tree.arrays(), sample_, marks_, kind.row_side()},
                    sample_.count);
}

void RowCheck::fill(double* packed, bool signs) const {
  const FieldArguments arguments{packed, sides_.columns.stride, {}, nullptr, sides_.columns.count, signs};
  tree_.stages().run("fill", arguments,
                     arguments.stride * setting_.parts() * setting_.components(kind_.column_side()));
}

SampledRows RowCheck::exact_rows(double* packed) const {
  ListArguments arguments = list_arguments(*setting_.kernel);
  arguments.sides = sides_;
  arguments.tasks = tasks_;
  arguments.spans = spans_;
  arguments.x = field_values(packed, sides_.columns.stride,
                             setting_.components(kind_.column_side()), setting_.parts());
  arguments.y = field_values(partial_, sample_.count, setting_.components(kind_.row_side()),
                             setting_.parts());
  arguments.row_step = sample_.step;
  setting_.queue.launch(loop_.tiles, &arguments, 0, task_count_);
  SampledRows rows(Index{output_fields_} * sample_.count);
  const CollectArguments collect{partial_, results_, std::ssize(rows), pieces_, 1, true};
  setting_.queue.launch(setting_.kernel->collect, &collect, 0, std::ssize(rows));
  setting_.queue.copy(rows.data(), results_, rows.size() * sizeof(double));
  return rows;
}

SampledRows RowCheck::rows_of(double* totals) const {
  SampledRows rows(Index{output_fields_} * sample_.count);
  tree_.stages().run("pick", FieldArguments{totals, sides_.rows.stride, sample_, results_, 0, false},
                     std::ssize(rows));
  setting_.queue.copy(rows.data(), results_, rows.size() * sizeof(double));
  return rows;
}

double RowCheck::typical_row(const SampledRows& with_signs) const {
  SampledRows sizes = with_signs;
  const double all = norm_of(sizes.data(), std::ssize(sizes));
  if (!std::isfinite(all)) return all;
  std::ranges::sort(sizes, {}, [](double x) { return std::abs(x); });
  const double most = norm_of(sizes.data(), std::ssize(sizes) - std::ssize(sizes) / kTrimmedOneIn);
  return std::max(most, all / kMostInflation) / std::sqrt(sizes.size());
}

std::vector<double> RowCheck::square_sums(double* packed, int fields) const {
  std::vector<double> shares(Index{fields} * kSharesOfANorm);
  tree_.stages().run(
      "add_squares",
      FieldArguments{packed, sides_.columns.stride, {}, results_, kSharesOfANorm, false},
      std::ssize(shares));
  setting_.queue.copy(shares.data(), results_, shares.size() * sizeof(double));
  return shares;
}

double RowCheck::error(const SampledRows& found, const SampledRows& exact, double* packed,
                       int vectors, int parts, double typical_row) const {
  const int inputs = setting_.components(kind_.column_side());
  const Index size = Index{parts} * setting_.components(kind_.row_side()) * sample_.count;
  const std::vector<double> shares = square_sums(packed, vectors * parts * inputs);
  // The same Frobenius norm spreads over the columns of K where they are the rows.
  const Problem& problem = setting_.problem;
  const double row = typical_row * std::sqrt(kind_.transposed ? static_cast<double>(problem.rows()) /
                                                                    static_cast<double>(problem.columns())
                                                              : 1);
  double worst = 0;
  for (int v = 0; v < vectors; ++v) {
    const auto first = shares.begin() + Index{v} * parts * inputs * kSharesOfANorm;
    const double mean_square = std::accumulate(first, first + parts * inputs * kSharesOfANorm, 0.0) /
                               (static_cast<double>(sides_.columns.count) * parts * inputs);
    double difference = 0;
    for (Index k = v * size; k < (v + 1) * size; ++k) {
      difference = std::hypot(difference, found[k] - exact[k]);
    }
    const double floor = row * std::sqrt(mean_square * static_cast<double>(size));
    const double error = difference == 0 ? 0 : difference / std::max(norm_of(&exact[v * size], size), floor);
    if (!(error <= worst)) worst = std::isnan(error) ? INFINITY : error;
  }
  return worst;
}

}  // namespace pairmat
