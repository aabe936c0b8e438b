// The headline jobs as a C++ program would write them. They have C linkage so that test_cpp.py can
// time them on the same arrays, and by the same method, as everything else.
#include <algorithm>
#include <bagblend/bagblend.hpp>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace {

std::map<std::string, bagblend::Bag> bags;

bagblend::Learner learner_called(const std::string& name) {
  if (name == "stumps") return bagblend::Stump{};
  if (name == "pockets") return bagblend::Pocket{};
  return bagblend::Tree{.max_features = "sqrt"};
}

}  // namespace

extern "C" {

void fit(const char* learner, int members, const float* features, int rows, int columns,
         const std::int32_t* labels) {
  const bagblend::Dataset data{.features = bagblend::row_major(features, rows, columns),
                               .labels = std::span(labels, rows)};
  bags.insert_or_assign(learner, bagblend::fit_bag(data, learner_called(learner),
                                                   {.members = static_cast<std::size_t>(members)}));
}

void predict(const char* learner, int repeats, const float* features, int rows, int columns,
             std::int32_t* classes) {
  const bagblend::Bag& bag = bags.at(learner);
  for (int repeat = 0; repeat < repeats; ++repeat) {
    std::ranges::copy(bag.predict_classes(bagblend::row_major(features, rows, columns)), classes);
  }
}

void bootstrap_indices(int rows, int members) { bagblend::bootstrap_indices(rows, members); }

void sign_vote(const std::int8_t* votes, int rows, int members, const double* weights) {
  bagblend::sign_vote(bagblend::row_major(votes, rows, members), std::span(weights, members));
}

void weighted_mean(const float* values, int rows, int members, const double* weights) {
  bagblend::weighted_mean({.first_class = bagblend::row_major(values, rows, members)},
                          std::span(weights, members));
}
}
