#include "learners/tree/ranked_table.hpp"

#include <numeric>

namespace bagblend::detail {
namespace {

// Bins narrow toward both ends, where a few rows move a split's gain the most. That makes the
// bounds on all bins about equally tight.
std::vector<std::uint32_t> quantile_last_ranks(std::span<const std::uint32_t> ranks,
                                               std::size_t bins) {
  std::vector<std::uint32_t> last_ranks(bins, ranks.back() + 1);
  for (std::size_t bin = 0; bin + 1 < bins; ++bin) {
    const double share = static_cast<double>(bin + 1) / static_cast<double>(bins);
    const double edge = share * share * (3 - 2 * share) * static_cast<double>(ranks.size() - 1);
    // Equal values that straddle the edge go where their middle is, so a common value has a bin
    // to itself.
    const auto at_edge = ranks.begin() + static_cast<std::ptrdiff_t>(edge);
    const auto first = std::lower_bound(ranks.begin(), at_edge, *at_edge);
    const auto last = std::upper_bound(at_edge, ranks.end(), *at_edge);
    last_ranks[bin] = *at_edge + (last - at_edge <= at_edge - first ? 1 : 0);
  }
  return last_ranks;
}

}  // namespace

RankedTable::RankedTable(const Features& features, std::size_t resolution, bool by_row, Job& job)
    : resolution_(resolution),
      rank_bits_(std::bit_width(features.rows() + 1)),
      column_ranks_(checked_product(features.rows(), features.columns()) + kPadding),
      by_column_(column_major(column_ranks_.data(), features.rows(), features.columns())),
      by_row_(by_column_),
      bins_(features.rows() * features.columns()),
      last_ranks_(features.columns()),
      distinct_(features.columns()) {
  sort_columns(features, job, [this](const SortedColumn& sorted) { add(sorted); });
  std::fill(column_ranks_.end() - kPadding, column_ranks_.end(), 0);
  for (const std::size_t distinct : distinct_) {
    has_many_values_ |= distinct > kFewValues;
    if (distinct <= kFewValues) most_few_values_ = std::max(most_few_values_, distinct);
  }
  if (by_row) transpose(job);
}

void RankedTable::add(const SortedColumn& sorted) {
  std::vector<std::uint32_t>& last_ranks = last_ranks_[sorted.column];
  distinct_[sorted.column] = sorted.distinct();
  if (sorted.distinct() > kFewValues) {
    last_ranks = quantile_last_ranks(sorted.ranks, resolution_);
  } else {
    last_ranks.resize(sorted.distinct());
    std::iota(last_ranks.begin(), last_ranks.end(), 1U);
  }

  std::uint32_t* ranks = &column_ranks_[sorted.column * sorted.rows.size()];
  std::uint16_t* bins = &bins_[sorted.column * sorted.rows.size()];
  std::uint16_t bin = 0;
  for (std::size_t place = 0; place < sorted.present(); ++place) {
    const std::uint32_t rank = sorted.ranks[place] + 1;
    while (rank > last_ranks[bin]) ++bin;
    ranks[sorted.rows[place]] = rank;
    bins[sorted.rows[place]] = bin;
  }
  for (const std::uint32_t row : sorted.rows.subspan(sorted.present())) {
    ranks[row] = missing_rank();
    bins[row] = static_cast<std::uint16_t>(last_ranks.size());
  }
}

void RankedTable::transpose(Job& job) {
  constexpr std::size_t kBlock = 1024;
  constexpr std::size_t kTile = 16;
  const MatrixView<std::uint32_t> source = by_column_;
  row_ranks_.resize(column_ranks_.size());
  std::fill(row_ranks_.end() - kPadding, row_ranks_.end(), 0);
  std::uint32_t* target = row_ranks_.data();
  job.for_each_block(source.rows, kBlock, static_cast<double>(row_ranks_.size()),
                     [=](std::size_t first, std::size_t count, std::size_t /*worker*/) {
                       for (std::size_t tile = 0; tile < source.columns; tile += kTile) {
                         const std::size_t end = std::min(source.columns, tile + kTile);
                         for (std::size_t row = first; row < first + count; ++row) {
                           for (std::size_t column = tile; column < end; ++column) {
                             target[row * source.columns + column] = source(row, column);
                           }
                         }
                       }
                     });
  by_row_ = row_major(row_ranks_.data(), source.rows, source.columns);
}

}  // namespace bagblend::detail
