// Bad input throws std::invalid_argument with a message that names the cause.
#include <array>
#include <filesystem>
#include <limits>

#include "expect.hpp"
#include "scenarios.hpp"

namespace {

using namespace bagblend;
using testing::expect_error;
using testing::Sample;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Fits a sample with weights after `spoil` has changed it.
template <class Spoil>
void expect_refused(std::string_view words, const Learner& learner, std::size_t classes,
                    const Spoil& spoil) {
  Sample sample(20, 3, classes);
  spoil(sample);
  Dataset data = sample.data();
  data.weights = sample.weights;
  expect_error(words, [&] { return fit_bag(data, learner); });
}

void bad_data() {
  const Learner stump = Stump{};
  expect_error("number of rows", [&] { return fit_bag({}, stump); });
  expect_refused("number of rows", stump, 2, [](Sample& s) { s.rows = kMaxCount + 1; });
  expect_refused("number of columns", stump, 2, [](Sample& s) { s.columns = 0; });
  expect_refused("19 labels for 20 rows", stump, 2, [](Sample& s) { s.labels.pop_back(); });
  expect_refused("labels to classify or", stump, 2, [](Sample& s) { s.labels.clear(); });
  expect_refused("Number the classes from 0", stump, 2, [](Sample& s) { s.labels[0] = -1; });
  expect_refused("a target is nan", stump, 0, [](Sample& s) { s.targets[0] = kNan; });
  expect_refused("would overflow", stump, 0, [](Sample& s) { s.targets[0] = 1e308; });
  expect_refused("column 1 has 1 infinite", stump, 2, [](Sample& s) { s.values[4] = -kInfinity; });
  expect_refused("column 2 has 1 missing", Pocket{}, 2, [](Sample& s) { s.values[5] = kNan; });
  expect_refused("weight of row 2", stump, 2, [](Sample& s) { s.weights[2] = -1; });
  expect_refused("weight of row 2", stump, 2, [](Sample& s) { s.weights[2] = kNan; });
  expect_refused("weights are zero", stump, 2, [](Sample& s) { s.weights.assign(20, 0); });
}

void bad_options() {
  const Sample sample(20, 3, 2);
  const auto expect_bad = [&](std::string_view words, const BagOptions& options) {
    expect_error(words, [&] { return fit_bag(sample.data(), Stump{}, options); });
  };
  expect_bad("number of members", {.members = 0});
  expect_bad("number of members", {.members = kMaxMembers + 1});
  expect_bad("sample's size", {.sampling = {.size = 0}});
  expect_bad("sample's size", {.sampling = {.size = kMaxCount + 1}});
  expect_bad("fraction", {.sampling = {.fraction = kNan}});
  expect_bad("without replacement", {.sampling = {.size = 21, .with_replacement = false}});
  expect_bad("member's columns", {.sampling = {.columns = 4}});
  expect_bad("block length", {.sampling = {.scheme = Scheme::blocks}});
  expect_error("max_depth", [&] { return fit_bag(sample.data(), Tree{.max_depth = 0}); });
  expect_error("", [&] { return fit_bag(Sample(20, 3, 0).data(), Pocket{}); });
  expect_error("", [&] { return fit_bag(sample.data(), Tree{Criterion::squared_error}); });
  expect_error("number of rows", [] { return bootstrap_indices(0, 1); });
  expect_error("number of bags", [] { return bootstrap_counts(5, 0); });
}

void bad_use_of_a_bag() {
  Sample sample(20, 3, 2);
  const Bag bag = fit_bag(sample.data(), Tree{}, {.members = 2});
  const Features features = sample.data().features;
  expect_error("trained on 3",
               [&] { return bag.predict_classes(Sample(5, 2, 2).data().features); });
  expect_error("classifies", [&] { return bag.predict_values(features); });
  expect_error("20 training rows", [&] { return bag.out_of_bag(features.slice(0, 5)); });
  expect_error("no member 2", [&] { return bag.extract(2); });
  expect_error("1 weights for 2", [&] { return bag.with_blend({.weights = {1}}); });
  expect_error("negative", [&] { return bag.with_blend({.weights = {1, -1}}); });
  expect_error("zero", [&] { return bag.with_blend({.weights = {0, 0}}); });
  expect_error("consecutive", [&] { return join(std::array{bag, bag}); });
  expect_error("not a bagblend model", [] { return from_bytes("some other text"); });
  expect_error<std::filesystem::filesystem_error>("", [] { return load("no/such/file"); });
  sample.values[0] = kInfinity;
  expect_error("infinite", [&] { return bag.predict_probabilities(features); });
}

void bad_reductions() {
  const std::array<std::int8_t, 4> votes{1, -1, 0, 1};
  const auto good = row_major(votes.data(), 1, 2);
  const auto vote_with = [&](const std::vector<double>& weights) {
    return [&good, weights] { return sign_vote(good, std::span(weights)); };
  };
  expect_error("vote", [&] { return sign_vote(row_major(votes.data(), 2, 2)); });
  expect_error("", [&] { return sign_vote(row_major(votes.data(), 0, 2)); });
  expect_error("weight", vote_with({1}));
  expect_error("negative", vote_with({1, -1}));
  expect_error("zero", vote_with({0, 0}));
  const std::array values{1.0, kNan};
  expect_error("finite", [&] { return weighted_mean({row_major(values.data(), 1, 2)}); });
}

}  // namespace

int main() {
  bad_data();
  bad_options();
  bad_use_of_a_bag();
  bad_reductions();
  return testing::exit_code();
}
