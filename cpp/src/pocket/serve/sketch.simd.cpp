// A few members' votes on many rows: the rows lie side by side, one a lane.
#include "pocket/serve/sketch.simd.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "runtime/transpose.simd.hpp"

BAGBLEND_SIMD_BEGIN

namespace {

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
  Tile(const Sketch& sketch, const Features& block)
      : sketch_(sketch), block_(block), columns_(block.columns()), panel_(columns_ * kTileRows) {}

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
    std::ranges::fill(ayes_, 0);
    ask<kMembersAtOnce>(0);
    const auto members = static_cast<std::int32_t>(sketch_.members.size());
    for (std::size_t lane = 0; lane < size_; ++lane) {
      counts[2 * lane] = members - ayes_[lane];
      counts[2 * lane + 1] = ayes_[lane];
    }
  }

 private:
  // Turns the panel's values into coordinates, and finds each row's band.
  void place() {
    Floats squares[kParts] = {};
    float* __restrict values = panel_.data();
    for (std::size_t column = 0; column < columns_; ++column) {
      const Floats slope = broadcast(sketch_.slopes[column]);
      const Floats offset = broadcast(sketch_.offsets[column]);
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
    for (float& band : bands_) band = sketch_band(sketch_, columns_, band);
  }

  // Adds the votes of the members from `member` on.
  template <std::size_t Members>
  void ask(std::size_t member) {
    for (; member + Members <= sketch_.members.size(); member += Members) {
      std::uint64_t doubts[Members];
      screen(member, doubts);
      for (std::size_t index = 0; index < Members; ++index) {
        if (doubts[index] != 0) [[unlikely]]
          settle(member + index, doubts[index]);
      }
    }
    if constexpr (Members > 1) ask<Members / 2>(member);
  }

  template <std::size_t Members>
  [[gnu::noinline]] void screen(std::size_t first_member, std::uint64_t (&doubts)[Members]) {
    Floats scores[Members * kParts];
#pragma GCC unroll 16
    for (std::size_t cell = 0; cell < Members * kParts; ++cell) {
      scores[cell] = broadcast(sketch_.intercepts[first_member + cell / kParts]);
    }
    std::size_t column = 0;
    do {
#pragma GCC unroll 16
      for (std::size_t cell = 0; cell < Members * kParts; ++cell) {
        scores[cell] =
            multiply_add(broadcast(sketch_.plane(first_member + cell / kParts)[column]),
                         load(&panel_[column * kTileRows + cell % kParts * kFloats]), scores[cell]);
      }
    } while (++column < columns_);
    std::ranges::fill(doubts, ~std::uint64_t{0} >> (64 - size_));
#pragma GCC unroll 16
    for (std::size_t cell = 0; cell < Members * kParts; ++cell) {
      const std::size_t lane = cell % kParts * kFloats;
      const Floats band = load(bands_ + lane);
      store(ayes_ + lane, load(ayes_ + lane) - (scores[cell] > band));
      doubts[cell / kParts] &= ~(mask_bits(maximum(scores[cell], -scores[cell]) > band) << lane);
    }
  }

  void settle(std::size_t member, std::uint64_t doubts) {
    std::uint32_t rows[kTileRows];
    std::uint32_t votes[kTileRows];
    std::size_t count = 0;
    for (; doubts != 0; doubts &= doubts - 1) {
      rows[count++] = static_cast<std::uint32_t>(first_ + std::countr_zero(doubts));
    }
    sketch_.members[member]->route(block_, {rows, count}, votes);
    for (std::size_t index = 0; index < count; ++index) {
      ayes_[rows[index] - first_] += static_cast<std::int32_t>(votes[index]);
    }
  }

  const Sketch& sketch_;
  const Features& block_;
  std::size_t columns_;
  Buffer<float> panel_;
  std::size_t first_ = 0;
  std::size_t size_ = 0;
  alignas(64) float bands_[kTileRows] = {};
  alignas(64) std::int32_t ayes_[kTileRows] = {};
};

template <class T>
void count_row_by_row(const Sketch& sketch, const MatrixView<T>& view, double* counts) {
  std::fill_n(counts, 2 * view.rows, 0.0);
  for (std::uint32_t row = 0; row < view.rows; ++row) {
    for (std::size_t member = 0; member < sketch.members.size(); ++member) {
      const std::optional<bool> sure = sketch_vote(sketch, member, &view(row, 0), view.columns);
      std::uint32_t vote = sure.value_or(false) ? 1 : 0;
      if (!sure) sketch.members[member]->route(view, {&row, 1}, &vote);
      ++counts[2 * std::size_t{row} + vote];
    }
  }
}

}  // namespace

void count_votes(const Sketch& sketch, const Features& block, double* counts) {
  const bool has_adjacent_values =
      block.visit([](const auto& view) { return view.column_stride == 1; });
  // Laying long rows side by side costs more than a few members' products.
  if (has_adjacent_values && sketch.members.size() <= 3 &&
      block.columns() >= 128 * sketch.members.size()) {
    block.visit([&](const auto& view) { count_row_by_row(sketch, view, counts); });
    return;
  }
  Tile tile(sketch, block);
  for (std::size_t first = 0; first < block.rows(); first += kTileRows) {
    tile.count(first, counts + 2 * first);
  }
}

BAGBLEND_SIMD_END
