// The search of sparse features. It visits only a node's nonzero entries: down the columns' lists
// in a large node, and along the node's own rows in a small one.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tree/train/node.hpp"
#include "tree/train/search/sparse_search.hpp"

namespace bagblend::detail {

class SparseTableSearch {
 public:
  // Must be called first for each tree.
  void start(const TreeContext& tree);

  Candidate search(const Node& node, std::span<const std::uint32_t> columns);

  // Marks the member's columns in which some row of the node is not zero, and returns how many
  // they are. No other can split it.
  std::size_t mark_occupied(const Node& node);
  // Tells whether the column was marked, and takes its mark off.
  bool take_mark(std::uint32_t column);
  void clear_marks();

  // The node's rows that are not zero in a column, keyed by rank. They last until the next call.
  std::span<const Keyed> nonzero_rows(const Node& node, std::uint32_t column) {
    return lists_.rows_in(node, table_->column(column));
  }
  std::span<const std::uint32_t> ranks(const Node& node, std::uint32_t column);

 private:
  enum Flag : std::uint8_t { kInMember = 1, kSearched = 2, kOccupied = 4 };

  struct Entry {
    std::uint32_t column;
    Keyed item;
  };

  [[nodiscard]] bool reads_rows(const Node& node, std::span<const std::uint32_t> columns) const;
  void search_rows(const Node& node, Flag wanted, Candidate& best);

  const SparseTable* table_ = nullptr;
  std::size_t member_columns_ = 0;
  // By column.
  std::vector<std::uint8_t> flags_;
  std::vector<std::uint32_t> occupied_;
  std::vector<Entry> entries_;
  Buffer<std::uint32_t> ranks_;
  SparseSearch lists_;
};

}  // namespace bagblend::detail
