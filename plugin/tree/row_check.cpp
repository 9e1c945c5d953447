#include "plugin/tree/row_check.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace pairmat {
namespace {

constexpr int kMostPieces = 512;  // Of the columns, each summed by a task of its own.
constexpr int kLeastPiece = 512;
constexpr int kSharesOfANorm = 2048;
constexpr int kTrimmedOneIn = 64;
// By Markov's inequality, a sample is this much too large once in its square at most.
constexpr double kMostInflation = 8;

}  // namespace

// Scaled, since the squares of a kernel's values may overflow or vanish.
double norm_of(const double* values, Index count) {
  return std::accumulate(values, values + count, 0.0,
                         [](double norm, double x) { return std::hypot(norm, x); });
}

RowCheck::RowCheck(const Setting& setting, const Tree& tree, const PassKind& kind,
                   const RowSample& sample)
    : setting_(setting),
      tree_(tree),
      kind_(kind),
      sides_(tree.layout().sides(kind.transposed)),
      loop_(masked_loop(setting, kind)),
      store_(setting.device, setting.queue),
      sample_(sample),
      marks_(tree.marks(setting, kind.row_side(), sample)),
      output_fields_(setting.fields(kind, kind.row_side())) {
  const Index columns = sides_.columns.count;
  pieces_ = static_cast<int>(std::clamp<Index>(columns / kLeastPiece, 1, kMostPieces));
  std::vector<Span> spans;
  std::vector<Task> tasks;
  for (int piece = 0; piece < pieces_; ++piece) {
    const auto begin = static_cast<int>(columns * piece / pieces_);
    const auto count = static_cast<int>(columns * (piece + 1) / pieces_ - begin);
    spans.push_back({begin, begin, count, 0, false});
    for (int row = 0; row < sample_.count; row += loop_.task_rows) {
      tasks.push_back({piece, Index{piece} * output_fields_ * sample_.count + row, 0, count,
                       sample_.first + row * sample_.step,
                       std::min(loop_.task_rows, sample_.count - row), 0});
    }
  }
  task_count_ = std::ssize(tasks);
  tasks_ = store_.put(tasks);
  spans_ = store_.put(spans);
  const int input_fields = setting.fields(kind, kind.column_side());
  partial_ = store_.reserve<double>(Index{pieces_} * output_fields_ * sample_.count);
  results_ = store_.reserve<double>(
      std::max(output_fields_ * sample_.count, input_fields * kSharesOfANorm));
}

Sizes RowCheck::sizes_of(int side) const {
  const Terms terms = tree_.layout().terms(kind_.transposed);
  const bool rows = side == kind_.row_side();
  return {rows ? sides_.rows : sides_.columns, rows ? terms.row_scale : terms.column_scale,
          setting_.largest_scales[side], setting_.components(side)};
}

void RowCheck::fill(const PassVectors& vectors, double constant, double signs) const {
  const int side = kind_.column_side();
  tree_.stages().run("fill",
                     FillArguments{sizes_of(side), vectors.packed.as<double>(), constant, signs},
                     sides_.columns.stride * setting_.fields(kind_, side));
}

void RowCheck::fill_by_input(const PassVectors& vectors) const {
  const int side = kind_.column_side();
  tree_.stages().run("fill", FillArguments{sizes_of(side), vectors.packed.as<double>(), 0, 1, true},
                     sides_.columns.stride * setting_.fields(kind_, side));
}

std::vector<double> RowCheck::all_rows(const Pass& pass) const {
  const PassVectors vectors(setting_, tree_, kind_);
  fill_by_input(vectors);
  pass.run(vectors, nullptr, {});
  const Index size = Index{output_fields_} * sides_.rows.count;
  const Buffer rows = setting_.device.allocate(size * sizeof(double));
  tree_.stages().run("unsort",
                     UnsortArguments{sizes_of(kind_.row_side()), vectors.near_totals(),
                                     vectors.far_totals(), rows.as<double>()},
                     size);
  return download<double>(setting_.queue, rows);
}

