// Threads, progress and cancellation change no result.
#include <algorithm>
#include <array>
#include <thread>

#include "exercise.hpp"
#include "expect.hpp"
#include "scenarios.hpp"

namespace {

using namespace bagblend;
using testing::expect;

void any_thread_count_gives_the_same_bits() {
  for (const auto& scenario : testing::scenarios()) {
    const auto sample = scenario.sample(3000);
    const auto digest_with = [&](const Execution& execution) {
      const Bag bag = scenario.fit(sample, execution);
      const Dataset data = sample.data(scenario.floats);
      return std::pair(testing::digest(bag, data.features, execution),
                       testing::diagnostics_digest(bag, data, execution));
    };
    expect(digest_with({.threads = 1}) == digest_with({.threads = 5}), scenario.name);
  }
}

void one_large_tree_has_the_same_bits_on_any_threads() {
  const testing::Sample sample(40'000, 6, 3);
  const auto grow = [&](std::size_t threads) {
    return to_bytes(fit_alone(sample.data(), Tree{}, 0, {.threads = threads}));
  };
  expect(grow(1) == grow(4), "one tree on four threads");
}

void a_loaded_bag_predicts_from_many_threads_at_once() {
  for (const auto& scenario : testing::scenarios()) {
    const auto sample = scenario.sample(200);
    const Bag fitted = scenario.fit(sample);
    const Bag loaded = from_bytes(to_bytes(fitted));
    std::array<std::uint32_t, 3> digests{};
    std::vector<std::thread> threads;
    threads.reserve(digests.size());
    for (auto& result : digests) {
      threads.emplace_back([&] { result = testing::digest(loaded, sample.data().features); });
    }
    for (auto& thread : threads) thread.join();
    const auto expected = testing::digest(fitted, sample.data().features);
    expect(std::count(digests.begin(), digests.end(), expected) == 3, scenario.name);
  }
}

void joined_ranges_equal_one_fit() {
  const testing::Sample sample(300, 5, 2);
  for (const Learner& learner :
       std::array<Learner, 3>{Pocket{.max_updates = 20}, Stump{}, Tree{}}) {
    const std::array parts{fit_bag(sample.data(), learner, {.members = 3}),
                           fit_bag(sample.data(), learner, {.members = 67, .first_member = 3})};
    expect(to_bytes(join(parts)) == to_bytes(fit_bag(sample.data(), learner, {.members = 70})),
           learner.info.name);
  }
}

void progress_rises_to_all_members_on_the_calling_thread() {
  const testing::Sample sample(2000, 5, 2);
  std::vector<std::size_t> reports;
  const auto caller = std::this_thread::get_id();
  const auto on_progress = [&](std::size_t done) {
    expect(std::this_thread::get_id() == caller, "progress comes on the calling thread");
    reports.push_back(done);
  };
  fit_bag(sample.data(), Tree{}, {.members = 40}, {.threads = 3, .on_progress = on_progress});
  expect(std::is_sorted(reports.begin(), reports.end()) && reports.back() == 40, "progress rises");
}

void a_job_of_hours_stops_when_cancelled() {
  const testing::Sample sample(20'000, 5, 2);
  int polls = 0;
  const Execution execution{.threads = 3, .should_cancel = [&] { return ++polls > 2; }};
  for (const Learner& learner : std::array<Learner, 3>{Pocket{}, Stump{}, Tree{}}) {
    polls = 0;
    testing::expect_error<Cancelled>("cancelled", [&] {
      return fit_bag(sample.data(), learner, {.members = 2'000'000}, execution);
    });
  }
}

}  // namespace

int main() {
  any_thread_count_gives_the_same_bits();
  one_large_tree_has_the_same_bits_on_any_threads();
  a_loaded_bag_predicts_from_many_threads_at_once();
  joined_ranges_equal_one_fit();
  progress_rises_to_all_members_on_the_calling_thread();
  a_job_of_hours_stops_when_cancelled();
  return testing::exit_code();
}
