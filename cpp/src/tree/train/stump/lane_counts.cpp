#include "tree/train/stump/lane_counts.hpp"

#include <algorithm>
#include <cstring>
#include <span>

namespace bagblend::detail {
namespace {

constexpr std::size_t kSquare = 16;
using Bytes = std::uint8_t __attribute__((vector_size(kSquare)));

// Four perfect shuffles transpose a square of 16 by 16.
void transpose_square(const std::uint8_t* source, std::size_t source_stride, std::uint8_t* target) {
  std::array<Bytes, kSquare> lines;
  for (std::size_t line = 0; line < kSquare; ++line) {
    std::memcpy(&lines[line], source + line * source_stride, kSquare);
  }
#pragma GCC unroll 4
  for (int round = 0; round < 4; ++round) {
    std::array<Bytes, kSquare> next;
    for (std::size_t line = 0; line < kSquare / 2; ++line) {
      const Bytes upper = lines[line];
      const Bytes lower = lines[line + kSquare / 2];
      next[2 * line] = __builtin_shufflevector(upper, lower, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5,
                                               21, 6, 22, 7, 23);
      next[2 * line + 1] = __builtin_shufflevector(upper, lower, 8, 24, 9, 25, 10, 26, 11, 27, 12,
                                                   28, 13, 29, 14, 30, 15, 31);
    }
    lines = next;
  }
  for (std::size_t line = 0; line < kSquare; ++line) {
    std::memcpy(target + line * kMemberLanes, &lines[line], kSquare);
  }
}

}  // namespace

// An odd number of cache lines between staged samples keeps them out of one another's cache sets.
LaneCounts::LaneCounts(std::size_t rows)
    : rows_(round_up(rows, kSquare)),
      staging_stride_(round_up(rows, 128) + 64),
      staging_(kSquare * staging_stride_) {
  planes_.emplace_back(rows_ * kMemberLanes);
}

void LaneCounts::draw(const Sampler& sampler, std::size_t first, std::size_t samples, Job& job) {
  planes_.resize(1);
  totals_.fill(0);
  errors_.fill({});
  for (std::size_t start = 0; start < kMemberLanes; start += kSquare) {
    for (std::size_t byte = start; byte < start + kSquare; ++byte) {
      std::uint8_t* const counts = &staging_[(byte - start) * staging_stride_];
      std::fill_n(counts, rows_, 0);
      if (lane_of(byte) >= samples) continue;
      sampler.draw(first + lane_of(byte), [&, counts](std::span<const std::uint32_t> rows) {
        std::uint8_t* const digits = counts;
#pragma GCC unroll 4
        for (const std::uint32_t row : rows) {
          if (++digits[row] == 0) [[unlikely]] {
            carry(row * kMemberLanes + byte);
          }
        }
        totals_[byte] += static_cast<std::uint32_t>(rows.size());
        job.checkpoint();
      });
    }
    for (std::size_t row = 0; row < rows_; row += kSquare) {
      transpose_square(&staging_[row], staging_stride_, &planes_[0][row * kMemberLanes + start]);
    }
  }
}

void LaneCounts::add_distinct(std::span<const std::uint32_t> rows,
                              PerLane<std::uint32_t>& distinct) const {
  constexpr std::size_t kMostPerByte = 255;
  for (std::size_t first = 0; first < rows.size(); first += kMostPerByte) {
    std::array<Bytes, kMemberLanes / kSquare> drawn{};
    for (const std::uint32_t row :
         rows.subspan(first, std::min(kMostPerByte, rows.size() - first))) {
      std::array<Bytes, kMemberLanes / kSquare> any{};
      for (const CountPlane& plane : planes_) {
        for (std::size_t part = 0; part < any.size(); ++part) {
          Bytes digits;
          std::memcpy(&digits, &plane[(row & kMaxCount) * kMemberLanes + part * kSquare], kSquare);
          any[part] |= digits;
        }
      }
      // True is -1.
      for (std::size_t part = 0; part < any.size(); ++part) {
        drawn[part] -= reinterpret_cast<Bytes>(any[part] != 0);
      }
    }
    for (std::size_t byte = 0; byte < kMemberLanes; ++byte) {
      distinct[lane_of(byte)] += drawn[byte / kSquare][byte % kSquare];
    }
  }
}

[[gnu::noinline]] void LaneCounts::carry(std::size_t place) {
  for (std::size_t plane = 1;; ++plane) {
    if (plane == planes_.size()) planes_.emplace_back(rows_ * kMemberLanes, 0);
    if (++planes_[plane][place] != 0) return;
  }
}

}  // namespace bagblend::detail
