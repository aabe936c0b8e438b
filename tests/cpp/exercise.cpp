#include "exercise.hpp"

#include <array>
#include <optional>
#include <span>
#include <stdexcept>

#include "scenarios.hpp"
#include "storage/checksum.hpp"
#include "storage/payload.hpp"

namespace testing {

using namespace bagblend;

std::uint32_t digest(const Bag& bag, const Features& features, const Execution& execution) {
  detail::ByteWriter results;
  const auto record = [&](const auto& matrix) {
    results.put_array(std::span(matrix.row(0), matrix.rows() * matrix.columns()));
  };
  results.put_array(to_bytes(bag));
  if (bag.classes() == 0) {
    results.put_array(bag.predict_values(features, execution));
    results.put_array(bag.predict_values(features.slice(0, 1), execution));
  } else {
    results.put_array(bag.predict_classes(features, execution));
    record(bag.predict_probabilities(features, execution));
    record(bag.predict_scores(features.slice(0, 1), execution));
    record(bag.member_votes(features, execution));
  }
  if (keeps_targets(bag) && bag.blend().link == Link::average) {
    record(predict_quantiles(bag, features, std::array{0.0, 0.3, 1.0}, execution));
  }
  record(bag.member_outputs(features, execution));
  results.put_array(bag.feature_importances());
  if (features.rows() == bag.plan().population().rows) record(bag.out_of_bag(features, execution));
  return detail::crc32(results.take());
}

std::uint32_t diagnostics_digest(const Bag& bag, const Dataset& training,
                                 const Execution& execution) {
  detail::ByteWriter results;
  if (bag.blend().link == Link::average) {
    results.put_array(ambiguity(bag, training, execution).spread);
  }
  results.put_array(out_of_bag_curve(bag, training, execution).error);
  results.put_array(out_of_bag_importance(bag, training, {}, execution).mean);
  if (bag.learner().name != "pocket") {
    const auto values = shapley_values(bag, training.features.slice(0, 11), execution);
    results.put_array(std::span(values.row(0), values.rows() * values.columns()));
  }
  if (bag.classes() == 0 && bag.size() > 64) {
    // A plain plan stands in for one of blocks, which has no intervals.
    const SamplingPlan plan({.rows = training.features.rows(), .columns = bag.columns()}, {}, 0);
    const Spread left_out = out_of_bag_spread(bag, training.features, execution);
    const Spread spread = member_spread(bag, training.features.slice(0, 21), execution);
    const auto ends = PredictionIntervals(plan, training.targets, left_out.mean, left_out.deviation)
                          .ends(spread.mean, spread.deviation, 0.9);
    results.put_array(std::span(ends.row(0), 2 * ends.rows()));
  }
  return detail::crc32(results.take());
}

std::string payload_of(const Bag& bag) {
  detail::ByteWriter writer;
  detail::write_sections(writer, {&bag, 1});
  return writer.take();
}

bool load_and_use(std::string_view payload) {
  std::optional<Bag> bag;
  try {
    // Version 1 has no tags.
    bag = payload.starts_with("PLAN") ? detail::read_sections(payload).back()
                                      : detail::read_version_1(payload);
  } catch (const std::invalid_argument&) {
    return false;
  }

  // A sound file may still describe a job far too large to run thousands of times a second.
  const auto& sampler = bag->plan();
  const Sampling& sampling = sampler.sampling();
  if (bag->columns() > 300 || bag->classes() > 300 || sampling.columns.value_or(0) > 300)
    return true;
  const bool small_bags = sampler.population().rows <= 200 && sampling.size.value_or(0) <= 1000 &&
                          sampling.fraction.value_or(0) <= 10;
  const Sample sample(small_bags ? sampler.population().rows : 1 + (sampler.population().rows == 1),
                      bag->columns(), 0, bag->learner().name != "pocket");
  try {
    digest(*bag, sample.data(payload.size() % 2 == 0).features, {.threads = 1});
  } catch (const std::invalid_argument& error) {
    // Finite weights and leaves can still overflow together, which only predicting shows.
    if (std::string_view(error.what()).find("overflows") == std::string_view::npos) throw;
  }
  if (bag->learner().name != "pocket") describe_tree(bag->member(0));
  try {
    static_cast<void>(bag->extract(0));
  } catch (const std::invalid_argument&) {
    // Only drawing a member's columns shows that it uses others.
    return false;
  }
  return true;
}

}  // namespace testing
