#include "bag/blend_formula.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "reductions/finite.hpp"
#include "runtime/errors.hpp"
#include "runtime/portable_math.hpp"

namespace bagblend::detail {
namespace {

void divide_by_sum(std::span<double> values) {
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  for (double& value : values) value /= sum;
}

}  // namespace

void check_blend(const Blend& blend, const ModelShape& shape, std::size_t members) {
  const auto& weights = blend.weights;
  require(weights.empty() || weights.size() == members, "there are ", weights.size(),
          " weights for ", members, " members. Give one per member.");
  require(blend.intercept.empty() || blend.intercept.size() == shape.outputs(),
          "the intercept has ", blend.intercept.size(), " entries, not ", shape.outputs(), ".");
  require(are_finite(weights) && are_finite(blend.intercept),
          "the members' weights and the intercept must be finite.");
  require(blend.floor > 0 && blend.floor < 1, "the probability floor is ", blend.floor,
          ", but must lie between 0 and 1.");
  if (blend.link != Link::average) {
    require((blend.link == Link::softmax) == (shape.classes > 0),
            "the softmax link is for classes, and the sum link for regression.");
    return;
  }
  require(blend.intercept.empty(), "an average has no intercept. Use the sum or softmax link.");
  if (weights.empty()) return;
  const auto [least, most] = std::minmax_element(weights.begin(), weights.end());
  require(*least >= 0, "an average takes no negative weight. Use the sum or softmax link.");
  require(*most > 0, "all the members' weights are zero, so their average is undefined.");
}

Signal averaged_signal(const Blend& blend, const ModelShape& shape) {
  return shape.classes > 0 && blend.voting == Voting::hard ? Signal::vote : Signal::value;
}

BlendFormula::BlendFormula(Blend blend, const ModelShape& shape, std::size_t members)
    : blend_(std::move(blend)), shape_(shape) {
  // An average ignores the weights' scale. A power of two removes it and keeps ties exact.
  if (link() == Link::average && !blend_.weights.empty()) {
    const int scale = std::ilogb(std::ranges::max(blend_.weights));
    for (double& weight : blend_.weights) weight = std::ldexp(weight, -scale);
  }
  for (std::size_t member = 0; member < members; ++member) total_weight_ += weight(member);
}

Signal BlendFormula::signal() const {
  if (link() != Link::softmax || blend_.voting == Voting::hard)
    return averaged_signal(blend_, shape_);
  Signal logarithm = Signal::log_probability;
  logarithm.floor = blend_.floor;
  return logarithm;
}

void BlendFormula::sums_to_scores(std::span<double> sums) const {
  const std::size_t outputs = shape_.outputs();
  if (link() == Link::average && shape_.classes > 0) {
    for (std::size_t at = 0; at < sums.size(); at += outputs)
      divide_by_sum(sums.subspan(at, outputs));
    return;  // Shares of classes cannot overflow.
  }
  if (link() == Link::average) {
    for (double& sum : sums) sum /= total_weight_;
  } else if (!blend_.intercept.empty()) {
    for (std::size_t at = 0; at < sums.size(); at += outputs) {
      for (std::size_t output = 0; output < outputs; ++output) {
        sums[at + output] += blend_.intercept[output];
      }
    }
  }
  require(are_finite(sums),
          "the members' weighted sum overflows a double. Scale the weights or the targets down.");
}

void BlendFormula::scores_to_probabilities(std::span<double> scores) const {
  if (link() != Link::softmax) return;
  for (std::size_t at = 0; at < scores.size(); at += shape_.classes) {
    const auto row = scores.subspan(at, shape_.classes);
    const double largest = std::ranges::max(row);
    for (double& score : row) score = score == largest ? 1 : portable_exp(score - largest);
    divide_by_sum(row);
  }
}

}  // namespace bagblend::detail
