#include "bag/combiner.hpp"

#include <algorithm>

namespace bagblend::detail {
namespace {

// Bounds a block's scores however many classes there are.
constexpr std::size_t kMaxBlockScores = std::size_t{1} << 20U;

}  // namespace

Combiner::Combiner(const Ensemble& ensemble, const Blend& blend, Job& job,
                   std::optional<Signal> signal)
    : formula_(blend, ensemble.shape(), ensemble.size()),
      terms_{ensemble.shape(), signal.value_or(formula_.signal()), {}, {}} {
  for (std::size_t index = 0; index < ensemble.size(); ++index) {
    const double weight = formula_.weight(index);
    if (weight == 0) continue;
    terms_.members.push_back(ensemble.members()[index].get());
    terms_.weights.push_back(weight);
  }
  if (!terms_.members.empty()) scorer_ = ensemble.scorer(terms_, job);
}

void Combiner::for_each_block(const Features& features, Job& job,
                              FunctionRef<void(const Features&, std::size_t)> body) const {
  const std::size_t rows = features.rows();
  const std::size_t outputs = terms_.shape.outputs();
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
  const std::size_t size = block.rows() * terms_.shape.outputs();
  const bool has_missing = check.check_block(block);
  if (scorer_) {
    scorer_->sum(block, has_missing, need, scores, job);
  } else {
    std::fill_n(scores, size, 0.0);
  }
  formula_.sums_to_scores({scores, size});
}

void Combiner::scores(const Features& features, const FeatureCheck& check, double* scores,
                      Job& job) const {
  for_each_block(features, job, [&](const Features& block, std::size_t first_row) {
    score_block(block, check, Need::sums, scores + first_row * terms_.shape.outputs(), job);
  });
}

void Combiner::probabilities(const Features& features, const FeatureCheck& check,
                             double* probabilities, Job& job) const {
  const std::size_t classes = terms_.shape.classes;
  for_each_block(features, job, [&](const Features& block, std::size_t first_row) {
    double* const scores = probabilities + first_row * classes;
    score_block(block, check, Need::sums, scores, job);
    formula_.scores_to_probabilities({scores, block.rows() * classes});
  });
}

// Takes the largest probability, not the largest sum, so that the two never disagree by rounding.
void Combiner::classes(const Features& features, const FeatureCheck& check, std::int32_t* classes,
                       Job& job) const {
  const std::size_t width = terms_.shape.classes;
  const Need need = formula_.link() == Link::average ? Need::winner : Need::sums;
  for_each_block(features, job, [&](const Features& block, std::size_t first_row) {
    Buffer<double> scores(block.rows() * width);
    score_block(block, check, need, scores.data(), job);
    formula_.scores_to_probabilities(scores);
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
