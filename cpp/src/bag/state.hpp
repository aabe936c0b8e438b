// What a Bag holds.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "bag/combiner.hpp"
#include "bag/ensemble.hpp"
#include "bagblend/bag.hpp"
#include "data/checks.hpp"

namespace bagblend::detail {

// A combiner, compiled when it is first needed. It takes no lock, so neither a fork nor a host
// callback can leave one held; threads that race each compile it, and one copy is kept.
class CombinerCache {
 public:
  CombinerCache() = default;
  // A copy of a bag's state is about to change, so it starts empty.
  CombinerCache(const CombinerCache& /*other*/) {}
  CombinerCache& operator=(const CombinerCache&) = delete;
  ~CombinerCache() { delete combiner_.load(); }

  const Combiner& get(FunctionRef<std::unique_ptr<Combiner>()> compile) const {
    const Combiner* kept = combiner_.load();
    if (kept != nullptr) return *kept;
    auto made = compile();
    return combiner_.compare_exchange_strong(kept, made.get()) ? *made.release() : *kept;
  }

 private:
  mutable std::atomic<const Combiner*> combiner_ = nullptr;
};

struct BagState {
  LearnerInfo learner{};
  SamplingPlan plan;
  ModelShape shape{};
  Schema schema{};
  EnsemblePtr ensemble{};
  std::size_t first_member = 0;
  std::uint64_t data_fingerprint = 0;
  Blend blend{};
  Metadata metadata{};
  CombinerCache combiner{};
  // For member_spread(), which counts the members alike.
  CombinerCache plain_combiner{};
  CombinerCache squares_combiner{};

  // Refuses features of the wrong shape now, and bad values when the check is run.
  [[nodiscard]] FeatureCheck feature_check(const Features& features) const;
};

void check_member_range(std::size_t first_member, std::size_t members);

}  // namespace bagblend::detail
