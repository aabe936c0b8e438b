#include "tree/train/columns/sorted_columns.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <utility>

#include "data/sortable_key.hpp"
#include "tree/train/columns/radix_sort.hpp"

namespace bagblend::detail {
namespace {

constexpr double kNanosecondsPerValue = 6;
// Neighbouring columns are read together, because in C order they share cache lines.
constexpr std::size_t kWidestGroup = 8;

template <class Real>
class ColumnSorter {
 public:
  ColumnSorter(const MatrixView<Real>& view, std::size_t group, Job& job)
      : view_(view),
        job_(job),
        values_(group * view.rows),
        items_(view.rows),
        spare_(view.rows),
        rows_(view.rows),
        ranks_(view.rows) {}

  void sort(std::span<const std::uint32_t> columns, FunctionRef<void(const SortedColumn&)> take) {
    read(columns);
    for (std::size_t offset = 0; offset < columns.size(); ++offset) {
      const Real* values = &values_[offset * view_.rows];
      const std::size_t present = sort_column(values);
      take({columns[offset], rows_, {ranks_.data(), present}, column_major(values, view_.rows, 1)});
    }
  }

 private:
  // An unsigned number that orders as the value does.
  using Code = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  static constexpr unsigned kLowBits = 8 * sizeof(Code) - 32;
  static constexpr std::size_t kRun = 16;

  template <class Test>
  static bool all_in_run(const Real* values, Test test) {
    Code passed = 0;
    for (std::size_t step = 0; step < kRun; ++step) passed += test(values[step]) ? 1 : 0;
    return passed == kRun;
  }
  static std::uint32_t high_half(Code code) { return static_cast<std::uint32_t>(code >> kLowBits); }

  // Adding one to a negative value's key restores its trailing zero bits, which need no sorting.
  static Code encode(Real value) {
    const Code key = sortable_key<Code>(value);
    return key + Code{key < kSignBit<Code>};
  }

  void read(std::span<const std::uint32_t> columns) {
    constexpr std::size_t kAhead = 24;
    const MatrixView<Real> view = view_;
    for (std::size_t row = 0; row < view.rows; ++row) {
      const std::size_t later = std::min(row + kAhead, view.rows - 1);
      __builtin_prefetch(&view(later, columns.front()));
      __builtin_prefetch(&view(later, columns.back()));
      for (std::size_t offset = 0; offset < columns.size(); ++offset) {
        values_[offset * view.rows + row] = view(row, columns[offset]);
      }
    }
  }

  // Fills rows_ and ranks_, and returns the number of present rows.
  std::size_t sort_column(const Real* values) {
    const auto [nonzeros, zeros] = set_zeros_aside(values);
    const std::span<Keyed> sorted = radix_sort({items_.data(), nonzeros}, spare_.data(), job_);
    Keyed* spare = sorted.data() == items_.data() ? spare_.data() : items_.data();
    const std::size_t negatives =
        std::ranges::lower_bound(sorted, keyed(high_half(encode(0)), 0)) - sorted.begin();
    std::copy_n(ranks_.data(), zeros, rows_.data() + negatives);

    std::uint32_t rank = append_values(sorted.first(negatives), values, spare, 0, 0);
    if (zeros > 0) std::fill_n(&ranks_[negatives], zeros, rank++);
    append_values(sorted.subspan(negatives), values, spare, negatives + zeros, rank);
    for (std::size_t row = 0, place = nonzeros + zeros; place < view_.rows; ++row) {
      rows_[place] = static_cast<std::uint32_t>(row);
      place += std::isnan(values[row]);
    }
    return nonzeros + zeros;
  }

