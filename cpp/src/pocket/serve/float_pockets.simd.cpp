// A few members' votes on many rows: the rows lie side by side, one per lane.
#include "pocket/serve/float_pockets.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "runtime/simd.hpp"
#include "runtime/transpose.simd.hpp"

BAGBLEND_SIMD_BEGIN

namespace {

using Floats = Vec<float>;
inline constexpr std::size_t kFloats = kLanes<float>;

template <class Half, std::size_t... Lane>
[[gnu::always_inline]] inline Floats join(Half low, Half high,
                                          std::index_sequence<Lane...> /*all*/) {
  return __builtin_shufflevector(low, high, Lane...);
}

template <class T>
[[gnu::always_inline]] inline Floats load_floats(const T* source) {
  if constexpr (std::is_same_v<T, float>) {
    return load(source);
  } else {
    using Half = Vec<float, kFloats / 2>;
    return join(__builtin_convertvector(load(source), Half),
                __builtin_convertvector(load(source + kFloats / 2), Half),
                std::make_index_sequence<kFloats>{});
  }
}

constexpr std::size_t kParts = kVectorBytes == 64 ? 4 : 2;
constexpr std::size_t kTileRows = kParts * kFloats;
constexpr std::size_t kMembersAtOnce = 4;

// Copies a vector's worth of rows into the lanes of a panel, column after column.
template <class T>
void copy_rows(const MatrixView<T>& view, std::size_t first, float* __restrict panel) {
  const bool is_whole = first + kFloats <= view.rows;
  if (is_whole && view.row_stride == 1) {
    for (std::size_t column = 0; column < view.columns; ++column) {
      store(panel + column * kTileRows, load_floats(&view(first, column)));
    }
  } else if (is_whole && view.column_stride == 1 && view.columns >= kFloats) {
    for (std::size_t next = 0; next < view.columns; next += kFloats) {
      // The last square overlaps the one before it.
      const std::size_t column = minimum(next, view.columns - kFloats);
      Floats square[kFloats];
#pragma GCC unroll 16
      for (std::size_t at = 0; at < kFloats; ++at)
        square[at] = load_floats(&view(first + at, column));
      transpose(square);
#pragma GCC unroll 16
      for (std::size_t at = 0; at < kFloats; ++at)
        store(panel + (column + at) * kTileRows, square[at]);
    }
  } else {
    // Spare lanes repeat the last row.
    for (std::size_t lane = 0; lane < kFloats; ++lane) {
      const std::size_t row = minimum(first + lane, view.rows - 1);
      for (std::size_t column = 0; column < view.columns; ++column) {
        panel[column * kTileRows + lane] = static_cast<float>(view(row, column));
      }
    }
  }
}

class Tile {
 public:
  Tile(const FloatPockets& pockets, const Features& block)
      : pockets_(pockets), block_(block), columns_(block.columns()), panel_(columns_ * kTileRows) {}

  // Takes the rows from `first` on, and writes their counts.
  void count(std::size_t first, double* counts) {
    first_ = first;
    size_ = minimum(kTileRows, block_.rows() - first);
    block_.visit([&](const auto& view) {
      for (std::size_t lane = 0; lane < kTileRows; lane += kFloats) {
        copy_rows(view, first + lane, &panel_[lane]);
      }
    });
    place();
    std::ranges::fill(positives_, 0);
    vote<kMembersAtOnce>(0);
    const auto members = static_cast<std::int32_t>(pockets_.members.size());
    for (std::size_t lane = 0; lane < size_; ++lane) {
      counts[2 * lane] = members - positives_[lane];
      counts[2 * lane + 1] = positives_[lane];
    }
  }

 private:
  // Turns the panel's values into coordinates, and finds each row's band.
  void place() {
    Floats squares[kParts] = {};
    float* __restrict values = panel_.data();
    for (std::size_t column = 0; column < columns_; ++column) {
      const Floats slope = broadcast(pockets_.slopes[column]);
      const Floats offset = broadcast(pockets_.offsets[column]);
#pragma GCC unroll 4
      for (Floats& square : squares) {
        const Floats point = multiply_add(load(values), slope, -offset);
        square = multiply_add(point, point, square);
        store(values, point);
        values += kFloats;
      }
    }
    for (std::size_t part = 0; part < kParts; ++part) store(bands_ + part * kFloats, squares[part]);
#pragma GCC unroll 1
    for (float& band : bands_) {
      band =
          0x1p-23F * (static_cast<float>(columns_ + 6) * std::sqrt(band + pockets_.least_square) +
                      4 * pockets_.offsets_length);
    }
  }

  // Adds the votes of the members from `member` on.
  template <std::size_t Members>
  void vote(std::size_t member) {
    for (; member + Members <= pockets_.members.size(); member += Members) {
      std::uint64_t doubts[Members];
      screen(member, doubts);
      for (std::size_t index = 0; index < Members; ++index) {
        if (doubts[index] != 0) [[unlikely]]
          resolve_doubts(member + index, doubts[index]);
      }
    }
    if constexpr (Members > 1) vote<Members / 2>(member);
  }

  template <std::size_t Members>
  [[gnu::noinline]] void screen(std::size_t first_member, std::uint64_t (&doubts)[Members]) {
    Floats scores[Members * kParts];
#pragma GCC unroll 16
    for (std::size_t cell = 0; cell < Members * kParts; ++cell) {
      scores[cell] = broadcast(pockets_.intercepts[first_member + cell / kParts]);
    }
    std::size_t column = 0;
    do {
#pragma GCC unroll 16
      for (std::size_t cell = 0; cell < Members * kParts; ++cell) {
        scores[cell] =
            multiply_add(broadcast(pockets_.plane(first_member + cell / kParts)[column]),
                         load(&panel_[column * kTileRows + cell % kParts * kFloats]), scores[cell]);
      }
    } while (++column < columns_);
    std::ranges::fill(doubts, ~std::uint64_t{0} >> (64 - size_));
#pragma GCC unroll 16
    for (std::size_t cell = 0; cell < Members * kParts; ++cell) {
      const std::size_t lane = cell % kParts * kFloats;
      const Floats band = load(bands_ + lane);
      store(positives_ + lane, load(positives_ + lane) - (scores[cell] > band));
      doubts[cell / kParts] &= ~(mask_bits(maximum(scores[cell], -scores[cell]) > band) << lane);
    }
  }

  void resolve_doubts(std::size_t member, std::uint64_t doubts) {
    std::uint32_t rows[kTileRows];
    std::uint32_t votes[kTileRows];
    std::size_t count = 0;
    for (; doubts != 0; doubts &= doubts - 1) {
      rows[count++] = static_cast<std::uint32_t>(first_ + std::countr_zero(doubts));
    }
    pockets_.members[member]->route(block_, {rows, count}, votes);
    for (std::size_t index = 0; index < count; ++index) {
      positives_[rows[index] - first_] += static_cast<std::int32_t>(votes[index]);
    }
  }

  const FloatPockets& pockets_;
  const Features& block_;
  std::size_t columns_;
  Buffer<float> panel_;
  std::size_t first_ = 0;
  std::size_t size_ = 0;
  alignas(64) float bands_[kTileRows] = {};
  alignas(64) std::int32_t positives_[kTileRows] = {};
};

}  // namespace

void count_votes(const FloatPockets& pockets, const Features& block, double* counts) {
  Tile tile(pockets, block);
  for (std::size_t first = 0; first < block.rows(); first += kTileRows) {
    tile.count(first, counts + 2 * first);
  }
}

BAGBLEND_SIMD_END
