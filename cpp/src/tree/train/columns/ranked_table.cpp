#include "tree/train/columns/ranked_table.hpp"

#include "data/sortable_key.hpp"
#include "runtime/strategy.hpp"
#include "tree/train/columns/duplicate_columns.hpp"
#include "tree/train/columns/value_ranks.hpp"

namespace bagblend::detail {
namespace {

// The last bin is for missing values, even at the lowest resolution.
std::size_t present_bins(std::size_t resolution) {
  return resolution - resolution / kLowestResolution;
}

// Bins narrow toward both ends, where a few rows move a split's gain the most. That makes the
// bounds on all bins about equally tight. The widest spans 1.5 times its even share of the rows.
std::vector<std::uint32_t> values_before_bins(const SortedColumn& sorted, std::size_t resolution) {
  const std::span<const std::uint32_t> ranks = sorted.ranks;
  const std::size_t bins = present_bins(resolution);
  std::vector<std::uint32_t> before(resolution, static_cast<std::uint32_t>(sorted.distinct()));
  before[0] = 0;
  // The run of equal values that the last edge fell in.
  auto first = ranks.begin();
  auto last = first;
  for (std::size_t bin = 1; bin < bins; ++bin) {
    const double share = static_cast<double>(bin) / static_cast<double>(bins);
    const double edge = share * share * (3 - 2 * share) * static_cast<double>(ranks.size() - 1);
    // Equal values that straddle the edge go where their middle is, so a common value has a bin
    // to itself.
    const auto at_edge = ranks.begin() + static_cast<std::ptrdiff_t>(edge);
    if (at_edge < first || at_edge >= last) {
      first = std::lower_bound(ranks.begin(), at_edge, *at_edge);
      last = std::upper_bound(at_edge, ranks.end(), *at_edge);
    }
    before[bin] = *at_edge + (last - at_edge <= at_edge - first ? 1 : 0);
  }
  return before;
}

}  // namespace

RankedTable::RankedTable(const Features& features, std::span<const std::uint32_t> columns,
                         RankSpacing spacing, std::size_t resolution, bool by_row, Job& job)
    : features_(features),
      spacing_(spacing),
      bin_bits_(std::countr_zero(resolution)),
      offset_bits_(spacing == RankSpacing::by_value
                       ? 32 - bin_bits_
                       : std::bit_width(3 * features.rows() / (2 * present_bins(resolution)) + 4)),
      column_ranks_(checked_product(features.rows(), features.columns()) + kRanksPerLine),
      by_column_(column_major(column_ranks_.data(), features.rows(), features.columns())),
      values_before_(features.columns()),
      distinct_(features.columns()),
      sparse_(features.columns()) {
  sort_columns(features, columns, job, [this](const SortedColumn& sorted) {
    add(sorted, &column_ranks_[sorted.column * rows()]);
    list_if_sparse(sorted);
  });
  std::fill(column_ranks_.end() - kRanksPerLine, column_ranks_.end(), 0);
  for (const std::size_t distinct : distinct_) count_bins(distinct);
  originals_ = find_originals(by_column_, columns);
  const std::size_t dense = std::ranges::count(sparse_, 0U, &SparseColumn::common_rank) -
                            (features.columns() - columns.size());
  if (2 * dense >= columns.size()) sparse_ = {};
  // Otherwise a row's cache lines would hold little that is read.
  const bool fills_rows = 8 * (is_sparse() ? dense : columns.size()) > features.columns();
  if (use_strategy(Strategy::ranks_by_row, by_row && fills_rows)) transpose(columns, job);
}

RankedTable::RankedTable(const Features& sparse_features, Job& job)
    : features_(sparse_features),
      spacing_(RankSpacing::by_value),
      offset_bits_(32),
      by_column_{nullptr, sparse_features.rows(), sparse_features.columns()},
      sparse_table_(std::in_place, sparse_features, job) {}

void RankedTable::reset(const RankedTable& shared, std::size_t columns) {
  spacing_ = shared.spacing_;
  bin_bits_ = shared.bin_bits_;
  offset_bits_ = shared.offset_bits_;
  own_values_.resize(checked_product(shared.rows(), columns));
  column_ranks_.resize(own_values_.size() + kRanksPerLine, 0);
  features_ = column_major(own_values_.data(), shared.rows(), columns);
  by_column_ = column_major(column_ranks_.data(), shared.rows(), columns);
  values_before_.resize(columns);
  distinct_.resize(columns);
  most_few_values_ = 0;
  has_many_values_ = false;
}

// Cells are often far fewer than rows, so they are what is sorted.
void RankedTable::set_column(std::size_t column, std::span<const std::uint32_t> rows,
                             std::span<const std::uint32_t> cells, std::span<const float> values,
                             Job& job) {
  std::vector<std::uint32_t> cell_ranks(values.size());
  for (const std::uint32_t cell : cells) cell_ranks[cell] = 1;
  Buffer<Keyed> items(2 * values.size());
  std::size_t used = 0;
  for (std::uint32_t cell = 0; cell < values.size(); ++cell) {
    items[used] = keyed(sortable_key<std::uint32_t>(values[cell]), cell);
    used += cell_ranks[cell];
  }
  const std::span<const Keyed> sorted = radix_sort({items.data(), used}, &items[used], job);
  std::vector<std::uint32_t> order(used);
  std::vector<std::uint32_t> below(used);
  for (std::size_t at = 0; at < used; ++at) {
    order[at] = index_of(sorted[at]);
    if (at > 0) below[at] = below[at - 1] + (key_of(sorted[at]) != key_of(sorted[at - 1]));
  }
  add({column, order, below, column_major(values.data(), values.size(), 1)}, cell_ranks.data());
  count_bins(distinct_[column]);

  std::uint32_t* const ranks = &column_ranks_[column * this->rows()];
  float* const own_values = &own_values_[column * this->rows()];
  for (std::size_t index = 0; index < rows.size(); ++index) {
    ranks[rows[index]] = cell_ranks[cells[index]];
    own_values[rows[index]] = values[cells[index]];
  }
}

// Compares the cache lines read. Rows that fit in the cache stay there for the node's descendants.
RankLayout RankedTable::layout_for(std::size_t rows, std::size_t columns) const {
  constexpr std::size_t kCachedRanks = std::size_t{1} << 19U;
  constexpr std::size_t kReuse = 4;
  if (row_ranks_.empty()) return RankLayout::by_column;
  const std::size_t reuse = rows * by_row_.row_stride <= kCachedRanks ? kReuse : 1;
  const std::size_t by_row = rows * std::min(columns * kRanksPerLine, by_row_.row_stride);
  const std::size_t by_column = columns * std::min(rows * kRanksPerLine, by_column_.rows);
  return by_row <= by_column * reuse ? RankLayout::by_row : RankLayout::by_column;
}

void RankedTable::count_bins(std::size_t distinct) {
  has_many_values_ |= distinct > kFewValues;
  if (distinct <= kFewValues) most_few_values_ = std::max(most_few_values_, distinct);
}

void RankedTable::add(const SortedColumn& sorted, std::uint32_t* ranks) {
  if (spacing_ == RankSpacing::by_value) {
    return sorted.values.visit([&](const auto& view) {
      const auto* const values = view.data;
      rank_by_value(sorted, [values](std::uint32_t row) -> double { return values[row]; }, ranks);
    });
  }
  distinct_[sorted.column] = static_cast<std::uint32_t>(sorted.distinct());
  // Gives `first_rank` to the next value, and ranks on until `end_value`.
  const std::uint32_t* rows = sorted.rows.data();
  const std::uint32_t* next = sorted.ranks.data();
  const std::uint32_t* const end = next + sorted.present();
  const auto rank_until = [&](std::uint32_t end_value, std::uint32_t first_rank) {
    const std::uint32_t shift = next < end ? first_rank - *next : 0;
    for (; next < end && *next < end_value; ++next) ranks[*rows++] = *next + shift;
  };
  if (sorted.distinct() <= kFewValues) {
    rank_until(sorted.distinct(), 1);
  } else {
    std::vector<std::uint32_t>& before = values_before_[sorted.column];
    before = values_before_bins(sorted, std::size_t{1} << bin_bits_);
    for (std::uint32_t bin = 0; bin + 1 < before.size(); ++bin) {
      rank_until(before[bin + 1], (bin << offset_bits_) + 1);
    }
  }
  for (const std::uint32_t row : sorted.rows.subspan(sorted.present())) ranks[row] = missing_rank();
}

void RankedTable::list_if_sparse(const SortedColumn& sorted) {
  // With more other rows than this allows, histograms and lanes are as quick as the list.
  constexpr std::size_t kRowsPerOther = 24;
  const std::span<const std::uint32_t> rows = sorted.rows;
  const auto rank_of = [&](std::uint32_t row) { return by_column_(row, sorted.column); };
  const std::uint32_t median = rank_of(rows[rows.size() / 2]);
  // Clang 14 cannot compile the subrange that equal_range returns.
  const std::span below(rows.begin(), std::ranges::lower_bound(rows, median, {}, rank_of));
  const std::span above(std::ranges::upper_bound(rows, median, {}, rank_of), rows.end());
  const std::size_t others = below.size() + above.size();
  if (others * kRowsPerOther > rows.size()) return;
  SparseColumn& sparse = sparse_[sorted.column];
  sparse.common_rank = median;
  sparse.others.reserve(others);
  for (const auto side : {below, above}) {
    for (const std::uint32_t row : side) sparse.others.push_back(keyed(rank_of(row), row));
  }
}

void RankedTable::transpose(std::span<const std::uint32_t> columns, Job& job) {
  constexpr std::size_t kBlock = 1024;
  const RankView source = by_column_;
  // No row straddles more cache lines than it must.
  const std::size_t stride =
      std::min(std::bit_ceil(source.columns), round_up(source.columns, kRanksPerLine));
  row_ranks_.resize(checked_product(source.rows, stride) + kRanksPerLine);
  std::uint32_t* target = row_ranks_.data();
  std::fill_n(target + source.rows * stride, kRanksPerLine, 0);
  const auto copy_block = [=](std::size_t first, std::size_t count, std::size_t /*worker*/) {
    std::fill_n(target + first * stride, count * stride, 0);
    for (std::size_t done = 0; done < columns.size(); done += kRanksPerLine) {
      const auto tile = columns.subspan(done, std::min(kRanksPerLine, columns.size() - done));
      for (std::size_t row = first; row < first + count; ++row) {
        for (const std::size_t column : tile) target[row * stride + column] = source(row, column);
      }
    }
  };
  job.for_each_block(source.rows, kBlock, static_cast<double>(row_ranks_.size()), copy_block);
  by_row_ = {target, source.rows, source.columns, stride, 1};
}

}  // namespace bagblend::detail
