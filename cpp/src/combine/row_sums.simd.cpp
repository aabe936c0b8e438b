#include "combine/row_sums.hpp"

#include <cstddef>
#include <cstdint>
#include <utility>
#include <variant>

#include "combine/row_summer.simd.hpp"
#include "runtime/simd.hpp"

BAGBLEND_SIMD_BEGIN
namespace {

// A visitor for the variants of views. It is no lambda, which GCC would build for the baseline.
template <Term Kind, class Sum>
struct SumRows {
  const MatrixView<Sum>& weights;
  Sum* sums;
  Sum label = 0;

  template <class T>
  bool operator()(const MatrixView<T>& values) const {
    return RowSummer<Kind, T, Sum>(values, weights, label).run(sums);
  }
};

struct FindRange {
  std::int64_t& lowest;
  std::int64_t& highest;

  template <class T>
  void operator()(MatrixView<T> lines) const {
    if (lines.column_stride != 1) {
      lines = {lines.data, lines.columns, lines.rows, lines.column_stride, lines.row_stride};
    }
    if (lines.row_stride == lines.columns * lines.column_stride) {
      lines.columns *= std::exchange(lines.rows, 1);
    }
    T low = *lines.data;
    T high = low;
    for (std::size_t line = 0; line < lines.rows; ++line) {
      for (std::size_t index = 0; index < lines.columns; ++index) {
        low = minimum(low, lines(line, index));
        high = maximum(high, lines(line, index));
      }
    }
    lowest = std::int64_t{low};
    highest = std::int64_t{high};
  }
};

}  // namespace

void sum_values(const Features& values, const MatrixView<double>& weights, double* sums) {
  values.visit(SumRows<Term::value, double>{weights, sums});
}

bool sum_votes(const Votes& votes, const MatrixView<double>& weights, double* sums) {
  return std::visit(SumRows<Term::vote, double>{weights, sums}, votes);
}

bool screen_votes(const MatrixView<std::int8_t>& votes, const MatrixView<float>& weights,
                  float* sums) {
  return SumRows<Term::vote, float>{weights, sums}(votes);
}

bool sum_non_negative(const MatrixView<double>& values, const MatrixView<double>& weights,
                      double* sums) {
  return SumRows<Term::non_negative, double>{weights, sums}(values);
}

void sum_matches(const Labels& labels, std::int32_t label, const MatrixView<double>& weights,
                 double* sums) {
  std::visit(SumRows<Term::match, double>{weights, sums, static_cast<double>(label)}, labels);
}

void find_label_range(const Labels& labels, std::int64_t& lowest, std::int64_t& highest) {
  std::visit(FindRange{lowest, highest}, labels);
}

BAGBLEND_SIMD_END
