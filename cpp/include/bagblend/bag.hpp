// Training a bag of members, and predicting with it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "bagblend/dataset.hpp"
#include "bagblend/execution.hpp"
#include "bagblend/learner.hpp"
#include "bagblend/matrix.hpp"
#include "bagblend/sampling.hpp"

namespace bagblend {

namespace detail {
struct BagState;
}

/// What a classifier's member contributes: its probabilities, or one vote. A pocket always votes.
enum class Voting : std::uint8_t { soft, hard };

/// How the weighted sum of the members' outputs s_t becomes a prediction.
enum class Link : std::uint8_t {
  /// Σ w_t s_t / Σ w_t, with no weight negative and no intercept.
  average,
  /// Σ w_t s_t + intercept, for regression.
  sum,
  /// softmax(Σ w_t s_t + intercept), for classes. Under soft voting s_t is the log of the
  /// probability, clipped at the blend's floor.
  softmax,
};

inline constexpr std::size_t kMaxMembers = 100'000'000;

struct Blend {
  Voting voting = Voting::soft;
  Link link = Link::average;
  /// One per member, or empty for all 1. Members of weight zero are not run.
  std::vector<double> weights{};
  /// One per class (one in all for regression), or empty.
  std::vector<double> intercept{};
  /// Probabilities are raised to this before their logarithm is taken.
  double floor = kProbabilityFloor;

  bool operator==(const Blend&) const = default;
};

/// Whatever else the host program wants saved with a bag.
struct Metadata {
  std::map<std::string, std::string> texts{};
  std::map<std::string, std::vector<double>> arrays{};

  bool operator==(const Metadata&) const = default;
};

/// Fitted members and the way they combine. Immutable, cheap to copy and safe to share between
/// threads. Results are bit-identical for any thread count and instruction set.
class Bag {
 public:
  explicit Bag(detail::BagState state);

  /// The number of members.
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] std::size_t columns() const;
  /// The number of classes; 0 for regression.
  [[nodiscard]] std::size_t classes() const;
  /// The number in the sampling plan of this bag's member 0.
  [[nodiscard]] std::size_t first_member() const;
  /// fingerprint() of the training data; 0 if the members did not all see the same.
  [[nodiscard]] std::uint64_t data_fingerprint() const;
  [[nodiscard]] const LearnerInfo& learner() const;
  [[nodiscard]] const SamplingPlan& plan() const;
  [[nodiscard]] const Schema& schema() const;
  [[nodiscard]] const Blend& blend() const;
  [[nodiscard]] const Metadata& metadata() const;
  [[nodiscard]] const Member& member(std::size_t index) const;

  [[nodiscard]] Bag with_blend(Blend blend) const;
  [[nodiscard]] Bag with_metadata(Metadata metadata) const;
  /// One member as a bag of its own, which takes just the columns that the plan gave it.
  [[nodiscard]] Bag extract(std::size_t index) const;

  /// The most probable class of each row; a tie goes to the first.
  [[nodiscard]] std::vector<std::int32_t> predict_classes(const Features& features,
                                                          const Execution& execution = {}) const;
  /// The regression estimate of each row.
  [[nodiscard]] std::vector<double> predict_values(const Features& features,
                                                   const Execution& execution = {}) const;
  /// (rows, classes); vote shares under hard voting.
  [[nodiscard]] Matrix<double> predict_probabilities(const Features& features,
                                                     const Execution& execution = {}) const;
  /// (rows, classes): what goes into the softmax, up to a constant; else the probabilities.
  [[nodiscard]] Matrix<double> predict_scores(const Features& features,
                                              const Execution& execution = {}) const;

  /// (rows, members): the class that each member votes for.
  [[nodiscard]] Matrix<std::int32_t> member_votes(const Features& features,
                                                  const Execution& execution = {}) const;
  /// (rows, members) estimates, or (rows, members × classes) probabilities, member by member.
  [[nodiscard]] Matrix<double> member_outputs(const Features& features,
                                              const Execution& execution = {}) const;

  /// (rows, classes or 1): for each training row, the plain average of the members that left it
  /// out, or NaN if none did.
  [[nodiscard]] Matrix<double> out_of_bag(const Features& training_features,
                                          const Execution& execution = {}) const;

  /// Each column's share of the impurity decrease, averaged over members by the size of their
  /// weights. All zero if no member splits.
  [[nodiscard]] std::vector<double> feature_importances() const;

  [[nodiscard]] const detail::BagState& state() const { return *state_; }

 private:
  std::shared_ptr<const detail::BagState> state_;
};

struct BagOptions {
  std::size_t members = 100;
  std::uint64_t seed = 0;
  Sampling sampling{};
  Voting voting = Voting::soft;
  /// Trains members first_member, first_member + 1, ...; see join().
  std::size_t first_member = 0;
  /// Keeps the targets in the leaves of regression trees or stumps, for predict_quantiles.
  bool keep_targets = false;
};

/// Trains a bag.
Bag fit_bag(const Dataset& data, const Learner& learner, const BagOptions& options = {},
            const Execution& execution = {});

/// Trains one learner on all rows with their weights, as a bag of one.
Bag fit_alone(const Dataset& data, const Learner& learner, std::uint64_t seed = 0,
              const Execution& execution = {});

/// Joins bags of one learner and plan that hold consecutive ranges of members. The result equals
/// training them in one call.
Bag join(std::span<const Bag> parts);

}  // namespace bagblend
