// What a Blend means, whoever adds up the members' outputs.
#pragma once

#include <cstddef>
#include <span>

#include "bag/model_shape.hpp"
#include "bagblend/bag.hpp"
#include "tree/model/leaves.hpp"

namespace bagblend::detail {

void check_blend(const Blend& blend, const ModelShape& shape, std::size_t members);

// What members contribute to a plain average under this blend's voting.
Signal averaged_signal(const Blend& blend, const ModelShape& shape);

// Sum weight(t) × signal() over the members t, then turn the sums into scores and probabilities.
// Those come as whole rows of shape.outputs().
class BlendFormula {
 public:
  BlendFormula(Blend blend, const ModelShape& shape, std::size_t members);

  [[nodiscard]] Link link() const { return blend_.link; }
  [[nodiscard]] Signal signal() const;
  [[nodiscard]] double weight(std::size_t member) const {
    return blend_.weights.empty() ? 1 : blend_.weights[member];
  }
  void sums_to_scores(std::span<double> sums) const;
  void scores_to_probabilities(std::span<double> scores) const;

 private:
  Blend blend_;
  ModelShape shape_;
  double total_weight_ = 0;
};

}  // namespace bagblend::detail
