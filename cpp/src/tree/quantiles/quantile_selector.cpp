#include "tree/quantiles/quantile_selector.hpp"

#include <algorithm>

namespace bagblend::detail {
namespace {

// Five shares of a hundredth must reach 0.05, however their sum rounds.
constexpr double kTolerance = 1e-10;

// The last entry of the run whose target is at most `pivot`, or the first if there is none. Each
// comparison is a coin toss, so no branch depends on it.
std::size_t last_up_to(const QuantileSelector::Run& run, double pivot) {
  std::size_t found = 0;
  for (std::size_t size = run.size; size > 1; size -= size / 2) {
    found += size / 2 * static_cast<std::size_t>(run.first[found + size / 2].target <= pivot);
  }
  return found;
}

}  // namespace

QuantileSelector::QuantileSelector(std::span<const double> quantiles) {
  for (const double quantile : quantiles)
    wanted_.push_back({quantile - kTolerance, wanted_.size()});
  std::ranges::sort(wanted_, {}, &Wanted::share);
}

std::span<QuantileSelector::Run> QuantileSelector::start(std::size_t runs) {
  if (runs_.size() < runs) runs_.resize(runs);
  pending_.assign(1, {wanted_, 0, runs, 0});
  return {runs_.data(), runs};
}

void QuantileSelector::select(double* values) {
  while (!pending_.empty()) {
    const Search search = pending_.back();
    pending_.pop_back();
    partition(search, values);
  }
}

// The lower parts of the runs stay in place, and the upper parts go after them. Entries that equal
// the pivot are in neither.
void QuantileSelector::partition(const Search& search, double* values) {
  const std::size_t end = search.first + search.size;
  if (runs_.size() < end + search.size) runs_.resize(end + search.size);
  Run* const lower = &runs_[search.first];
  Run* const upper = &runs_[end];
  const Run& middle = lower[search.size / 2];
  const double pivot = middle.first[middle.size / 2].target;

  std::size_t lowers = 0;
  std::size_t uppers = 0;
  double below_pivot = search.below;
  double up_to_pivot = search.below;
  for (std::size_t index = 0; index < search.size; ++index) {
    const Run run = lower[index];
    const auto weight_of_first = [&run](std::size_t count) {
      const auto any = static_cast<std::size_t>(count > 0);
      return (run.first[count - any].cumulative_weight - run.weight_before) *
             static_cast<double>(any);
    };
    const std::size_t last = last_up_to(run, pivot);
    const std::size_t below = last + static_cast<std::size_t>(run.first[last].target < pivot);
    const std::size_t up_to = last + static_cast<std::size_t>(run.first[last].target <= pivot);
    below_pivot += weight_of_first(below) * run.scale;
    up_to_pivot += weight_of_first(up_to) * run.scale;
    lower[lowers] = {run.first, below, run.weight_before, run.scale};
    upper[uppers] = {run.first + up_to, run.size - up_to,
                     run.weight_before + weight_of_first(up_to), run.scale};
    lowers += static_cast<std::size_t>(below > 0);
    uppers += static_cast<std::size_t>(up_to < run.size);
  }

  const std::span<const Wanted> wanted = search.wanted;
  const auto reached_by = [&](double share) {
    return std::ranges::upper_bound(wanted, share, {}, &Wanted::share);
  };
  const auto from = lowers == 0 ? wanted.begin() : reached_by(below_pivot);
  const auto to = uppers == 0 ? wanted.end() : reached_by(up_to_pivot);
  for (auto each = from; each != to; ++each) values[each->place] = pivot;
  if (from != wanted.begin()) {
    pending_.push_back({{wanted.begin(), from}, search.first, lowers, search.below});
  }
  if (to != wanted.end()) pending_.push_back({{to, wanted.end()}, end, uppers, up_to_pivot});
}

}  // namespace bagblend::detail
