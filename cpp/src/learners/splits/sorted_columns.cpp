#include "learners/splits/sorted_columns.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "learners/sortable_key.hpp"
#include "learners/splits/radix_sort.hpp"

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
        codes_(group * view.rows),
        items_(view.rows),
        spare_(view.rows),
        rows_(view.rows),
        ranks_(view.rows) {}

  void sort(std::span<const std::uint32_t> columns, FunctionRef<void(const SortedColumn&)> take) {
    read(columns);
    for (std::size_t offset = 0; offset < columns.size(); ++offset) {
      const std::size_t present = sort_column(&codes_[offset * view_.rows]);
      take({columns[offset], rows_, {ranks_.data(), present}});
    }
  }

 private:
  // An unsigned number that orders as the value does.
  using Code = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  static constexpr Code kMissing = std::numeric_limits<Code>::max();
  static constexpr Code kZero = kSignBit<Code>;
  static constexpr unsigned kLowBits = 8 * sizeof(Code) - 32;

  static std::uint32_t high_half(Code code) { return static_cast<std::uint32_t>(code >> kLowBits); }

  // Adding one to a negative value's key restores its trailing zero bits, which need no sorting.
  static Code encode(Real value) {
    const Code key = sortable_key<Code>(value);
    return std::isnan(value) ? kMissing : key + Code{key < kSignBit<Code>};
  }

  void read(std::span<const std::uint32_t> columns) {
    constexpr std::size_t kBlock = 128;
    const MatrixView<Real> view = view_;
    for (std::size_t start = 0; start < view.rows; start += kBlock) {
      const std::size_t end = std::min(view.rows, start + kBlock);
      for (std::size_t offset = 0; offset < columns.size(); ++offset) {
        const std::size_t column = columns[offset];
        Code* codes = &codes_[offset * view.rows];
        for (std::size_t row = start; row < end; ++row) {
          codes[row] = encode(view(row, column));
        }
      }
    }
  }

  // Fills rows_ and ranks_, and returns the number of present rows. Zeros need no sorting, and in
  // sparse data they are nearly all the rows.
  std::size_t sort_column(const Code* codes) {
    const std::size_t rows = view_.rows;
    const std::size_t zeros = std::count(codes, codes + rows, kZero);
    Keyed* end = items_.data();
    for (std::uint32_t row = 0; row < rows; ++row) {
      *end = keyed(high_half(codes[row]), row);
      end += (codes[row] != kMissing) & (codes[row] != kZero);
    }
    const std::span<Keyed> sorted = radix_sort({items_.data(), end}, spare_.data(), job_);
    Keyed* spare = sorted.data() == items_.data() ? spare_.data() : items_.data();
    const std::size_t negatives =
        std::ranges::lower_bound(sorted, keyed(high_half(kZero), 0)) - sorted.begin();
    const std::size_t present = sorted.size() + zeros;

    std::uint32_t rank = append_values(sorted.first(negatives), codes, spare, 0, 0);
    list_rows(codes, kZero, negatives, negatives + zeros);
    if (zeros > 0) std::fill_n(&ranks_[negatives], zeros, rank++);
    append_values(sorted.subspan(negatives), codes, spare, negatives + zeros, rank);
    list_rows(codes, kMissing, present, rows);
    return present;
  }

  // Writes the rows that have this code to the places [place, end).
  void list_rows(const Code* codes, Code code, std::size_t place, std::size_t end) {
    for (std::uint32_t row = 0; place < end; ++row) {
      rows_[place] = row;
      place += codes[row] == code;
    }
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
  std::uint32_t append_values(std::span<Keyed> sorted, const Code* codes, Keyed* spare,
                              std::size_t place, std::uint32_t rank) {
    if constexpr (kLowBits == 0) return append(sorted, place, rank);
    for (std::size_t start = 0, end = 0; start < sorted.size(); start = end) {
      end = start + 1;
      while (end < sorted.size() && key_of(sorted[end]) == key_of(sorted[start])) ++end;
      std::span<Keyed> run = sorted.subspan(start, end - start);
      if (run.size() > 1) {
        for (Keyed& item : run) {
          item = keyed(static_cast<std::uint32_t>(codes[index_of(item)]), index_of(item));
        }
        run = radix_sort(run, spare, job_);
      }
      rank = append(run, place + start, rank);
    }
    return rank;
  }

  MatrixView<Real> view_;
  Job& job_;
  Buffer<Code> codes_;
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
