// A blend of members, compiled for prediction.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "bag/blend_formula.hpp"
#include "bag/ensemble.hpp"
#include "bagblend/bag.hpp"
#include "data/checks.hpp"

namespace bagblend::detail {

class Combiner {
 public:
  // `signal` replaces the one that the blend implies.
  Combiner(const Ensemble& ensemble, const Blend& blend, Job& job,
           std::optional<Signal> signal = std::nullopt);

  [[nodiscard]] const Signal& signal() const { return terms_.signal; }

  // Each writes a row of results for each row of the features, which it checks as it goes.
  void scores(const Features& features, const FeatureCheck& check, double* scores, Job& job) const;
  void probabilities(const Features& features, const FeatureCheck& check, double* probabilities,
                     Job& job) const;
  void classes(const Features& features, const FeatureCheck& check, std::int32_t* classes,
               Job& job) const;

 private:
  void for_each_block(const Features& features, Job& job,
                      FunctionRef<void(const Features& block, std::size_t first_row)> body) const;
  void score_block(const Features& block, const FeatureCheck& check, Need need, double* scores,
                   Job& job) const;

  BlendFormula formula_;
  WeightedMembers terms_;
  // Null if every weight is zero.
  std::unique_ptr<Scorer> scorer_;
};

}  // namespace bagblend::detail
