// Each tree's own numbers for the categories of a column, from its own distinct rows.
//
// Codes in alphabetical order waste a column of many values, so a tree may also split on a
// category's mean target and on its count. A row's own target would make its mean look better than
// it is. So while the tree grows, the mean comes from the other folds of the tree's rows; new and
// out-of-bag rows get the mean of all of them. One encoding shared by all trees would leak each
// row's target into its out-of-bag estimate.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "bag/trainer.hpp"
#include "tree/model/tree_member.hpp"
#include "tree/train/columns/ranked_table.hpp"
#include "tree/train/sample_rows.hpp"
#include "tree/train/splits/targets.hpp"

namespace bagblend::detail {

struct CategoryColumn {
  // The size of an Encoding's values, and each training row's index in them.
  std::size_t size;
  std::vector<std::uint32_t> indices;
};

// By column: the unordered categories that have enough values for their order to matter.
using CategoryColumns = std::map<std::uint32_t, CategoryColumn>;
CategoryColumns find_category_columns(const Training& training);

// One thread's workspace.
class CategoryEncoder {
 public:
  CategoryEncoder(const Training& training, const CategoryColumns& columns, TargetScale scale)
      : training_(training), columns_(columns), scale_(scale) {}

  // Encodes the category columns among a member's. `rows` are the sample's rows in the training
  // data, and sample.rows the same in `shared`.
  void encode(std::uint64_t member_seed, std::span<const std::uint32_t> member_columns,
              std::span<const std::uint32_t> rows, const SampleRows& sample,
              const RankedTable& shared);

  // For prediction; and, in the same order, the sample's ranked values for growing.
  [[nodiscard]] std::span<const Encoding> encodings() const { return encodings_; }
  [[nodiscard]] const RankedTable& table() const { return table_; }

 private:
  struct Sum {
    double weight;
    double target;
  };

  void assign_folds(std::uint64_t seed);
  void load_targets(std::uint64_t seed);
  void encode_means(std::uint32_t column, const CategoryColumn& categories);
  void encode_counts(std::uint32_t column, const CategoryColumn& categories);

  const Training& training_;
  const CategoryColumns& columns_;
  TargetScale scale_;
  std::span<const std::uint32_t> rows_;
  SampleRows sample_;

  // Per row of the sample. A cell is a category's rows in one fold.
  std::vector<std::uint32_t> folds_;
  std::vector<Sum> terms_;
  std::vector<std::uint32_t> cells_;
  double overall_mean_ = 0;
  // Per cell.
  std::vector<Sum> sums_;
  std::vector<float> values_;

  std::vector<Encoding> encodings_;
  RankedTable table_;
};

}  // namespace bagblend::detail
