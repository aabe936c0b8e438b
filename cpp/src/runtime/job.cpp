#include "runtime/job.hpp"

#include <condition_variable>

namespace bagblend::detail {
namespace {

// More threads than cores gain nothing, and each takes memory and a share of the system's limit.
constexpr std::size_t kMaxThreadsPerCore = 4;
constexpr auto kPollInterval = std::chrono::milliseconds(50);
// About twice what it costs to start and join a thread.
constexpr double kNanosecondsPerThread = 100'000;

}  // namespace

// One call of for_each. Its owner is worker 0, and recruits helpers between its own tasks.
class Job::Loop {
 public:
  using Body = FunctionRef<void(std::size_t, std::size_t)>;

  Loop(Job& job, std::size_t tasks, Body body) : job_(job), tasks_(tasks), body_(body) {}

  void run(std::size_t most_helpers) {
    guarded([&] {
      for (std::size_t task = next_++; task < tasks_; task = next_++) {
        job_.checkpoint();
        while (helpers_.size() < most_helpers && next_ < tasks_ && job_.borrow_thread()) recruit();
        body_(task, 0);
      }
    });
    if (!helpers_.empty()) wait_for_helpers();
  }

 private:
  template <class Work>
  void guarded(const Work& work) noexcept {
    try {
      work();
    } catch (...) {
      job_.fail(std::current_exception());
    }
  }

  void recruit() {
    helpers_.emplace_back([this, worker = helpers_.size() + 1] {
      guarded([&] {
        for (std::size_t task = next_++; task < tasks_; task = next_++) {
          job_.checkpoint();
          body_(task, worker);
        }
      });
      --job_.busy_;
      const std::scoped_lock lock(mutex_);
      ++finished_;
      helper_finished_.notify_one();
    });
  }

  // The owner's share of the budget is free meanwhile, and it goes on polling the host.
  void wait_for_helpers() {
    --job_.busy_;
    while (!helpers_finish_soon()) guarded([&] { job_.checkpoint(); });
    for (auto& helper : helpers_) helper.join();
    ++job_.busy_;
  }

  bool helpers_finish_soon() {
    std::unique_lock lock(mutex_);
    return helper_finished_.wait_for(lock, kPollInterval,
                                     [&] { return finished_ == helpers_.size(); });
  }

  Job& job_;
  std::size_t tasks_;
  Body body_;
  std::atomic<std::size_t> next_ = 0;
  std::vector<std::thread> helpers_;
  std::mutex mutex_;
  std::condition_variable helper_finished_;
  std::size_t finished_ = 0;
};

std::size_t Job::threads() const {
  if (threads_ == 0) {
    const std::size_t cores = available_threads();
    const std::size_t asked = execution_.threads > 0 ? execution_.threads : cores;
    std::size_t unset = 0;
    threads_.compare_exchange_strong(unset, std::min(asked, kMaxThreadsPerCore * cores));
  }
  return threads_;
}

bool Job::has_spare_threads() const { return busy_ < threads(); }

bool Job::borrow_thread() {
  std::size_t busy = busy_;
  while (busy < threads()) {
    if (busy_.compare_exchange_weak(busy, busy + 1)) return true;
  }
  return false;
}

void Job::for_each(std::size_t tasks, double nanoseconds,
                   FunctionRef<void(std::size_t, std::size_t)> body) {
  const double worth_starting =
      std::min(nanoseconds / kNanosecondsPerThread, static_cast<double>(tasks));
  if (worth_starting < 2 || threads() == 1) {
    for (std::size_t task = 0; task < tasks; ++task) {
      checkpoint();
      body(task, 0);
    }
    return;
  }
  Loop(*this, tasks, body).run(std::min(threads(), static_cast<std::size_t>(worth_starting)) - 1);
  if (stopped_) {
    const std::scoped_lock lock(failure_mutex_);
    std::rethrow_exception(failure_);
  }
}

void Job::fail(std::exception_ptr failure) noexcept {
  const std::scoped_lock lock(failure_mutex_);
  if (!failure_) failure_ = std::move(failure);
  stopped_ = true;
}

void Job::checkpoint() {
  // Only unwinds this thread: the failure that stopped the job is the one that is rethrown.
  if (stopped_.load(std::memory_order_relaxed)) throw Cancelled();
  if (!execution_.should_cancel && !execution_.on_progress) return;
  if (std::this_thread::get_id() != caller_) return;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_poll_) return;
  next_poll_ = now + kPollInterval;
  if (execution_.should_cancel && execution_.should_cancel()) throw Cancelled();
  report_progress();
}

void Job::report_progress() const {
  if (execution_.on_progress) execution_.on_progress(done_);
}

}  // namespace bagblend::detail
