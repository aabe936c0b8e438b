// The exact decision stump: the tree of depth 1, trained many at a time.
#pragma once

#include "bagblend/criterion.hpp"
#include "bagblend/learner.hpp"

namespace bagblend {

struct Stump {
  Criterion criterion = Criterion::automatic;

  operator Learner() const;
};

}  // namespace bagblend
