#include "data/sparse.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "runtime/errors.hpp"
#include "runtime/random.hpp"

namespace bagblend {
namespace detail {

void check_sparse_structure(const Features& features) {
  features.visit_sparse([](const auto& view) {
    require(view.starts != nullptr && view.starts[0] >= 0 &&
                std::is_sorted(view.starts, view.starts + view.rows + 1),
            "the rows of the sparse features must start in order, from 0 or later.");
    require(view.starts[view.rows] == 0 || (view.indices != nullptr && view.values != nullptr),
            "the features point to no data.");
    for (std::size_t row = 0; row < view.rows; ++row) {
      std::int64_t last = -1;
      bool ascend = true;
      for (std::int32_t at = view.starts[row]; at < view.starts[row + 1]; ++at) {
        ascend &= view.indices[at] > std::exchange(last, view.indices[at]);
      }
      require(ascend && std::cmp_less(last, view.columns), "the indices in row ", row,
              " of the sparse features must ascend, without repeats, and be below ", view.columns,
              ".");
    }
  });
}

Features stored_values(const Features& features) {
  return features.visit_sparse([](const auto& view) {
    const auto count = static_cast<std::size_t>(view.starts[view.rows] - view.starts[0]);
    return Features(row_major(view.values + view.starts[0], 1, count));
  });
}

std::uint64_t hash_sparse(const Features& features) {
  std::uint64_t sum = 0;
  features.visit_sparse([&](const auto& view) {
    for_each_entry(view, [&](std::uint64_t row, std::uint64_t column, double value) {
      const std::uint64_t bits = value == value ? std::bit_cast<std::uint64_t>(value) : 1;
      if (value != 0) sum += derive(row << 32U | column, bits);
    });
  });
  return sum;
}

}  // namespace detail

template <class T>
SparseMatrix<T> transpose(const SparseView<T>& view) {
  detail::check_sparse_structure(view);
  const auto entries = static_cast<std::size_t>(view.starts[view.rows] - view.starts[0]);
  SparseMatrix<T> result{std::vector<T>(entries), std::vector<std::int32_t>(entries),
                         std::vector<std::int32_t>(view.columns + 1), view.rows};
  detail::for_each_entry(view,
                         [&](std::size_t, std::size_t column, T) { ++result.starts[column + 1]; });
  std::partial_sum(result.starts.begin(), result.starts.end(), result.starts.begin());
  std::vector<std::int32_t> next = result.starts;
  detail::for_each_entry(view, [&](std::size_t row, std::size_t column, T value) {
    const auto at = static_cast<std::size_t>(next[column]++);
    result.values[at] = value;
    result.indices[at] = static_cast<std::int32_t>(row);
  });
  return result;
}

template SparseMatrix<float> transpose(const SparseView<float>&);
template SparseMatrix<double> transpose(const SparseView<double>&);

}  // namespace bagblend
