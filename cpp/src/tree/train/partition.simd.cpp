#include "tree/train/partition.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include "runtime/lanes.simd.hpp"
#include "runtime/simd.hpp"
#include "tree/train/strips.simd.hpp"

BAGBLEND_SIMD_BEGIN
namespace {

// Parts one field: the left side closes up in place, and the right waits in `spare`. There is no
// branch on the side, which would be a coin toss.
template <class T>
class Mover {
 public:
  Mover(std::span<T> field, std::span<T> spare)
      : field_(field.data()), spare_(spare.data()), left_(field_), right_(spare_) {}

  // Takes a strip of words, with a bit set for each value that goes left.
  [[gnu::always_inline]] void move(std::size_t first, std::size_t count, std::uint64_t bits) {
    const std::size_t head = std::min(count, kLanes<T>);
    move_vector(first, head, bits);
    if constexpr (kLanes<T> < kWordLanes) move_vector(first + head, count - head, bits >> head);
  }
  [[gnu::always_inline]] void finish() {
    for_each_strip<kLanes<T>>(right_ - spare_, [&](std::size_t first, std::size_t count) {
      store_strip(left_ + first, load(spare_ + first), count);
    });
  }
  [[nodiscard]] std::uint32_t left_size() const { return left_ - field_; }

 private:
  // What is written past the left side's end lands on values that have been read.
  [[gnu::always_inline]] void move_vector(std::size_t first, std::size_t count,
                                          std::uint64_t bits) {
#if BAGBLEND_VECTOR_BYTES >= 32
    const std::uint64_t all = (1U << count) - 1;
    const Vec<T> values = load_strip(field_ + first, count);
    const Selection<T> left(bits & all);
    T packed[kLanes<T>];
    left.pack(packed, values);
    store_strip(left_, load(packed), count);
    Selection<T>(~bits & all).pack(right_, values);
    left_ += left.size();
    right_ += count - left.size();
#else
    for (std::size_t lane = 0; lane < count; ++lane, bits >>= 1U) {
      *left_ = *right_ = field_[first + lane];
      left_ += bits & 1U;
      right_ += ~bits & 1U;
    }
#endif
  }

  T* field_;
  T* spare_;
  T* left_;
  T* right_;
};

// The row of the least key seen.
struct Least {
  Words keys = ~Words{};
  Words rows{};

  [[gnu::always_inline]] void add(Words more_keys, Words their_rows) {
    rows = more_keys < keys ? their_rows : rows;
    keys = minimum(keys, more_keys);
  }
  [[nodiscard, gnu::always_inline]] std::uint32_t row() const {
    return rows[std::countr_zero(mask_bits(keys == fold<Fold::least>(keys)))];
  }
};

template <class Outcome>
Parting partition(const Samples& samples, const std::uint32_t* all_ranks, const Candidate& split,
                  std::uint32_t missing_rank, const Samples& spare, Mover<Outcome> outcomes) {
  const std::uint32_t* all_rows = samples.rows.data();
  const std::uint32_t* all_counts = samples.counts.data();
  const std::uint32_t position = split.position;
  const std::uint32_t also_left = split.missing_left ? missing_rank : 0;
  Mover rows(samples.rows, spare.rows);
  Mover counts(samples.counts, spare.counts);
  Least below;
  Least above;
  Words highest{};
  Words left_counts{};
  for_each_strip<kWordLanes>(
      samples.size(), [&](std::size_t first, std::size_t count) __attribute__((always_inline)) {
        // Lanes past the end have rank 0, which is further below the threshold than any row's.
        const Words ranks = load_strip(all_ranks + first, count);
        const Words their_rows = load_strip(all_rows + first, count);
        // Distances to the other side of the threshold wrap around to the top.
        below.add(position - ranks, their_rows);
        above.add(ranks - position - 1, their_rows);
        highest = maximum(highest, ranks);
        const auto goes_left = (ranks == also_left ? Words{} : ranks) <= position;
        left_counts += goes_left ? load_strip(all_counts + first, count) : Words{};
        const std::uint64_t bits = mask_bits(goes_left);
        rows.move(first, count, bits);
        counts.move(first, count, bits);
        outcomes.move(first, count, bits);
      });
  rows.finish();
  counts.finish();
  outcomes.finish();
  return {.left_size = rows.left_size(),
          .left_count = fold<Fold::sum>(left_counts),
          .low_row = below.row(),
          .high_row = above.row(),
          .has_missing = mask_bits(highest == missing_rank) != 0};
}

}  // namespace

Parting partition_samples(const Samples& samples, const std::uint32_t* ranks,
                          const Candidate& split, std::uint32_t missing_rank,
                          const Samples& spare) {
  if (samples.labels.empty()) {
    return partition(samples, ranks, split, missing_rank, spare,
                     Mover(samples.targets, spare.targets));
  }
  return partition(samples, ranks, split, missing_rank, spare, Mover(samples.labels, spare.labels));
}

BAGBLEND_SIMD_END
