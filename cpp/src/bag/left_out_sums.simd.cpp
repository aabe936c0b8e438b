#include "bag/left_out_sums.hpp"

#include <array>
#include <bit>

#include "runtime/simd.hpp"
#include "sampling/row_bits.hpp"

BAGBLEND_SIMD_BEGIN
namespace {

constexpr std::size_t kWidth = kLanes<double>;

// Adds `amount` in the lanes that the low bits of `lanes` pick.
[[gnu::always_inline]] inline Vec<double> add_in(std::uint64_t lanes, Vec<double> sums,
                                                 Vec<double> amount) {
#if BAGBLEND_VECTOR_BYTES == 64
  return _mm512_mask_add_pd(sums, static_cast<__mmask8>(lanes), sums, amount);
#else
  static constexpr auto kMasks = [] {
    std::array<std::array<std::uint64_t, kWidth>, 1U << kWidth> masks{};
    for (std::size_t bits = 0; bits < masks.size(); ++bits) {
      for (std::size_t lane = 0; lane < kWidth; ++lane) masks[bits][lane] = 0 - (bits >> lane & 1U);
    }
    return masks;
  }();
  // Sums start from +0, so they are never -0, and adding +0 changes no bit.
  const auto mask = load(kMasks[lanes % kMasks.size()].data());
  return sums + reinterpret<Vec<double>>(reinterpret<Vec<std::uint64_t>>(amount) & mask);
#endif
}

// Which of the first 64 entries equal `value`, as bits.
template <class T>
[[gnu::always_inline]] inline std::uint64_t places_of(T value, std::span<const T> entries) {
  std::uint64_t places = 0;
  if (entries.size() >= 64) [[likely]] {
    for (std::size_t at = 0; at < 64; at += kLanes<T>)
      places |= mask_bits(load(&entries[at]) == value) << at;
    return places;
  }
  for (std::size_t at = 0; at < entries.size(); ++at)
    places |= std::uint64_t{entries[at] == value} << at;
  return places;
}

}  // namespace

void divide_rows(std::span<const std::uint32_t> leaves, std::uint32_t first_leaf,
                 const std::uint64_t* left_out, LeafRows* divided, std::size_t stride) {
  for (std::size_t row = 0; row < leaves.size(); row += kRowsPerWord, divided += stride) {
    const std::uint64_t in_first = places_of(first_leaf, leaves.subspan(row));
    const std::uint64_t rows = *left_out++;
    *divided = {rows & in_first, rows & ~in_first};
  }
}

void add_amounts(std::span<const LeafRows> members, const LeafAmounts* amounts, double* sums) {
  constexpr std::size_t kVectors = 8;
  for (std::size_t row = 0; row < kRowsPerWord; row += kVectors * kWidth) {
    Vec<double> running[kVectors];
    for (std::size_t part = 0; part < kVectors; ++part)
      running[part] = load(sums + row + part * kWidth);
    for (std::size_t member = 0; member < members.size(); ++member) {
      const Vec<double> first = broadcast(amounts[member].first);
      const Vec<double> second = broadcast(amounts[member].second);
      const LeafRows rows{members[member].first >> row, members[member].second >> row};
#pragma GCC unroll 8
      for (std::size_t part = 0; part < kVectors; ++part) {
        running[part] = add_in(rows.first >> (part * kWidth), running[part], first);
        running[part] = add_in(rows.second >> (part * kWidth), running[part], second);
      }
    }
    for (std::size_t part = 0; part < kVectors; ++part)
      store(sums + row + part * kWidth, running[part]);
  }
}

void count_votes(std::span<const std::int32_t> votes, std::uint64_t voters,
                 std::span<double> sums) {
  if (sums.size() == 2) {
    const std::uint64_t ayes = places_of(1, votes);
    sums[0] += std::popcount(voters & ~ayes);
    sums[1] += std::popcount(voters & ayes);
    return;
  }
  for (; voters != 0; voters &= voters - 1) sums[votes[std::countr_zero(voters)]] += 1;
}

BAGBLEND_SIMD_END
