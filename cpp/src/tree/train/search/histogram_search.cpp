#include "tree/train/search/histogram_search.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "runtime/strategy.hpp"
#include "tree/train/columns/radix_sort.hpp"
#include "tree/train/search/lane_search.hpp"

namespace bagblend::detail {

std::size_t resolution_for(std::size_t rows, std::size_t classes) {
  const double wanted = 6 * std::sqrt(static_cast<double>(rows) / static_cast<double>(classes));
  return std::bit_ceil(
      std::clamp<std::size_t>(static_cast<std::size_t>(wanted), kLowestResolution, 8192));
}

bool HistogramSearch::takes(const Node& node, std::size_t columns) {
  constexpr std::size_t kFewestRows = 64;
  // Keeps the cells of kHistogramsAtOnce columns within a 32-bit index.
  constexpr std::size_t kMostCells = std::size_t{1} << 26U;
  constexpr std::array kBounded{Criterion::gini, Criterion::entropy, Criterion::error,
                                Criterion::squared_error};
  if (!node.limits_only_weight() || std::ranges::count(kBounded, node.criterion) == 0) return false;
  const std::size_t classes = node.totals.size();
  // Most nodes are small, and are spared the root.
  const bool is_small = node.size() <= kFewestRows;
  const std::size_t resolution =
      is_small ? kLowestResolution : resolution_for(node.size(), classes);
  const std::size_t cells = classes * (node.columns->most_bins(resolution) + kPlaneMargin);
  // A histogram pays once there are enough rows for its cells. A lane search takes as long for one
  // column as for a vector of them; the general search is slower still.
  const std::size_t most = fits_lanes(node) ? kHistogramsAtOnce : kFewColumns;
  const std::size_t fewest_rows = kFewestRows + cells * std::min(columns, most) / 8;
  return cells <= kMostCells && use_strategy(Strategy::histogram_search, node.size() > fewest_rows);
}

void HistogramSearch::search(const Node& node, std::span<const std::uint32_t> columns,
                             RankCache& cache, Candidate& best) {
  cache_ = &cache;
  node_ = &node;
  best_ = &best;
  const std::size_t resolution = resolution_for(node.size(), node.totals.size());
  cutoff_ = std::numeric_limits<double>::lowest();
  set_tolerance();
  const std::size_t planes = node.is_regression() ? 4 : node.totals.size();
  const bool few = columns.size() <= kFewColumns && use_strategy(Strategy::few_columns, true);
  if (few) cache.fill(node, columns);

  for (std::size_t first = 0; first < columns.size(); first += kHistogramsAtOnce) {
    const std::size_t count = std::min(kHistogramsAtOnce, columns.size() - first);
    std::array<Bins, kHistogramsAtOnce> bins;
    std::array<const std::uint32_t*, kFewColumns> ranks{};
    std::size_t stride = 0;
    for (std::size_t offset = 0; offset < count; ++offset) {
      bins[offset] = node.columns->bins(columns[first + offset], resolution);
      if (few) {
        ranks[offset] = cache.ranks(node, columns[offset]).data();
        bins[offset].narrow_to(BAGBLEND_KERNEL(present_range)({ranks[offset], node.size()},
                                                              node.columns->missing_rank()));
      }
      stride = std::max(stride, kPlaneMargin + round_up(bins[offset].count + 1, kPlaneMargin));
    }
    sums_.assign(count * planes * stride, 0.0);
    if (gains_.size() < stride) {
      gains_.resize(stride);
      bounds_.resize(stride);
    }
    Histogram histogram{&sums_[kPlaneMargin], planes, stride, 0};
    if (few) {
      BAGBLEND_KERNEL(fill_from_ranks)(node, {ranks.data(), count}, bins.data(), histogram);
    } else {
      BAGBLEND_KERNEL(fill_from_table)(node, columns.subspan(first, count), bins.data(), histogram);
    }
    for (std::size_t offset = 0; offset < count; ++offset) {
      histogram.sums = &sums_[kPlaneMargin + offset * planes * stride];
      histogram.bins = bins[offset].count;
      screen_column(columns[first + offset], bins[offset], histogram);
    }
    // Keeps the memory in proportion to the node, however many columns tie.
    if (open_sides_.size() > 4 * node.size()) sweep_open_bins();
    if (node.size() > kRowsPerCheckpoint) node.job->checkpoint();
  }
  sweep_open_bins();
}

// The tolerance covers the rounding of both a gain and the exact score, many times over.
void HistogramSearch::set_tolerance() {
  const Node& node = *node_;
  largest_deviation_ = 1;
  tolerance_ = (node.criterion == Criterion::entropy ? 1e-10 : 1e-13) * node.weight;
  if (!node.is_regression()) return;
  const double mean = node.totals[1] / node.weight;
  const double largest = BAGBLEND_KERNEL(furthest_target)(node, mean);
  largest_deviation_ = largest + 1e-13 * std::abs(mean);
  tolerance_ *= largest_deviation_ * (largest + std::abs(mean));
}

void HistogramSearch::screen_column(std::uint32_t column, const Bins& bins,
                                    const Histogram& histogram) {
  bool has_missing = false;
  missing_.resize(histogram.planes);
  for (std::size_t plane = 0; plane < histogram.planes; ++plane) {
    missing_[plane] = std::exchange(histogram.plane(plane)[bins.count], 0.0);
    has_missing |= missing_[plane] != 0;
  }
  BAGBLEND_KERNEL(accumulate_bins)(histogram);
  start_.assign(histogram.planes, 0.0);
  screen_direction({.column = column}, bins, histogram);
  if (!has_missing) return;
  start_.swap(missing_);
  screen_direction({.column = column, .missing_left = true}, bins, histogram);
}

void HistogramSearch::screen_direction(Candidate kind, const Bins& bins,
                                       const Histogram& histogram) {
  const Screen screen{start_.data(), largest_deviation_, gains_.data(), bounds_.data()};
  const Peaks peaks = BAGBLEND_KERNEL(screen_bins)(*node_, histogram, screen);
  const double cutoff = cutoff_ = std::max(cutoff_, peaks.gain - tolerance_);
  if (std::max(peaks.gain, peaks.bound) < cutoff) return;
  const auto next_from = [&](std::uint32_t bin) {
    return BAGBLEND_KERNEL(next_bin_reaching)(screen, cutoff, bin, bins.count);
  };
  for (std::uint32_t bin = next_from(0); bin < bins.count; bin = next_from(bin + 1)) {
    if (gains_[bin] >= cutoff) {
      kind.score = split_score(node_->criterion, side_before(histogram, bin + 1), node_->totals);
      kind.position = bins.first_rank(bin + 1) - 1;
      if (kind.beats(*best_, node_->seed)) *best_ = kind;
    }
    if (bounds_[bin] >= cutoff && bins.may_hold_several_values(bin)) {
      const RankRange range{bins.first_rank(bin), bins.first_rank(bin + 1) - 1};
      open_.push_back({bounds_[bin], kind.column, range, kind.missing_left, open_sides_.size()});
      const std::span<const double> side = side_before(histogram, bin);
      open_sides_.insert(open_sides_.end(), side.begin(), side.end());
    }
  }
}

std::span<const double> HistogramSearch::side_before(const Histogram& histogram, std::size_t bin) {
  side_.resize(histogram.planes);
  for (std::size_t plane = 0; plane < histogram.planes; ++plane) {
    side_[plane] = start_[plane] + (histogram.plane(plane) - 1)[bin];
  }
  if (node_->is_regression()) side_ = {side_[0] + side_[1], side_[2] + side_[3]};
  return side_;
}

void HistogramSearch::sweep_open_bins() {
  std::erase_if(open_, [this](const OpenBin& open) { return open.bound < cutoff_; });
  for (auto first = open_.begin(); first != open_.end();) {
    const auto last = std::find_if(
        first, open_.end(), [&](const OpenBin& open) { return open.column != first->column; });
    sweep_column({first, last});
    first = last;
  }
  open_.clear();
  open_sides_.clear();
}

// Every row is compared with every range, so neighbours are joined, across gaps if need be.
void HistogramSearch::cover(std::span<const OpenBin> open) {
  constexpr std::size_t kMostRanges = 12;
  ranges_.clear();
  for (const OpenBin& bin : open) ranges_.push_back(bin.range);
  std::ranges::sort(ranges_, {}, &RankRange::low);
  std::uint64_t reach = 1;
  do {
    std::size_t last = 0;
    for (const RankRange range : ranges_) {
      if (range.low > ranges_[last].high + reach) ranges_[++last].low = range.low;
      ranges_[last].high = range.high;
    }
    ranges_.resize(last + 1);
    reach *= 2;
  } while (ranges_.size() > kMostRanges);
}

void HistogramSearch::sweep_column(std::span<const OpenBin> open) {
  const Node& node = *node_;
  const std::uint32_t column = open.front().column;
  cover(open);
  if (items_.size() < node.size()) {
    items_.resize(node.size());
    spare_.resize(node.size());
  }
  const std::size_t found =
      BAGBLEND_KERNEL(find_ranks)(cache_->ranks(node, column), ranges_, items_.data());
  const std::span<Keyed> items = radix_sort({items_.data(), found}, spare_.data(), *node.job);

  for (const OpenBin& bin : open) {
    const auto first = std::ranges::lower_bound(items, keyed(bin.range.low, 0));
    const auto last = std::ranges::lower_bound(items, keyed(bin.range.high + 1, 0));
    sweep_.gaps(node, {first, last}, {&open_sides_[bin.side], node.totals.size()}, 0,
                {.column = column, .missing_left = bin.missing_left}, *best_);
  }
}

}  // namespace bagblend::detail
