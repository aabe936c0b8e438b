#include "pocket/train/candidate_pruner.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

namespace bagblend::detail {

namespace {

// A whole number of tiles on every instruction set.
constexpr std::size_t kRowGrain = 64;

}  // namespace

void CandidatePruner::start(const Sample& sample, const UpdateBatch& batch) {
  keep(sample, batch, 0);
  // Every score ties, so every row goes to class 0.
  fewest_ = 0;
  for (std::size_t index = 0; index < sample.size(); ++index) {
    fewest_ += sample.mass(index) * std::uint64_t{sample.entries[index].label != 0};
  }
}

void CandidatePruner::keep_best(const Sample& sample, const UpdateBatch& batch) {
  kept_ = 0;
  list_all(batch);
  if (batch.is_screened) {
    const std::uint32_t guess = guess_best(sample, batch);
    keep_if_better(sample, batch, guess);
    order_rows(sample, batch);
    list_all(batch);
    std::erase(remaining_, guess);
    eliminate(sample, batch);
  }
  count_remaining(sample, batch);
}

void CandidatePruner::keep(const Sample& sample, const UpdateBatch& batch, std::size_t candidate) {
  const std::size_t stride = sample.axes->stride();
  std::vector<std::uint32_t> versions;
  batch.find(candidate, versions);
  pocket_.resize(versions.size() * stride);
  for (std::size_t plane = 0; plane < versions.size(); ++plane) {
    std::copy_n(batch.exact(versions[plane]), stride, &pocket_[plane * stride]);
  }
  kept_ = candidate;
}

void CandidatePruner::list_all(const UpdateBatch& batch) {
  remaining_.resize(batch.updates);
  std::iota(remaining_.begin(), remaining_.end(), 1U);
  seen_.assign(batch.updates + 1, 0);
}

// Each round sends the best quarter on to twice as many rows. A doubtful row counts against them.
std::uint32_t CandidatePruner::guess_best(const Sample& sample, const UpdateBatch& batch) {
  Random random(0);
  std::size_t rows = round_up(std::max<std::size_t>(sample.size() / 128, 1), kRowGrain);
  for (; remaining_.size() > 1; rows *= 2) {
    const bool is_last = rows >= sample.size();
    order_.resize(std::min(rows, sample.size()));
    // One row from each interval of the sample, which may be sorted by class.
    const std::size_t interval = sample.size() / order_.size();
    for (std::size_t index = 0; index < order_.size(); ++index) {
      order_[index] = sample.entries[index * sample.size() / order_.size() +
                                     random.below(static_cast<std::uint32_t>(interval))];
    }
    BAGBLEND_KERNEL(add_masses_below)(batch.band(*sample.points), sample, order_, batch, remaining_,
                                      seen_.data());
    // Among equals the later is the better guess.
    const auto is_better = [&](std::uint32_t one, std::uint32_t other) {
      return std::pair(seen_[one], other) < std::pair(seen_[other], one);
    };
    std::vector<std::uint32_t> ranking = remaining_;
    const auto cut = ranking.begin() + (is_last ? 1 : (std::ssize(ranking) + 2) / 4);
    std::ranges::nth_element(ranking, cut, is_better);
    std::erase_if(remaining_, [&](std::uint32_t candidate) { return !is_better(candidate, *cut); });
  }
  return remaining_[0];
}

void CandidatePruner::keep_if_better(const Sample& sample, const UpdateBatch& batch,
                                     std::uint32_t candidate) {
  const std::uint64_t mistakes = BAGBLEND_KERNEL(count_mistakes)(sample, batch, candidate);
  if (!beats_pocket(candidate, mistakes)) return;
  fewest_ = mistakes;
  keep(sample, batch, candidate);
}

// A counting sort by mass × the chance of a mistake, guessed from the mean planes' margin.
void CandidatePruner::order_rows(const Sample& sample, const UpdateBatch& batch) {
  const std::size_t size = sample.size();
  margins_.resize(size);
  BAGBLEND_KERNEL(write_mean_margins)(sample, batch, margins_.data());
  const float total = std::transform_reduce(margins_.begin(), margins_.end(), 1.0F, std::plus{},
                                            [](float margin) { return std::abs(margin); });
  const float spread = 0.7F * total / static_cast<float>(size);
  const float usual_mass =
      static_cast<float>(sample.starts.back() >> sample.coarse_shift) / static_cast<float>(size);
  ranks_.resize(size);
  const float* margins = margins_.data();
  const Entry* entries = sample.entries.data();
  std::uint8_t* ranks = ranks_.data();
  for (std::size_t index = 0; index < size; ++index) {
    const float margin = margins[index];
    const float chance = 1 - margin / std::sqrt(margin * margin + spread * spread);
    const auto mass = static_cast<float>(static_cast<std::int32_t>(entries[index].coarse_mass));
    const float yield = std::max(0x1p-27F, std::min(chance * mass / usual_mass, 0x1.Fp4F));
    // Eight ranks per octave, from the float's own bits.
    ranks[index] = static_cast<std::uint8_t>((std::bit_cast<std::uint32_t>(0x1.Fp4F) >> 20U) -
                                             (std::bit_cast<std::uint32_t>(yield) >> 20U));
  }
  std::array<std::uint32_t, 256> places{};
  for (const std::uint8_t rank : ranks_) ++places[rank];
  std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
  order_.resize(size);
  for (std::size_t index = 0; index < size; ++index)
    order_[places[ranks[index]]++] = entries[index];
}

void CandidatePruner::eliminate(const Sample& sample, const UpdateBatch& batch) {
  const std::size_t step = round_up(divide_up(sample.size(), 48), 2 * kRowGrain);
  // No candidate drops out before the rows seen outweigh the fewest mistakes.
  std::size_t end = 0;
  for (std::uint64_t covered = 0;
       end < order_.size() && (covered << sample.coarse_shift) < fewest_;) {
    covered += order_[end++].coarse_mass;
  }
  for (std::size_t first = 0; first < order_.size() && !remaining_.empty();) {
    end = std::min(round_up(end + 1, step), order_.size());
    BAGBLEND_KERNEL(add_masses_below)(-batch.band(*sample.points), sample,
                                      std::span(order_).subspan(first, end - first), batch,
                                      remaining_, seen_.data());
    std::erase_if(remaining_,
                  [&](std::uint32_t candidate) { return is_pruned(sample, candidate); });
    first = end;
  }
}

void CandidatePruner::count_remaining(const Sample& sample, const UpdateBatch& batch) {
  std::ranges::sort(remaining_, {}, [&](std::uint32_t candidate) {
    return std::pair(seen_[candidate], candidate);
  });
  for (const std::uint32_t candidate : remaining_) {
    if (!is_pruned(sample, candidate)) keep_if_better(sample, batch, candidate);
  }
}

}  // namespace bagblend::detail
