// Why a bag works, and how far to trust it. Results are bit-identical for any thread count and
// instruction set.
//
// A Dataset gives the features, and labels or targets as the bag needs. Out-of-bag results weigh
// rows as the bag's sampling plan does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "bagblend/bag.hpp"

namespace bagblend {

namespace detail {
class ScaledResiduals;
}

/// Squared distances, one of each per row: member_error = spread + ensemble_error. For classes they
/// lie between probability vectors, and the truth is certain of the row's label.
struct Ambiguity {
  /// From the members to the truth, averaged by the members' weights.
  std::vector<double> member_error;
  /// From the members to their average, averaged likewise.
  std::vector<double> spread;
  /// From that average to the truth.
  std::vector<double> ensemble_error;
};

/// The bag's link must be Link::average.
Ambiguity ambiguity(const Bag& bag, const Dataset& data, const Execution& execution = {});

enum class Loss : std::uint8_t {
  /// The squared error. For classes it is the Brier score, summed over them, of the probabilities
  /// or under hard voting of the votes.
  squared,
  /// For classes only. It is blind to any change that leaves the most probable class in place.
  error_rate,
};

/// Entry t describes the plain average of the bag's first t + 1 members.
struct OutOfBagCurve {
  /// The mean loss over the rows with an estimate; NaN if there are none.
  std::vector<double> error;
  /// Those rows' share of the weight.
  std::vector<double> scored;
};

OutOfBagCurve out_of_bag_curve(const Bag& bag, const Dataset& training,
                               const Execution& execution = {}, Loss loss = Loss::squared);

/// Throws unless `found`, the fingerprint of some data, is that of a bag's training data.
void check_training_fingerprint(std::uint64_t trained, std::uint64_t found);

struct Shuffling {
  /// Shuffles per member and column.
  std::size_t repeats = 1;
  std::uint64_t seed = 0;
};

/// By column: how much a member's mean loss on the rows that it left out
/// rises when the column is shuffled among them.
struct Importance {
  /// Over the members that left out two rows or more, by the size of their weights in the blend.
  std::vector<double> mean;
  /// The standard deviation over the same.
  std::vector<double> deviation;
  /// How many they are. With none, the rest is zero.
  std::size_t members = 0;
};

Importance out_of_bag_importance(const Bag& bag, const Dataset& training,
                                 const Shuffling& shuffling = {}, const Execution& execution = {},
                                 Loss loss = Loss::squared);

/// The shuffle behind out_of_bag_importance: the i-th of `rows` left-out rows takes its value from
/// the one at result[i], which is never itself unless it is alone.
std::vector<std::uint32_t> importance_shuffle(std::size_t rows, std::uint64_t seed,
                                              std::size_t member, std::size_t repeat);

/// How a regression's members, counted alike, are spread at each row.
struct Spread {
  std::vector<double> mean;
  /// Their sample standard deviation; NaN if there are fewer than two.
  std::vector<double> deviation;
};

Spread member_spread(const Bag& bag, const Features& features, const Execution& execution = {});
/// Of the members that left each training row out. The means are those of Bag::out_of_bag.
Spread out_of_bag_spread(const Bag& bag, const Features& training_features,
                         const Execution& execution = {});

/// Prediction intervals that are wider where the members disagree. The out-of-bag residuals, each
/// divided by its row's scale, say how many scales a target may lie below and above the mean.
class PredictionIntervals {
 public:
  /// One target per training row, with the parts of out_of_bag_spread(). Rows count by the plan's
  /// weights. Without deviations, all intervals have one width.
  PredictionIntervals(const SamplingPlan& plan, std::span<const double> targets,
                      std::span<const double> means, std::span<const double> deviations);

  /// (rows, 2) lower and upper ends, from the parts of member_spread(). They cover about `level`
  /// of the targets, and miss equally often on either side.
  [[nodiscard]] Matrix<double> ends(std::span<const double> means,
                                    std::span<const double> deviations, double level) const;

 private:
  std::shared_ptr<const detail::ScaledResiduals> residuals_;
  /// No training target is negative.
  bool stops_at_zero_ = true;
};

}  // namespace bagblend
