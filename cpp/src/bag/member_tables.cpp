// Members find their leaves for a tile of the table one after another, and the tile is then written
// row by row: written member by member, every cell would fall on another cache line.
#include "bag/member_tables.hpp"

#include <algorithm>
#include <cstring>
#include <type_traits>

namespace bagblend::detail {
namespace {

// A tile is full at this many members, or once it holds this many places or cells.
constexpr std::size_t kTileMembers = 64;
constexpr std::size_t kTileSize = std::size_t{1} << 16U;

// Writes a leaf's number or its vote, or adds its outputs to cells that are zero.
template <class Cell>
void write_output(const Leaves& leaves, std::uint32_t leaf, Cell* cells) {
  if constexpr (std::is_unsigned_v<Cell>) {
    *cells = leaf;
  } else if constexpr (std::is_integral_v<Cell>) {
    *cells = static_cast<Cell>(leaves.vote(leaf));
  } else {
    leaves.emit(leaf, Signal::value,
                [&](std::size_t output, double amount) { cells[output] = amount; });
  }
}

// Fills a block of the table's rows from left to right. `Width` is the cells per output, or 0 for
// any number; the common ones are copied with no loop.
template <class Cell, std::size_t Width>
class TileWriter {
 public:
  TileWriter(Matrix<Cell>& table, std::size_t first_row, std::size_t rows, std::size_t width)
      : corner_(table.row(first_row)),
        row_cells_(table.columns()),
        rows_(rows),
        width_(width),
        // A power of two would crowd a row's places into one cache set.
        stride_(rows | 16U),
        places_(std::min(kTileMembers, divide_up(kTileSize, rows)) * stride_) {}

  // Outputs are worked out for each leaf or for each row, whichever are fewer.
  void add(const Leaves& leaves, const std::uint32_t* found) {
    const std::size_t rows = rows_;
    const auto first = static_cast<std::uint32_t>(outputs_.size() / width_);
    outputs_.resize((first + std::min(rows, leaves.size())) * width_, 0);
    Cell* const outputs = &outputs_[first * width_];
    std::uint32_t* const places = &places_[members_ * stride_];
    if (leaves.size() < rows) {
      for (std::uint32_t leaf = 0; leaf < leaves.size(); ++leaf) {
        write_output(leaves, leaf, outputs + leaf * width_);
      }
      for (std::size_t row = 0; row < rows; ++row) places[row] = first + found[row];
    } else {
      for (std::uint32_t row = 0; row < rows; ++row) {
        write_output(leaves, found[row], outputs + row * width_);
        places[row] = first + row;
      }
    }
    if (++members_ * stride_ == places_.size() || outputs_.size() >= kTileSize) flush();
  }

  void flush() {
    const std::size_t width = Width != 0 ? Width : width_;
    const Cell* __restrict const outputs = outputs_.data();
    for (std::size_t row = 0; row < rows_; ++row) {
      Cell* __restrict cells = corner_ + row * row_cells_;
      const std::uint32_t* place = &places_[row];
#pragma GCC unroll 4
      for (std::size_t left = members_; left > 0; --left, place += stride_, cells += width) {
        std::memcpy(cells, outputs + *place * width, width * sizeof(Cell));
      }
    }
    corner_ += std::exchange(members_, 0) * width;
    outputs_.clear();
  }

 private:
  Cell* corner_;
  std::size_t row_cells_;
  std::size_t rows_;
  std::size_t width_;
  std::size_t stride_;
  std::size_t members_ = 0;
  // (members, stride): where among the outputs each row's is.
  Buffer<std::uint32_t> places_;
  Buffer<Cell> outputs_;
};

template <class Cell, std::size_t Width>
Matrix<Cell> tabulate(const BagState& state, const Features& features, const Execution& execution) {
  Job job(execution);
  const bool has_missing = state.feature_check(features).check_all(job);
  const std::size_t rows = features.rows();
  const std::size_t width = Width != 0 ? Width : state.shape.classes;
  Matrix<Cell> table(rows, state.ensemble->size() * width);

  const auto router = state.ensemble->router(rows, job);
  const std::size_t block =
      std::min({router->block_rows(), divide_up(kTileSize, width), divide_up(rows, job.threads())});
  const double nanoseconds = 2.0 * static_cast<double>(rows * table.columns());
  job.for_each_block(rows, block, nanoseconds, [&](std::size_t first_row, std::size_t count, auto) {
    TileWriter<Cell, Width> writer(table, first_row, count, width);
    router->route(features.slice(first_row, count), has_missing, {}, job,
                  [&](std::size_t member, const std::uint32_t* leaves) {
                    writer.add(state.ensemble->leaves(member), leaves);
                  });
    writer.flush();
  });
  return table;
}

}  // namespace

Matrix<std::int32_t> tabulate_votes(const BagState& state, const Features& features,
                                    const Execution& execution) {
  return tabulate<std::int32_t, 1>(state, features, execution);
}

Matrix<std::uint32_t> tabulate_leaves(const BagState& state, const Features& features,
                                      const Execution& execution) {
  return tabulate<std::uint32_t, 1>(state, features, execution);
}

Matrix<double> tabulate_outputs(const BagState& state, const Features& features,
                                const Execution& execution) {
  if (state.shape.outputs() == 1) return tabulate<double, 1>(state, features, execution);
  if (state.shape.outputs() == 2) return tabulate<double, 2>(state, features, execution);
  return tabulate<double, 0>(state, features, execution);
}

}  // namespace bagblend::detail
