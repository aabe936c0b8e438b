#include "tree/train/partition.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include "runtime/lanes.simd.hpp"
#include "runtime/simd.hpp"
#include "tree/train/partial_vectors.simd.hpp"

BAGBLEND_SIMD_BEGIN
namespace {

// Partitions one field: the left side closes up in place, and the right waits in `spare`. There is
// no branch on the side, which could not be predicted.
template <class T>
class FieldPartition {
 public:
  FieldPartition(std::span<T> field, std::span<T> spare)
      : field_(field.data()), spare_(spare.data()), left_(field_), right_(spare_) {}

  // Takes a vector of words, with a bit set for each value that goes left.
  [[gnu::always_inline]] void move(std::size_t first, std::size_t count, std::uint64_t bits) {
    const std::size_t head = std::min(count, kLanes<T>);
    move_vector(first, head, bits);
    if constexpr (kLanes<T> < kWordLanes) move_vector(first + head, count - head, bits >> head);
  }
  [[gnu::always_inline]] void finish() {
    for_each_vector<kLanes<T>>(right_ - spare_, [&](std::size_t first, std::size_t count) {
      store_partial(left_ + first, load(spare_ + first), count);
    });
  }
  [[nodiscard]] std::uint32_t left_size() const { return left_ - field_; }

 private:
  // What is written past the left side's end lands on values that have been read.
  [[gnu::always_inline]] void move_vector(std::size_t first, std::size_t count,
                                          std::uint64_t bits) {
#if BAGBLEND_VECTOR_BYTES >= 32
    const std::uint64_t all = (1U << count) - 1;
    const Vec<T> values = load_partial(field_ + first, count);
    const Selection<T> left(bits & all);
    T packed[kLanes<T>];
    left.pack(packed, values);
    store_partial(left_, load(packed), count);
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
struct ArgMin {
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
SamplePartition partition(const SampleRows& sample, const std::uint32_t* all_ranks,
                          const Candidate& split, std::uint32_t missing_rank,
                          const SampleRows& spare, FieldPartition<Outcome> outcomes) {
  const std::uint32_t* all_rows = sample.rows.data();
  const std::uint32_t* all_counts = sample.counts.data();
  const std::uint32_t position = split.position;
  const std::uint32_t also_left = split.missing_left ? missing_rank : 0;
  FieldPartition rows(sample.rows, spare.rows);
  FieldPartition counts(sample.counts, spare.counts);
  ArgMin below;
  ArgMin above;
  Words highest{};
  Words left_counts{};
  for_each_vector<kWordLanes>(
      sample.size(), [&](std::size_t first, std::size_t count) __attribute__((always_inline)) {
        // Lanes past the end have rank 0, which is further below the threshold than any row's.
        const Words ranks = load_partial(all_ranks + first, count);
        const Words their_rows = load_partial(all_rows + first, count);
        // Distances to the other side of the threshold wrap around to the top.
        below.add(position - ranks, their_rows);
        above.add(ranks - position - 1, their_rows);
        highest = maximum(highest, ranks);
        const auto goes_left = (ranks == also_left ? Words{} : ranks) <= position;
        left_counts += goes_left ? load_partial(all_counts + first, count) : Words{};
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

SamplePartition partition_sample(const SampleRows& sample, const std::uint32_t* ranks,
                                 const Candidate& split, std::uint32_t missing_rank,
                                 const SampleRows& spare) {
  if (sample.labels.empty()) {
    return partition(sample, ranks, split, missing_rank, spare,
                     FieldPartition(sample.targets, spare.targets));
  }
  return partition(sample, ranks, split, missing_rank, spare,
                   FieldPartition(sample.labels, spare.labels));
}

BAGBLEND_SIMD_END
