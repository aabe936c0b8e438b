// Running out of memory or threads is an exception, never an abort.
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>
#include <system_error>

#include "exercise.hpp"
#include "expect.hpp"
#include "scenarios.hpp"

namespace {

constexpr std::int64_t kPlenty = std::int64_t{1} << 62U;
std::atomic<std::int64_t> allocations_left = kPlenty;

void* allocate(std::size_t bytes, std::size_t alignment) {
  void* memory = nullptr;
  if (allocations_left-- <= 0 ||
      posix_memalign(&memory, std::max(alignment, alignof(std::max_align_t)), bytes) != 0) {
    throw std::bad_alloc();
  }
  return memory;
}

void memory_may_run_out_anywhere() {
  for (const auto& scenario : testing::scenarios()) {
    const auto sample = scenario.sample(1500);
    const auto work = [&] {
      const bagblend::Execution execution{.threads = 2};
      const auto bag = bagblend::from_bytes(to_bytes(scenario.fit(sample, execution)));
      return testing::digest(bag, sample.data().features, execution);
    };
    allocations_left = kPlenty;
    const auto expected = work();
    const std::int64_t needed = kPlenty - allocations_left;
    int failures = 0;
    for (std::int64_t allowed = 0; allowed < needed; allowed += 1 + needed / 20) {
      allocations_left = allowed;
      try {
        testing::expect(work() == expected, "a call that gets by gives the right result");
      } catch (const std::bad_alloc&) {
        ++failures;
      }
    }
    allocations_left = kPlenty;
    testing::expect(failures > 0, "allocations did fail");
  }
}

void a_thread_may_fail_to_start() {
  pthread_attr_t impossible;
  pthread_attr_init(&impossible);
  pthread_attr_setstacksize(&impossible, std::size_t{1} << 60U);
  pthread_setattr_default_np(&impossible);
  const testing::Sample sample(3000, 5, 2);
  testing::expect_error<std::system_error>("", [&] {
    return fit_bag(sample.data(), bagblend::Tree{}, {.members = 50}, {.threads = 2});
  });
  const testing::Sample small(12, 1, 2);
  testing::expect(
      fit_bag(small.data(), bagblend::Tree{}, {.members = 3}, {.threads = 2}).size() == 3,
      "a small job starts no thread");
}

}  // namespace

void* operator new(std::size_t bytes) { return allocate(bytes, 1); }
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return allocate(bytes, static_cast<std::size_t>(alignment));
}
void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept { return std::malloc(bytes); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t, std::align_val_t) noexcept { std::free(memory); }

int main() {
  memory_may_run_out_anywhere();
  a_thread_may_fail_to_start();
  return testing::exit_code();
}
