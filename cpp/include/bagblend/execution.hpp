// How a call runs: threads, progress and cancellation. None of it changes a result.
//
// Throughout the library, bad input throws std::invalid_argument, lack of memory throws
// std::bad_alloc, and a thread that cannot start throws std::system_error.
#pragma once

#include <cstddef>
#include <functional>
#include <stdexcept>
#include <string>

namespace bagblend {

/// Both callbacks run on the calling thread only, about twenty times a second. An exception from
/// either stops the work and reaches the caller.
struct Execution {
  /// The most threads to use; 0 means available_threads(). Small jobs start none.
  std::size_t threads = 0;
  /// Told how many members are trained so far, the last time with all of them.
  std::function<void(std::size_t done)> on_progress{};
  /// Returning true makes the call throw Cancelled.
  std::function<bool()> should_cancel{};
};

/// Thrown when Execution::should_cancel returns true.
class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("the call was cancelled") {}
};

/// The cores that this process may use, given its affinity and CPU quota.
std::size_t available_threads();

struct BuildInfo {
  std::string version;
  std::string compiler;
  /// "baseline", "avx2" or "avx512": the widest that the CPU has, or the environment variable
  /// BAGBLEND_ISA as it stood at the first call into the library.
  std::string instruction_set;
};

BuildInfo build_info();

}  // namespace bagblend