SampledRows RowCheck::exact_rows(const PassVectors& vectors) const {
  ListArguments arguments = list_arguments(*setting_.kernel);
  arguments.sides = sides_;
  arguments.tasks = tasks_;
  arguments.spans = spans_;
  arguments.x = field_values(vectors.packed.as<double>(), sides_.columns.stride,
                             setting_.components(kind_.column_side()), setting_.parts());
  arguments.y = field_values(partial_, sample_.count, setting_.components(kind_.row_side()),
                             setting_.parts());
  arguments.row_step = sample_.step;
  setting_.queue.launch(loop_.tiles, &arguments, 0, task_count_);
  const Index size = Index{output_fields_} * sample_.count;
  const CollectArguments collect{partial_, results_, size, pieces_, 1, true};
  setting_.queue.launch(setting_.kernel->collect, &collect, 0, size);
  return fetch_rows();
}

std::vector<double> RowCheck::fetch(Index count) const {
  std::vector<double> results(count);
  setting_.queue.copy(results.data(), results_, count * sizeof(double));
  return results;
}

SampledRows RowCheck::fetch_rows() const {
  const Index size = Index{output_fields_} * sample_.count;
  if (setting_.scales(kind_.row_side()).size() > 1) {
    tree_.stages().run("weigh", WeighArguments{sizes_of(kind_.row_side()), sample_, results_},
                       size);
  }
  return fetch(size);
}

SampledRows RowCheck::rows_of(double* totals) const {
  const Index size = Index{output_fields_} * sample_.count;
  tree_.stages().run("pick", FieldArguments{totals, sides_.rows.stride, sample_, results_}, size);
  return fetch_rows();
}

double RowCheck::typical_row(const SampledRows& with_signs) const {
  SampledRows sizes = with_signs;
  const double all = norm_of(sizes.data(), std::ssize(sizes));
  if (!std::isfinite(all)) return all;
  std::ranges::sort(sizes, {}, [](double x) { return std::abs(x); });
  const double most = norm_of(sizes.data(), std::ssize(sizes) - std::ssize(sizes) / kTrimmedOneIn);
  return std::max(most, all / kMostInflation) / std::sqrt(sizes.size());
}

std::vector<double> RowCheck::square_sums(const PassVectors& vectors) const {
  const Index size = Index{setting_.fields(kind_, kind_.column_side())} * kSharesOfANorm;
  const FieldArguments arguments{
      vectors.packed.as<double>(), sides_.columns.stride, {0, 0, kSharesOfANorm}, results_};
  tree_.stages().run("add_squares", arguments, size);
  return fetch(size);
}

double RowCheck::error(const PassVectors& vectors, const Packing& packing, const SampledRows& exact,
                       double typical_row) const {
  const int inputs = packing.parts * setting_.components(kind_.column_side());
  const Index size = Index{packing.parts} * setting_.components(kind_.row_side()) * sample_.count;
  const std::vector<double> shares = square_sums(vectors);
  const SampledRows near = rows_of(vectors.near_totals());
  const SampledRows far = rows_of(vectors.far_totals());
  // The same Frobenius norm spreads over the columns of K where they are the rows.
  const Problem& problem = setting_.problem;
  const double row =
      typical_row * std::sqrt(kind_.transposed ? static_cast<double>(problem.rows()) /
                                                     static_cast<double>(problem.columns())
                                               : 1);
  double worst = 0;
  for (int v = 0; v < packing.vectors; ++v) {
    const auto first = shares.begin() + Index{v} * inputs * kSharesOfANorm;
    const double mean_square = std::accumulate(first, first + inputs * kSharesOfANorm, 0.0) /
                               (static_cast<double>(sides_.columns.count) * inputs);
    double difference = 0;
    for (Index k = v * size; k < (v + 1) * size; ++k) {
      difference = std::hypot(difference, near[k] + far[k] - exact[k]);
    }
    // No weight counts as above 1, so x is at least as large as what is packed.
    const double floor = row * std::sqrt(mean_square * static_cast<double>(size));
    const double error =
        difference == 0 ? 0 : difference / std::max(norm_of(&exact[v * size], size), floor);
    if (!(error <= worst)) worst = std::isnan(error) ? INFINITY : error;
  }
  return worst;
}

}  // namespace pairmat
