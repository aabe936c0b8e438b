// What the bagging driver gives a learner, and what it asks in return.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "bag/member.hpp"
#include "bagblend/matrix.hpp"
#include "bagblend/schema.hpp"
#include "runtime/job.hpp"
#include "sampling/sampler.hpp"

namespace bagblend::detail {

// Checked data: at least one row and column, no infinity, no row of weight zero, and NaN only for
// a learner that accepts it. It outlives the trainer.
struct Training {
  Features features;
  ModelShape shape;
  const Schema& schema;
  bool has_missing;
  // Labels are below shape.classes; a class may have no rows. Empty for regression.
  std::span<const std::int32_t> labels;
  std::span<const double> targets;
  // Positive, unequal weights that multiply the counts; empty in an ordinary bootstrap.
  std::span<const double> weights;
  const Sampler& sampler;
  // The members that this call trains. They may choose a method, never a result.
  std::size_t first_member;
  std::size_t members;
  Job& job;
  // Only in regression.
  bool keep_targets = false;
};

class Trainer {
 public:
  virtual ~Trainer() = default;

  // The most members that one call of train() takes.
  [[nodiscard]] virtual std::size_t batch_size() const { return 1; }
  [[nodiscard]] virtual double nanoseconds_per_member() const = 0;
  // Trains the plan's members first, first + 1, ... into `members`. Runs on many threads at once,
  // each with its own `worker` (see PerWorker).
  virtual void train(std::size_t first, std::span<MemberPtr> members, std::size_t worker) = 0;
};

}  // namespace bagblend::detail
