// Finds the earliest candidate with the fewest mistakes, without counting most of the mistakes.
//
// 1. Rounds on a few rows guess the best candidate, whose mistakes are counted exactly.
// 2. The rows are ordered by the mass of mistakes that each is likely to reveal.
// 3. Every candidate runs over them, and drops out once its sure mistakes exceed the fewest.
// 4. The few that remain are counted exactly, the most promising first.
//
// Steps 1 and 2 are guesses that affect the speed alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "pocket/train/update_batch.hpp"

namespace bagblend::detail {

class CandidatePruner {
 public:
  // Puts w = 0, the first candidate of the first batch, in the pocket.
  void start(const Sample& sample, const UpdateBatch& batch);
  // Keeps the best candidate if it beats the pocket. Candidate 0 ended the previous batch.
  void keep_best(const Sample& sample, const UpdateBatch& batch);
  // Puts the candidate in the pocket.
  void keep(const Sample& sample, const UpdateBatch& batch, std::size_t candidate);
  [[nodiscard]] const Buffer<double>& pocket() const { return pocket_; }

 private:
  // Whether a candidate with these mistakes would take the pocket.
  [[nodiscard]] bool beats_pocket(std::size_t candidate, std::uint64_t mistakes) const {
    return mistakes < fewest_ || (mistakes == fewest_ && candidate < kept_);
  }
  [[nodiscard]] bool is_pruned(const Sample& sample, std::uint32_t candidate) const {
    return !beats_pocket(candidate, seen_[candidate] << sample.coarse_shift);
  }
  void list_all(const UpdateBatch& batch);
  std::uint32_t guess_best(const Sample& sample, const UpdateBatch& batch);
  void keep_if_better(const Sample& sample, const UpdateBatch& batch, std::uint32_t candidate);
  void order_rows(const Sample& sample, const UpdateBatch& batch);
  void eliminate(const Sample& sample, const UpdateBatch& batch);
  void count_remaining(const Sample& sample, const UpdateBatch& batch);

  Buffer<double> pocket_;
  std::uint64_t fewest_ = 0;
  // The candidate in the pocket; 0 if it came from an earlier batch, so that it wins every tie.
  std::size_t kept_ = 0;

  std::vector<std::uint32_t> remaining_;
  // By candidate: the coarse mass of the mistakes seen so far.
  std::vector<std::uint64_t> seen_;
  // By row.
  Buffer<float> margins_;
  Buffer<std::uint8_t> ranks_;
  Buffer<Entry> order_;
};

}  // namespace bagblend::detail
