// The bagging driver: checks the data, prepares the learner once and trains members in batches.
#include <algorithm>
#include <cmath>
#include <limits>

#include "bag/learners.hpp"
#include "bag/state.hpp"
#include "bag/trainer.hpp"
#include "data/kept_rows.hpp"
#include "runtime/errors.hpp"

namespace bagblend {
namespace detail {
namespace {

void check_lengths(const Dataset& data) {
  check_features_view(data.features);
  require(data.labels.empty() != data.targets.empty(),
          "give labels to classify or targets to regress: one of the two.");
  check_optional_length("labels", data.labels.size(), data.features.rows());
  check_optional_length("targets", data.targets.size(), data.features.rows());
}

std::size_t count_classes(const Dataset& data) {
  if (data.labels.empty()) return 0;
  const std::size_t named = data.schema.labels.size();
  require(named <= kMaxClasses, "there are ", named, " classes; the limit is ", kMaxClasses, ".");
  const std::size_t limit = named > 0 ? named : kMaxClasses;
  const auto [least, most] = std::minmax_element(data.labels.begin(), data.labels.end());
  require(*least >= 0 && static_cast<std::size_t>(*most) < limit, "labels run from ", *least,
          " to ", *most, ". Number the classes from 0 to at most ", limit - 1,
          ", and put their names in the schema.");
  return std::max(named, static_cast<std::size_t>(*most) + 1);
}

void check_targets(std::span<const double> targets, std::size_t members) {
  const double limit = std::numeric_limits<double>::max() / static_cast<double>(members);
  for (const double target : targets) {
    require(std::isfinite(target), "a target is ", target, ". Drop its row or give it a number.");
    require(std::abs(target) <= limit, "a target is ", target, ", so the sum of ", members,
            " members would overflow. Use a larger unit.");
  }
}

Population population_of(const Dataset& data) {
  return {data.features.rows(), data.features.columns(), data.weights, data.labels, data.groups};
}

std::vector<MemberPtr> train_members(const Training& training, const Learner& learner) {
  const auto trainer = learner.prepare(training);
  std::vector<MemberPtr> members(training.members);
  const double nanoseconds =
      trainer->nanoseconds_per_member() * static_cast<double>(members.size());
  training.job.for_each_block(members.size(), trainer->batch_size(), nanoseconds,
                              [&](std::size_t first, std::size_t count, std::size_t worker) {
                                trainer->train(training.first_member + first,
                                               {members.data() + first, count}, worker);
                                training.job.add_progress(count);
                              });
  training.job.report_progress();
  return members;
}

}  // namespace
}  // namespace detail

Bag fit_bag(const Dataset& data, const Learner& learner, const BagOptions& options,
            const Execution& execution) {
  using namespace detail;
  require(learner.prepare != nullptr, "the learner is empty. Pass a Pocket, a Stump or a Tree.");
  check_member_range(options.first_member, options.members);
  check_lengths(data);
  require(!options.keep_targets || data.labels.empty(),
          "keep_targets is for the quantiles of a regression. Leave it off to classify.");
  const SamplingPlan plan(population_of(data), options.sampling, options.seed);

  // Draws index the rows of positive weight, so both plans pick the same rows.
  const KeptRows kept_rows(data);
  const Dataset& kept = kept_rows.data();
  const SamplingPlan kept_plan =
      kept_rows.dropped_any() ? SamplingPlan(population_of(kept), options.sampling, options.seed)
                              : plan;
  const ModelShape shape{kept.features.columns(), count_classes(kept)};
  check_schema(data.schema, shape.columns, shape.classes);
  check_targets(kept.targets, options.first_member + options.members);

  Job job(execution);
  const FeatureCheck check(kept.features, data.schema, learner.info, learner.accepts_missing);
  const Training training{
      .features = kept.features,
      .shape = shape,
      .schema = data.schema,
      .has_missing = check.check_all(job),
      .labels = kept.labels,
      .targets = kept.targets,
      .weights = plan.passes_weights_on() ? kept.weights : std::span<const double>{},
      .sampler = kept_plan.sampler(),
      .first_member = options.first_member,
      .members = options.members,
      .job = job,
      .keep_targets = options.keep_targets};
  return Bag(BagState{
      .learner = learner.info,
      .plan = plan,
      .shape = shape,
      .schema = data.schema,
      .ensemble = make_ensemble(learner.info.name, shape, train_members(training, learner)),
      .first_member = options.first_member,
      .data_fingerprint = fingerprint(data, {.threads = execution.threads}),
      .blend = {.voting = options.voting}});
}

Bag fit_alone(const Dataset& data, const Learner& learner, std::uint64_t seed,
              const Execution& execution) {
  return fit_bag(data, learner,
                 {.members = 1, .seed = seed, .sampling = {.with_replacement = false}}, execution);
}

}  // namespace bagblend
