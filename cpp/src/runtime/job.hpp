// Fork-join threading for one call into the library.
//
// Threads live no longer than a loop, so nothing is left running across fork(). A job holds a
// budget of threads: a loop borrows what is spare and each thread is handed back as soon as it runs
// out of tasks, so a loop nested in the last long task picks up the threads that have finished.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "bagblend/execution.hpp"
#include "runtime/function_ref.hpp"

namespace bagblend::detail {

constexpr std::size_t divide_up(std::size_t count, std::size_t step) {
  return (count + step - 1) / step;
}
constexpr std::size_t round_up(std::size_t count, std::size_t step) {
  return divide_up(count, step) * step;
}

class Job {
 public:
  explicit Job(const Execution& execution) : execution_(execution) {}
  explicit Job(Execution&&) = delete;

  // The budget, the calling thread included.
  [[nodiscard]] std::size_t threads() const;
  // Whether a loop started now would get help.
  [[nodiscard]] bool has_spare_threads() const;

  // Runs body(task, worker) for each task, taken in order. `worker` is below threads() and is
  // unique among the threads of this loop. `nanoseconds` is a rough cost of all the tasks: a
  // cheap loop starts no thread. The first exception stops the job and is rethrown here.
  void for_each(std::size_t tasks, double nanoseconds,
                FunctionRef<void(std::size_t task, std::size_t worker)> body);

  // The same over [0, items) cut into blocks: body(first, count, worker).
  template <class Body>
  void for_each_block(std::size_t items, std::size_t block, double nanoseconds, const Body& body) {
    for_each(divide_up(items, block), nanoseconds, [&](std::size_t task, std::size_t worker) {
      body(task * block, std::min(block, items - task * block), worker);
    });
  }

  // Throws if the job is cancelled or has failed. Runs between tasks; a task that can take over
  // a tenth of a second calls it too. Costs about 30 ns.
  void checkpoint();
  void add_progress(std::size_t members) { done_ += members; }
  void report_progress() const;

 private:
  class Loop;

  bool borrow_thread();
  void fail(std::exception_ptr failure) noexcept;

  const Execution& execution_;
  std::thread::id caller_ = std::this_thread::get_id();
  std::chrono::steady_clock::time_point next_poll_{};
  // Found on first use: small calls skip the system calls.
  mutable std::atomic<std::size_t> threads_ = 0;
  std::atomic<std::size_t> busy_ = 1;
  std::atomic<std::size_t> done_ = 0;
  std::atomic<bool> stopped_ = false;
  std::mutex failure_mutex_;
  std::exception_ptr failure_;
};

// One workspace for each worker of a loop, made by the thread that uses it.
template <class Workspace>
class PerWorker {
 public:
  explicit PerWorker(const Job& job) : slots_(job.threads()) {}

  template <class... Arguments>
  Workspace& get(std::size_t worker, Arguments&&... arguments) {
    auto& slot = slots_[worker];
    if (!slot) slot = std::make_unique<Workspace>(std::forward<Arguments>(arguments)...);
    return *slot;
  }

 private:
  std::vector<std::unique_ptr<Workspace>> slots_;
};

}  // namespace bagblend::detail
