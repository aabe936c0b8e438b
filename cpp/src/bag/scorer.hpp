// Summing many members at once, for prediction.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "bag/model_shape.hpp"
#include "bagblend/learner.hpp"
#include "bagblend/matrix.hpp"
#include "runtime/job.hpp"
#include "tree/model/leaves.hpp"

namespace bagblend::detail {

// Members of one learner to be summed. They outlive any scorer made from them.
struct WeightedMembers {
  ModelShape shape;
  Signal signal = Signal::value;
  // Never empty.
  std::vector<const Member*> members;
  // One per member: finite, never zero, possibly negative. All exactly 1 in a plain bag.
  std::vector<double> weights;
};

enum class Need : std::uint8_t {
  sums,
  // Only the largest sum's class matters. A row may be left with partial sums once its leader is
  // certain to win outright, by more than rounding.
  winner,
};

// Computes Σ weight × signal over some members. Its result for a row depends on them and
// the row's values alone: not on the block, element type, memory order or instruction set. With
// unit weights, votes add up exactly.
class Scorer {
 public:
  virtual ~Scorer() = default;

  // The best number of rows for one call of sum().
  [[nodiscard]] virtual std::size_t block_rows() const = 0;
  [[nodiscard]] virtual double nanoseconds_per_row() const = 0;
  // Writes (rows, outputs) sums. `block` has 1 to block_rows() rows, no infinity, and NaN only if
  // `has_missing`. Runs on many threads at once.
  virtual void sum(const Features& block, bool has_missing, Need need, double* sums,
                   Job& job) const = 0;
};

}  // namespace bagblend::detail