  // Zeros need no sorting, and in sparse data they are nearly all the rows. Lists their rows in
  // ranks_, which is free as yet, and the other present rows in items_. Returns how many of each.
  std::pair<std::size_t, std::size_t> set_zeros_aside(const Real* values) {
    const std::size_t rows = view_.rows;
    Keyed* item = items_.data();
    std::uint32_t* zero = ranks_.data();
    const auto item_of = [values](std::uint32_t row) {
      return keyed(high_half(encode(values[row])), row);
    };
    const auto sorts = [](Real value) { return std::abs(value) > 0; };
    for (std::uint32_t start = 0; start < rows; start += kRun) {
      const std::uint32_t count = std::min<std::size_t>(kRun, rows - start);
      // Runs of one kind take loops that vectorise.
      if (count == kRun && all_in_run(values + start, [](Real value) { return value == 0; })) {
        for (std::uint32_t step = 0; step < kRun; ++step) *zero++ = start + step;
      } else if (count == kRun && all_in_run(values + start, sorts)) {
        for (std::uint32_t step = 0; step < kRun; ++step) *item++ = item_of(start + step);
      } else {
        for (std::uint32_t row = start; row < start + count; ++row) {
          *item = item_of(row);
          *zero = row;
          item += sorts(values[row]);
          zero += values[row] == 0;
        }
      }
    }
    return {item - items_.data(), zero - ranks_.data()};
  }

  // Writes sorted items from `place` on, ranked from `rank`. Returns the next rank.
  std::uint32_t append(std::span<const Keyed> sorted, std::size_t place, std::uint32_t rank) {
    if (sorted.empty()) return rank;
    std::uint32_t previous = key_of(sorted[0]);
    for (const Keyed item : sorted) {
      rank += key_of(item) != previous;
      previous = key_of(item);
      rows_[place] = index_of(item);
      ranks_[place++] = rank;
    }
    return rank + 1;
  }

  // The same for items sorted by high halves. Those settle nearly every comparison of doubles; this
  // settles the rest.
  std::uint32_t append_values(std::span<Keyed> sorted, const Real* values, Keyed* spare,
                              std::size_t place, std::uint32_t rank) {
    if constexpr (kLowBits == 0) return append(sorted, place, rank);
    for (std::size_t start = 0, end = 0; start < sorted.size(); start = end) {
      end = start + 1;
      while (end < sorted.size() && key_of(sorted[end]) == key_of(sorted[start])) ++end;
      std::span<Keyed> run = sorted.subspan(start, end - start);
      if (run.size() > 1) {
        for (Keyed& item : run) {
          item = keyed(static_cast<std::uint32_t>(encode(values[index_of(item)])), index_of(item));
        }
        run = radix_sort(run, spare, job_);
      }
      rank = append(run, place + start, rank);
    }
    return rank;
  }

  MatrixView<Real> view_;
  Job& job_;
  Buffer<Real> values_;
  Buffer<Keyed> items_;
  Buffer<Keyed> spare_;
  Buffer<std::uint32_t> rows_;
  Buffer<std::uint32_t> ranks_;
};

}  // namespace

std::vector<std::uint32_t> used_columns(const Training& training) {
  std::vector<bool> is_used(training.features.columns());
  std::vector<std::uint32_t> used;
  for (std::size_t index = 0; index < training.members && used.size() < is_used.size(); ++index) {
    for (const std::uint32_t column : training.sampler.columns(training.first_member + index)) {
      if (!is_used[column]) used.push_back(column);
      is_used[column] = true;
    }
    training.job.checkpoint();
  }
  std::ranges::sort(used);
  return used;
}

void sort_columns(const Features& features, std::span<const std::uint32_t> columns, Job& job,
                  FunctionRef<void(const SortedColumn&)> take) {
  features.visit([&]<class Real>(const MatrixView<Real>& view) {
    const std::size_t group =
        std::clamp<std::size_t>(columns.size() / (5 * job.threads()), 1, kWidestGroup);
    PerWorker<ColumnSorter<Real>> sorters(job);
    job.for_each_block(
        columns.size(), group,
        kNanosecondsPerValue * static_cast<double>(view.rows * columns.size()),
        [&](std::size_t first, std::size_t count, std::size_t worker) {
          sorters.get(worker, view, group, job).sort(columns.subspan(first, count), take);
        });
  });
}

}  // namespace bagblend::detail
