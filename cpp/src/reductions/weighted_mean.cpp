#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>

#include "bagblend/reductions.hpp"
#include "reductions/finite.hpp"
#include "reductions/row_sums.hpp"
#include "reductions/weighting.hpp"
#include "runtime/errors.hpp"

namespace bagblend {
namespace detail {
namespace {

// (rows, members, classes) values of one element type.
template <class T>
struct Cube {
  MatrixView<T> first_class;
  std::size_t classes;
  std::size_t class_stride;

  // (rows, members)
  [[nodiscard]] MatrixView<T> of_class(std::size_t label) const {
    MatrixView<T> view = first_class;
    view.data += label * class_stride;
    return view;
  }
  // (lanes, members), where the first lanes are the classes.
  [[nodiscard]] MatrixView<T> of_row(std::size_t row, std::size_t lanes) const {
    return {&first_class(row, 0), lanes, first_class.columns, class_stride,
            first_class.column_stride};
  }
};

// Sums rows whose classes are adjacent with a class in each lane, and returns how many. Where there
// are too few classes for a vector it runs on into the next rows, which overwrite the excess.
template <class T>
std::size_t sum_across_classes(const Cube<T>& values, std::size_t first,
                               const MatrixView<double>& weights, double* sums) {
  const std::size_t classes = values.classes;
  const std::size_t lanes =
      std::max<std::size_t>(classes, instruction_set() == InstructionSet::avx512 ? 8 : 4);
  const bool is_padded = lanes > classes;
  if (values.class_stride != 1) return 0;
  if (is_padded && (weights.columns < 8 || values.first_class.row_stride < classes)) return 0;
  const std::size_t count = weights.rows - std::min(weights.rows, (lanes - 1) / classes);
  const auto sum_values = BAGBLEND_KERNEL(sum_values);
  for (std::size_t row = 0; row < count; ++row) {
    sum_values(values.of_row(first + row, lanes),
               {&weights(row, 0), lanes, weights.columns, 0, weights.column_stride},
               sums + row * classes);
  }
  return count;
}

template <class T>
void sum_block(const Cube<T>& values, std::size_t first, const MatrixView<double>& weights,
               double* sums) {
  const auto sum_values = BAGBLEND_KERNEL(sum_values);
  if (values.classes == 1) {
    sum_values(values.first_class.slice(first, weights.rows), weights, sums);
    return;
  }
  const std::size_t done = sum_across_classes(values, first, weights, sums);
  const std::size_t count = weights.rows - done;
  if (count == 0) return;
  Buffer<double> column(count);
  for (std::size_t label = 0; label < values.classes; ++label) {
    sum_values(values.of_class(label).slice(first + done, count), weights.slice(done, count),
               column.data());
    for (std::size_t row = 0; row < count; ++row) {
      sums[(done + row) * values.classes + label] = column[row];
    }
  }
}

template <class T>
[[noreturn]] void explain_non_finite(const Cube<T>& values, std::size_t row, std::size_t label) {
  for (std::size_t member = 0; member < values.first_class.columns; ++member) {
    const T value = values.of_class(label)(row, member);
    require(std::isfinite(value), "the value of member ", member, " in row ", row, " is ",
            std::isnan(value) ? "NaN" : "infinite",
            ". Values must be finite, whatever their weight: replace it or drop the member.");
  }
  refuse("the weighted sum of row ", row, " overflows a double. Scale the values or weights down.");
}

template <class T>
Matrix<double> reduce(const Cube<T>& values, const MemberWeights& weights, WeightRule rule,
                      const Execution& execution) {
  const MatrixView<T>& shape = values.first_class;
  const std::size_t classes = values.classes;
  const Weighting weighting(weights, rule, "values", shape.rows, shape.columns);
  require(classes > 0, "values is empty: it has 0 classes. Pass at least one.");
  Matrix<double> result(shape.rows, classes);
  const auto reduce_block = [&](std::size_t first, const BlockWeights& block) {
    double* sums = result.row(first);
    sum_block(values, first, block.weights, sums);
    const std::span<double> written(sums, block.weights.rows * classes);
    if (rule == WeightRule::shares && weighting.is_shared()) {
      BAGBLEND_KERNEL(divide_sums)(written, block.masses.front());
    } else if (rule == WeightRule::shares) {
      for (const double mass : block.masses) {
        for (std::size_t label = 0; label < classes; ++label) *sums++ /= mass;
      }
    }
    // NaN and infinity survive any weight, zero included, so the sums show them all.
    if (are_finite(written)) return;
    const auto fault =
        std::ranges::find_if_not(written, [](double sum) { return std::isfinite(sum); });
    const auto at = static_cast<std::size_t>(fault - written.begin());
    explain_non_finite(values, first + at / classes, at % classes);
  };
  // Where classes interleave, each makes a pass over the block, which must stay in cache.
  const bool interleaved = classes > 1 && values.class_stride < shape.row_stride;
  weighting.for_each_block(shape, 0.04 * static_cast<double>(sizeof(T) * classes),
                           interleaved ? classes * shape.columns * sizeof(T) : sizeof(double),
                           execution, reduce_block);
  return result;
}

Matrix<double> reduce(const MemberValues& values, const MemberWeights& weights, WeightRule rule,
                      const Execution& execution) {
  return values.first_class.visit([&]<class T>(const MatrixView<T>& view) {
    return reduce(Cube<T>{view, values.classes, values.class_stride}, weights, rule, execution);
  });
}

}  // namespace
}  // namespace detail

Matrix<double> weighted_mean(const MemberValues& values, const MemberWeights& weights,
                             const Execution& execution) {
  return detail::reduce(values, weights, detail::WeightRule::shares, execution);
}

Matrix<double> weighted_sum(const MemberValues& values, const MemberWeights& weights,
                            const Execution& execution) {
  return detail::reduce(values, weights, detail::WeightRule::free, execution);
}

}  // namespace bagblend
