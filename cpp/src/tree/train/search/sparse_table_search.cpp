#include "tree/train/search/sparse_table_search.hpp"

#include <algorithm>
#include <utility>

#include "runtime/strategy.hpp"

namespace bagblend::detail {
namespace {

// Calls take(column, rank, index in the node) for each nonzero entry of the node's rows.
template <class Take>
void for_each_nonzero(const SparseTable& table, const Node& node, const Take& take) {
  const SparseView<std::uint32_t> view = table.by_row();
  for (std::uint32_t index = 0; index < node.size(); ++index) {
    const std::uint32_t row = node.sample.rows[index];
    for (std::int32_t at = view.starts[row]; at < view.starts[row + 1]; ++at) {
      if (view.values[at] != 0)
        take(static_cast<std::uint32_t>(view.indices[at]), view.values[at], index);
    }
  }
}

}  // namespace

void SparseTableSearch::start(const TreeContext& tree) {
  table_ = tree.columns.shared().sparse_table();
  member_columns_ = tree.member_columns.size();
  flags_.assign(table_->columns(), 0);
  for (const std::uint32_t column : tree.member_columns) flags_[column] = kInMember;
}

Candidate SparseTableSearch::search(const Node& node, std::span<const std::uint32_t> columns) {
  Candidate best;
  if (!use_strategy(Strategy::sparse_rows, reads_rows(node, columns))) {
    for (const std::uint32_t column : columns) {
      const std::span<const Keyed> listed = table_->column(column);
      if (listed.empty()) continue;
      lists_.rows_in(node, listed);
      lists_.offer(node, column, table_->zero_rank(column), best);
    }
  } else if (columns.size() == member_columns_) {
    search_rows(node, kInMember, best);
  } else {
    for (const std::uint32_t column : columns) flags_[column] |= kSearched;
    search_rows(node, kSearched, best);
    for (const std::uint32_t column : columns) flags_[column] &= ~kSearched;
  }
  return best;
}

// Compares the costs, in entries scanned.
bool SparseTableSearch::reads_rows(const Node& node, std::span<const std::uint32_t> columns) const {
  constexpr double kPerSorted = 30;
  constexpr double kPerList = 4;
  const auto searched = static_cast<double>(columns.size());
  const auto entries = static_cast<double>(table_->entries());
  const double listed = columns.size() == 1
                            ? static_cast<double>(table_->column(columns[0]).size())
                            : entries * searched / static_cast<double>(table_->columns());
  const double in_rows = static_cast<double>(node.size()) * table_->entries_per_row();
  return in_rows * (1 + kPerSorted * listed / (entries + 1)) < listed + kPerList * searched;
}

void SparseTableSearch::search_rows(const Node& node, Flag wanted, Candidate& best) {
  entries_.clear();
  for_each_nonzero(*table_, node,
                   [&](std::uint32_t column, std::uint32_t rank, std::uint32_t index) {
                     if ((flags_[column] & wanted) != 0)
                       entries_.push_back({column, keyed(rank, index)});
                   });
  std::ranges::sort(entries_, {},
                    [](const Entry& entry) { return keyed(entry.column, key_of(entry.item)); });
  for (auto first = entries_.begin(); first != entries_.end();) {
    const std::uint32_t column = first->column;
    const auto end = std::find_if(first, entries_.end(),
                                  [=](const Entry& entry) { return entry.column != column; });
    std::transform(first, end, lists_.make_rows(end - first),
                   [](const Entry& entry) { return entry.item; });
    lists_.offer(node, column, table_->zero_rank(column), best);
    first = end;
  }
}

std::size_t SparseTableSearch::mark_occupied(const Node& node) {
  for_each_nonzero(*table_, node,
                   [&](std::uint32_t column, std::uint32_t /*rank*/, std::uint32_t /*index*/) {
                     if (flags_[column] != kInMember) return;
                     flags_[column] |= kOccupied;
                     occupied_.push_back(column);
                   });
  return occupied_.size();
}

bool SparseTableSearch::take_mark(std::uint32_t column) {
  if ((flags_[column] & kOccupied) == 0) return false;
  flags_[column] = kInMember;
  return true;
}

void SparseTableSearch::clear_marks() {
  for (const std::uint32_t column : occupied_) flags_[column] = kInMember;
  occupied_.clear();
}

std::span<const std::uint32_t> SparseTableSearch::ranks(const Node& node, std::uint32_t column) {
  ranks_.assign(node.size(), table_->zero_rank(column));
  for (const Keyed item : nonzero_rows(node, column)) ranks_[index_of(item)] = key_of(item);
  return ranks_;
}

}  // namespace bagblend::detail
