// Draws the bags of a sampling plan. Bags are regenerated from the seed and never stored.
//
// Every scheme is the same three steps: the rows of positive weight form units (rows, groups or
// blocks), the units form pools (one, or one a class), and each pool yields its quota of draws.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "bagblend/sampling.hpp"
#include "runtime/function_ref.hpp"
#include "sampling/pool.hpp"

namespace bagblend::detail {

// A bag as its distinct rows, ascending, and how often each was drawn. Reuse one between bags.
struct Tally {
  Buffer<std::uint32_t> rows;
  Buffer<std::uint32_t> counts;
  // All zero between bags.
  Buffer<std::uint32_t> scratch;
};

class Sampler {
 public:
  Sampler(const Population& population, const Sampling& sampling, std::uint64_t seed);

  // Passes the member's rows, with their repeats, to `sink` at most kDrawChunk at a time.
  void draw(std::size_t member, RowSink sink) const;
  // Takes time in proportion to the bag's size when that is far below the number of rows.
  void tally(std::size_t member, Tally& tally) const;
  // Ascending; with repeats if columns are drawn with replacement.
  [[nodiscard]] std::vector<std::uint32_t> columns(std::size_t member) const;
  // The key of the member's own randomness, for Random and derive().
  [[nodiscard]] std::uint64_t member_seed(std::size_t member) const;

  // Rows a bag, repeats included: exact, except that it is the mean for groups.
  [[nodiscard]] std::size_t typical_size() const { return typical_size_; }
  // No bag holds more rows than this, repeats included. At most kMaxCount.
  [[nodiscard]] std::size_t largest_size() const { return largest_size_; }
  [[nodiscard]] std::size_t columns_per_member() const;
  // Whether every member gets every column once.
  [[nodiscard]] bool uses_all_columns() const;
  [[nodiscard]] bool passes_weights_on() const { return passes_weights_on_; }

  [[nodiscard]] Population population() const {
    return {rows_, columns_, weights_, strata_, groups_};
  }
  [[nodiscard]] const Sampling& sampling() const { return sampling_; }
  [[nodiscard]] std::uint64_t seed() const { return seed_; }

 private:
  // Returns the number of draws. `units` is empty if it would be 0 to count - 1; `strata` and
  // `weights` are indexed by unit.
  std::size_t form_pools(std::size_t count, std::vector<std::uint32_t> units,
                         std::span<const std::int32_t> strata, std::span<const double> weights);
  void form_groups();
  void form_blocks();
  void draw_groups(std::uint64_t key, RowSink sink) const;
  void draw_blocks(std::uint64_t key, RowSink sink) const;
  void draw_pools(std::uint64_t key, RowSink sink) const;

  std::size_t rows_;
  std::size_t columns_;
  std::vector<double> weights_;
  std::vector<std::int32_t> strata_;
  std::vector<std::int32_t> groups_;
  Sampling sampling_;
  std::uint64_t seed_;

  std::vector<Pool> pools_;
  std::size_t kept_count_;
  // The rows of positive weight, group by group if there are groups. Empty if it would be 0, 1, ...
  std::vector<std::uint32_t> kept_;
  // Where each group starts in kept_, then its end.
  std::vector<std::uint32_t> group_starts_;
  std::size_t typical_size_ = 0;
  std::size_t largest_size_ = 0;
  bool passes_weights_on_ = false;
};

}  // namespace bagblend::detail
