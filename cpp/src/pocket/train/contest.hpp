// Finds the earliest candidate with the fewest mistakes, without counting most of the mistakes.
//
// 1. Heats on a few rows pick a favourite, whose exact mistakes set the mark to beat.
// 2. The rows are ordered by the mass of mistakes that each is likely to reveal.
// 3. Every candidate runs over them, and drops out once its sure mistakes lose to the mark.
// 4. The few that finish are weighed exactly, the most promising first.
//
// Steps 1 and 2 are guesses that affect the speed alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "pocket/train/path.hpp"

namespace bagblend::detail {

class Contest {
 public:
  // Puts w = 0, the first candidate of the first leg, in the pocket.
  void start(const Sample& sample, const Leg& leg);
  // Lets the candidates of a leg challenge the pocket. The first was judged before the leg began.
  void judge(const Sample& sample, const Leg& leg);
  // Puts the candidate in the pocket.
  void keep(const Sample& sample, const Leg& leg, std::size_t candidate);
  [[nodiscard]] const Buffer<double>& pocket() const { return pocket_; }

 private:
  // Whether a candidate with these mistakes would take the pocket.
  [[nodiscard]] bool would_win(std::size_t candidate, std::uint64_t mistakes) const {
    return mistakes < fewest_ || (mistakes == fewest_ && candidate < holder_);
  }
  [[nodiscard]] bool is_out(const Sample& sample, std::uint32_t candidate) const {
    return !would_win(candidate, seen_[candidate] << sample.coarse_shift);
  }
  void enter_all(const Leg& leg);
  std::uint32_t pick_favourite(const Sample& sample, const Leg& leg);
  void weigh(const Sample& sample, const Leg& leg, std::uint32_t candidate);
  void order_rows(const Sample& sample, const Leg& leg);
  void eliminate(const Sample& sample, const Leg& leg);
  void run_laps(const Sample& sample, const Leg& leg, std::vector<std::uint32_t> runners);
  void settle(const Sample& sample, const Leg& leg);

  Buffer<double> pocket_;
  std::uint64_t fewest_ = 0;
  // The candidate in the pocket; 0 if it came from an earlier leg, so that it wins every tie.
  std::size_t holder_ = 0;

  std::vector<std::uint32_t> runners_;
  // By candidate: the coarse mass of the mistakes seen so far.
  std::vector<std::uint64_t> seen_;
  // By row.
  Buffer<float> margins_;
  Buffer<std::uint8_t> ranks_;
  Buffer<Entry> order_;
};

}  // namespace bagblend::detail
