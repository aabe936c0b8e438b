#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>
#include <thread>

#include "bagblend/execution.hpp"

#ifdef __linux__
#include <sched.h>
#endif

namespace bagblend {
namespace {

constexpr double kNoQuota = std::numeric_limits<double>::infinity();

// Version 2 has "quota period" or "max period" in one file; version 1 has a file each, and -1.
double quota_in(const std::filesystem::path& group) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? quota / period : kNoQuota;
}

// The tightest quota, in cores, of this process's control groups and their ancestors.
double cpu_quota() {
  double tightest = kNoQuota;
  std::ifstream memberships("/proc/self/cgroup");
  std::string number;
  std::string controllers;
  std::string path;
  while (std::getline(memberships, number, ':') && std::getline(memberships, controllers, ':') &&
         std::getline(memberships, path)) {
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos) {
      continue;
    }
    auto group = std::filesystem::path("/sys/fs/cgroup") / controllers;
    tightest = std::min(tightest, quota_in(group));
    for (const auto& step : std::filesystem::path(path).relative_path()) {
      tightest = std::min(tightest, quota_in(group /= step));
    }
  }
  return tightest;
}

double allowed_cores() {
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return std::thread::hardware_concurrency();
}

}  // namespace

std::size_t available_threads() {
  static const double quota = std::ceil(cpu_quota());
  return static_cast<std::size_t>(std::max(1.0, std::min(allowed_cores(), quota)));
}

}  // namespace bagblend
