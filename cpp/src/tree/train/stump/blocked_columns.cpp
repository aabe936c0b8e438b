#include "tree/train/stump/blocked_columns.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "tree/train/columns/sorted_columns.hpp"
#include "tree/train/splits/criteria.hpp"

namespace bagblend::detail {
namespace {

// Storing a sum costs as much as adding several rows to it.
constexpr std::size_t kFewestRowsPerSum = 16;

// A block ends at the first gap after `block_rows` rows, or before a value that fills a block.
std::vector<std::uint32_t> block_starts(std::span<const std::uint32_t> ranks,
                                        std::size_t block_rows) {
  std::vector<std::uint32_t> starts{0};
  for (auto start = ranks.begin(); start != ranks.end();) {
    const auto size = static_cast<std::ptrdiff_t>(block_rows);
    const auto last = start + std::min(size, ranks.end() - start) - 1;
    const auto [first_equal, past_equal] = std::equal_range(start, ranks.end(), *last);
    start = past_equal - first_equal >= size && first_equal != start ? first_equal : past_equal;
    starts.push_back(static_cast<std::uint32_t>(start - ranks.begin()));
  }
  return starts;
}

void mark_gaps(const SortedColumn& source, std::span<std::uint32_t> sorted) {
  std::copy(source.rows.begin(), source.rows.end(), sorted.begin());
  for (std::size_t position = 1; position < source.present(); ++position) {
    const bool changes = source.ranks[position] != source.ranks[position - 1];
    sorted[position] |= changes ? BlockedColumn::kNewValue : 0;
  }
}

// `next` starts as each class's first place.
void group_by_class(std::span<const std::uint32_t> rows, std::span<const std::int32_t> labels,
                    std::vector<std::uint32_t> next, BlockedColumn& column) {
  const std::size_t blocks = column.blocks() + 1;
  column.ends.resize(next.size() * blocks);
  for (std::size_t block = 0; block < blocks; ++block) {
    const std::size_t end = block + 1 < blocks ? column.starts[block + 1] : rows.size();
    for (const std::uint32_t row : rows.first(end).subspan(column.starts[block])) {
      column.by_class[next[labels[row]]++] = row;
    }
    for (std::size_t label = 0; label < next.size(); ++label) {
      column.ends[label * blocks + block] = next[label];
    }
  }
}

// The best Gini score at a block boundary, with every row counted once.
double rough_score(const BlockedColumn& column, std::size_t classes) {
  const std::size_t blocks = column.blocks() + 1;
  std::vector<double> left(blocks * classes);
  for (std::size_t label = 0; label < classes; ++label) {
    const std::uint32_t start = label == 0 ? 0 : column.ends[label * blocks - 1];
    for (std::size_t block = 0; block < blocks; ++block) {
      left[block * classes + label] = column.ends[label * blocks + block] - start;
    }
  }
  const std::span totals = std::span(left).last(classes);
  double best = 0;
  for (std::size_t block = 0; block + 1 < blocks; ++block) {
    if (column.starts[block + 1] == column.sorted.size()) break;
    best = std::max(best, split_score(Criterion::gini, {&left[block * classes], classes}, totals));
  }
  return best;
}

}  // namespace

BlockedColumns::BlockedColumns(const Features& features, std::span<const std::uint32_t> used,
                               std::span<const std::int32_t> labels, std::size_t classes, Job& job)
    : block_rows_(std::max(static_cast<std::size_t>(std::sqrt(labels.size())),
                           kFewestRowsPerSum * classes)),
      rows_(2 * labels.size() * used.size() + kReadAhead),
      columns_(features.columns()),
      best_first_(used.begin(), used.end()) {
  const std::size_t rows = labels.size();
  std::vector<std::uint32_t> class_starts(classes);
  for (const std::int32_t label : labels) ++class_starts[label];
  std::exclusive_scan(class_starts.begin(), class_starts.end(), class_starts.begin(), 0U);

  std::fill(rows_.end() - kReadAhead, rows_.end(), 0);
  std::vector<double> scores(columns_.size());
  sort_columns(features, used, job, [&](const SortedColumn& source) {
    BlockedColumn& column = columns_[source.column];
    const std::size_t place = std::ranges::lower_bound(used, source.column) - used.begin();
    column.sorted = {&rows_[place * rows], rows};
    column.by_class = {&rows_[(used.size() + place) * rows], rows};
    column.starts = block_starts(source.ranks, block_rows_);
    mark_gaps(source, column.sorted);
    group_by_class(source.rows, labels, class_starts, column);
    scores[source.column] = rough_score(column, classes);
  });
  std::ranges::sort(best_first_, std::greater{},
                    [&](std::uint32_t column) { return scores[column]; });
}

}  // namespace bagblend::detail
