#include "bag/combiner.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "reductions/finite.hpp"
#include "runtime/errors.hpp"
#include "runtime/portable_math.hpp"

namespace bagblend::detail {
namespace {

// Bounds a block's scores however many classes there are.
constexpr std::size_t kMaxBlockScores = std::size_t{1} << 20U;

void divide_by_sum(std::span<double> values) {
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  for (double& value : values) value /= sum;
}

}  // namespace

void check_blend(const Blend& blend, const ModelShape& shape, std::size_t members) {
  const auto& weights = blend.weights;
  require(weights.empty() || weights.size() == members, "there are ", weights.size(),
          " weights for ", members, " members. Give one a member.");
  require(blend.intercept.empty() || blend.intercept.size() == shape.outputs(),
          "the intercept has ", blend.intercept.size(), " entries, not ", shape.outputs(), ".");
  require(are_finite(weights) && are_finite(blend.intercept),
          "the members' weights and the intercept must be finite.");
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

Combiner::Combiner(std::span<const MemberPtr> members, const ModelShape& shape, const Blend& blend,
                   Job& job)
    : link_(blend.link),
      intercept_(blend.intercept),
      ensemble_{shape, averaged_signal(blend, shape), {}, {}} {
  if (link_ == Link::softmax && blend.voting == Voting::soft) {
    ensemble_.signal = Signal::log_probability;
  }
  // An average ignores the weights' scale. A power of two removes it and keeps ties exact.
  const int scale = link_ == Link::average && !blend.weights.empty()
                        ? std::ilogb(*std::max_element(blend.weights.begin(), blend.weights.end()))
                        : 0;
  for (std::size_t index = 0; index < members.size(); ++index) {
    const double weight = blend.weights.empty() ? 1 : std::ldexp(blend.weights[index], -scale);
    if (weight == 0) continue;
    ensemble_.members.push_back(members[index].get());
    ensemble_.weights.push_back(weight);
    total_weight_ += weight;
  }
  if (!ensemble_.members.empty()) scorer_ = ensemble_.members.front()->compile(ensemble_, job);
}

void Combiner::for_each_block(const Features& features, Job& job,
                              FunctionRef<void(const Features&, std::size_t)> body) const {
  const std::size_t rows = features.rows();
  const std::size_t outputs = ensemble_.shape.outputs();
  const double row_cost = (scorer_ ? scorer_->nanoseconds_per_row() : 0) +
                          0.1 * static_cast<double>(features.columns()) +
                          static_cast<double>(outputs);
  const double nanoseconds = row_cost * static_cast<double>(rows);
  std::size_t block = divide_up(kMaxBlockScores, outputs);
  if (scorer_) block = std::min(block, scorer_->block_rows());
  // Too few blocks to go round would leave threads idle.
  if (rows > 1 && nanoseconds > 200'000) {
    block = std::min(block, divide_up(rows, job.threads()));
  }
  job.for_each_block(rows, block, nanoseconds, [&](std::size_t first, std::size_t count, auto) {
    body(features.slice(first, count), first);
  });
}

void Combiner::score_block(const Features& block, const FeatureCheck& check, Need need,
                           double* scores, Job& job) const {
  const std::size_t outputs = ensemble_.shape.outputs();
  const std::size_t size = block.rows() * outputs;
  const bool has_missing = check.check_block(block);
  if (scorer_) {
    scorer_->sum(block, has_missing, need, scores, job);
  } else {
    std::fill_n(scores, size, 0.0);
  }

  if (link_ == Link::average && ensemble_.shape.classes == 0) {
    for (std::size_t row = 0; row < size; ++row) scores[row] /= total_weight_;
  } else if (link_ == Link::average) {
    for (std::size_t at = 0; at < size; at += outputs) divide_by_sum({scores + at, outputs});
  } else if (!intercept_.empty()) {
    for (std::size_t at = 0; at < size; at += outputs) {
      for (std::size_t output = 0; output < outputs; ++output) {
        scores[at + output] += intercept_[output];
      }
    }
  }
  // Shares of classes cannot overflow.
  if (link_ == Link::average && ensemble_.shape.classes > 0) return;
  require(are_finite({scores, size}),
          "the members' weighted sum overflows a double. Scale the weights or the targets down.");
}

void Combiner::scores_to_probabilities(std::span<double> scores) const {
  if (link_ != Link::softmax) return;
  const std::size_t classes = ensemble_.shape.classes;
  for (std::size_t at = 0; at < scores.size(); at += classes) {
    const auto row = scores.subspan(at, classes);
    const double largest = *std::max_element(row.begin(), row.end());
    for (double& score : row) score = score == largest ? 1 : portable_exp(score - largest);
    divide_by_sum(row);
  }
}

void Combiner::scores(const Features& features, const FeatureCheck& check, double* scores,
                      Job& job) const {
  for_each_block(features, job, [&](const Features& block, std::size_t first_row) {
    score_block(block, check, Need::sums, scores + first_row * ensemble_.shape.outputs(), job);
  });
}

void Combiner::probabilities(const Features& features, const FeatureCheck& check,
                             double* probabilities, Job& job) const {
  const std::size_t classes = ensemble_.shape.classes;
  for_each_block(features, job, [&](const Features& block, std::size_t first_row) {
    double* const scores = probabilities + first_row * classes;
    score_block(block, check, Need::sums, scores, job);
    scores_to_probabilities({scores, block.rows() * classes});
  });
}

// Takes the largest probability, not the largest sum, so that the two never disagree by rounding.
void Combiner::classes(const Features& features, const FeatureCheck& check, std::int32_t* classes,
                       Job& job) const {
  const std::size_t width = ensemble_.shape.classes;
  const Need need = link_ == Link::average ? Need::winner : Need::sums;
  for_each_block(features, job, [&](const Features& block, std::size_t first_row) {
    Buffer<double> scores(block.rows() * width);
    score_block(block, check, need, scores.data(), job);
    scores_to_probabilities(scores);
    std::int32_t* winner = classes + first_row;
    for (const double* row = scores.data(); row != scores.data() + scores.size(); row += width) {
      std::size_t best = 0;
      for (std::size_t label = 1; label < width; ++label) {
        best = row[label] > row[best] ? label : best;
      }
      *winner++ = static_cast<std::int32_t>(best);
    }
  });
}

}  // namespace bagblend::detail
