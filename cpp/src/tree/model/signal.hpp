#pragma once

#include <cstdint>

#include "bagblend/learner.hpp"
#include "runtime/portable_math.hpp"

namespace bagblend::detail {

// What a leaf contributes to a blend.
struct Signal {
  enum Kind : std::uint8_t {
    // Its probabilities, or its regression estimate.
    value,
    // 1 for its most probable class, the first among equals.
    vote,
    // log(p / floor), or 0 below the floor. The shift keeps absent classes at 0, and a softmax
    // ignores it.
    log_probability,
    // ((estimate - centre) × per_unit)², for the spread of regression members.
    square,
  };

  // NOLINTNEXTLINE(google-explicit-constructor): most signals are just their kind.
  Signal(Kind its_kind) : kind(its_kind) {}

  bool operator==(Kind other) const { return kind == other; }

  // What a probability or an estimate contributes.
  [[nodiscard]] double amount(double output) const {
    if (kind <= vote) [[likely]]
      return output;
    if (kind == log_probability) return output > floor ? portable_log(output / floor) : 0;
    const double distance = (output - centre) * per_unit;
    return distance * distance;
  }

  Kind kind;
  double floor = kProbabilityFloor;
  double centre = 0;
  double per_unit = 1;
};

}  // namespace bagblend::detail
