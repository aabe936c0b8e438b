#include "reductions/row_sums.hpp"

#include <cstddef>
#include <cstdint>
#include <utility>
#include <variant>

#include "reductions/row_summer.simd.hpp"
#include "runtime/simd.hpp"
#include "runtime/transpose.simd.hpp"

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

// Sums values, taking rows of under a round of members a square at a time: its transpose has a
// vector for each member.
struct SumValues {
  const MatrixView<double>& weights;
  double* sums;

  template <class T>
  void operator()(const MatrixView<T>& values) const {
    const bool is_short = values.columns < 8 && values.column_stride == 1 &&
                          values.row_stride > 1 && weights.row_stride == 0;
    const std::size_t done = is_short ? sum_squares(values) : 0;
    const std::size_t rest = values.rows - done;
    SumRows<Term::value, double>{weights.slice(done, rest), sums + done}(values.slice(done, rest));
  }

  // Returns how many rows it summed. Loads run past a row's end, so the last few are left.
  template <class T>
  [[nodiscard]] std::size_t sum_squares(const MatrixView<T> values) const {
    constexpr std::size_t kWidth = kLanes<double>;
    Vec<double> shared[8] = {};
    for (std::size_t member = 0; member < values.columns; ++member) {
      shared[member] = broadcast(weights(0, member));
    }
    double* const target = sums;
    std::size_t row = 0;
    for (; row + 2 * kWidth <= values.rows; row += kWidth) {
      Vec<double> sum{};
      for (std::size_t first = 0; first < values.columns; first += kWidth) {
        Vec<double> square[kWidth];
#pragma GCC unroll 8
        for (std::size_t at = 0; at < kWidth; ++at) {
          square[at] = load_as<double>(values.data + (row + at) * values.row_stride + first);
        }
        transpose(square);
#pragma GCC unroll 8
        for (std::size_t at = 0; at < kWidth; ++at) {
          if (first + at < values.columns) sum += square[at] * shared[first + at];
        }
      }
      store(target + row, sum);
    }
    return row;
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
  values.visit(SumValues{weights, sums});
}

void divide_sums(std::span<double> sums, double mass) {
  for (double& sum : sums) sum /= mass;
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
