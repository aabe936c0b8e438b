#include "sampling/pool.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "runtime/job.hpp"
#include "sampling/row_bits.hpp"
#include "sampling/uniform_draws.hpp"

namespace bagblend::detail {
namespace {

constexpr std::uint32_t kCoinSides = 1U << 31U;

using Chunk = std::array<std::uint32_t, kDrawChunk>;
static_assert(kDrawChunk % DrawStream::kStep == 0);

// Floyd's algorithm: a unit drawn again is replaced by the newest. Both are written every time, so
// that no address waits for a load.
std::vector<std::uint64_t> mark_at_random(std::uint32_t units, std::uint32_t marks,
                                          std::uint64_t key) {
  std::vector<std::uint64_t> marked(divide_up(units, 64));
  Random random(key);
  for (std::uint32_t newest = units - marks; newest < units; ++newest) {
    const std::uint32_t drawn = random.below(newest + 1);
    const std::uint64_t word = marked[drawn / 64];
    marked[drawn / 64] = word | std::uint64_t{1} << (drawn % 64);
    marked[newest / 64] |= (word >> (drawn % 64) & 1U) << (newest % 64);
  }
  return marked;
}

}  // namespace

std::vector<double> relative_weights(std::span<const double> weights) {
  const double largest = *std::max_element(weights.begin(), weights.end());
  std::vector<double> shares(weights.size());
  std::transform(weights.begin(), weights.end(), shares.begin(),
                 [&](double weight) { return static_cast<float>(weight / largest); });
  return shares;
}

Pool::Pool(std::size_t size, std::size_t quota, bool with_replacement,
           std::vector<std::uint32_t> units, std::span<const double> weights)
    : size_(static_cast<std::uint32_t>(size)),
      quota_(quota),
      with_replacement_(with_replacement),
      units_(std::move(units)) {
  if (!weights.empty()) build_alias_table(weights);
}

// Works in integers, so that the table is the same everywhere and its cells fill up exactly.
void Pool::build_alias_table(std::span<const double> weights) {
  const double scale = std::ldexp(1.0, 63 - static_cast<int>(std::bit_width(size_)));
  std::vector<std::uint64_t> masses;
  masses.reserve(size_);
  for (const double share : relative_weights(weights)) {
    masses.push_back(static_cast<std::uint64_t>(share * scale));
  }
  const std::uint64_t capacity = std::accumulate(masses.begin(), masses.end(), std::uint64_t{0});

  std::vector<std::uint32_t> light;
  std::vector<std::uint32_t> heavy;
  cells_.resize(size_);
  for (std::uint32_t unit = 0; unit < size_; ++unit) {
    masses[unit] *= size_;
    cells_[unit] = {kCoinSides, unit};
    (masses[unit] < capacity ? light : heavy).push_back(unit);
  }
  while (!light.empty() && !heavy.empty()) {
    const std::uint32_t unit = light.back();
    const std::uint32_t donor = heavy.back();
    light.pop_back();
    const double own_share = static_cast<double>(masses[unit]) / static_cast<double>(capacity);
    cells_[unit] = {static_cast<std::uint32_t>(own_share * kCoinSides), donor};
    masses[donor] -= capacity - masses[unit];
    if (masses[donor] < capacity) {
      heavy.pop_back();
      light.push_back(donor);
    }
  }
}

void Pool::draw(std::uint64_t key, RowSink sink) const {
  if (with_replacement_) {
    draw_with_replacement(key, sink);
  } else {
    draw_without_replacement(key, sink);
  }
}

void Pool::draw_with_replacement(std::uint64_t key, RowSink sink) const {
  const auto draw_below = BAGBLEND_KERNEL(draw_below);
  DrawStream stream(key);
  alignas(64) Chunk positions;
  alignas(64) Chunk coins;
  for (std::size_t left = quota_; left > 0;) {
    const std::size_t count = std::min(left, kDrawChunk);
    draw_below(stream, size_, count, positions.data());
    if (!cells_.empty()) {
      draw_below(stream, kCoinSides, count, coins.data());
      for (std::size_t at = 0; at < count; ++at) {
        const Cell cell = cells_[positions[at]];
        // A mask, because a branch on a coin cannot be predicted.
        const std::uint32_t keeps = 0U - static_cast<std::uint32_t>(coins[at] < cell.keep);
        positions[at] = (positions[at] & keeps) | (cell.alias & ~keeps);
      }
    }
    deliver({positions.data(), count}, sink);
    left -= count;
  }
}

// Marks the chosen units or, if they are fewer, the others.
void Pool::draw_without_replacement(std::uint64_t key, RowSink sink) const {
  const bool marks_others = quota_ > size_ / 2;
  const auto marks = static_cast<std::uint32_t>(marks_others ? size_ - quota_ : quota_);
  std::vector<std::uint64_t> chosen = mark_at_random(size_, marks, key);
  if (marks_others) {
    for (std::uint64_t& word : chosen) word = ~word;
    chosen.back() &= ~std::uint64_t{0} >> (kRowsPerWord * chosen.size() - size_);
  }

  constexpr std::size_t kHalfChunk = kDrawChunk / 2 / kRowsPerWord;
  const auto list_rows = BAGBLEND_KERNEL(list_rows);
  Chunk positions;
  std::size_t count = 0;
  for (std::size_t word = 0; word < chosen.size(); word += kHalfChunk) {
    const std::size_t end = std::min(word + kHalfChunk, chosen.size());
    count += list_rows({&chosen[word], end - word}, word * kRowsPerWord, &positions[count]);
    if (count > kDrawChunk / 2) deliver({positions.data(), std::exchange(count, 0)}, sink);
  }
  if (count > 0) deliver({positions.data(), count}, sink);
}

void Pool::deliver(std::span<std::uint32_t> positions, RowSink sink) const {
  if (!units_.empty()) {
    for (auto& position : positions) position = units_[position];
  }
  sink(positions);
}

}  // namespace bagblend::detail
