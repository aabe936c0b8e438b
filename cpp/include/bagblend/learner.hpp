// What fit_bag needs of a learner. Pocket, Stump and Tree convert to it.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "bagblend/dataset.hpp"

namespace bagblend {

/// One fitted member. Opaque: read it with describe_tree or describe_pocket.
class Member;

namespace detail {
struct Training;
class Trainer;
}  // namespace detail

/// The default of Blend::floor.
inline constexpr double kProbabilityFloor = 1e-3;

/// A learner as a model file records it.
struct LearnerInfo {
  /// "pocket", "stump" or "tree".
  std::string name;
  /// Named and valued as the parameters of the Python estimator.
  std::map<std::string, Value> parameters;

  bool operator==(const LearnerInfo&) const = default;
};

struct Learner {
  LearnerInfo info;
  bool accepts_missing = false;
  /// Does the work that all members share, once.
  std::function<std::unique_ptr<detail::Trainer>(const detail::Training&)> prepare;
};

}  // namespace bagblend
