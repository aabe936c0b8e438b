// The two ends of forest prediction: rows into tiles, and tickets into sums.
#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "runtime/simd.hpp"
#include "tree/serve/forest_walk.hpp"

BAGBLEND_SIMD_BEGIN
namespace {

template <class Key, class T>
void fill_tiles_from(const MatrixView<T>& block, std::span<const std::uint32_t> columns,
                     const Tiles<Key>& tiles) {
  using Real = RealOf<Key>;
  constexpr std::size_t kRows = kTileRows<Key>;
  const std::size_t row_stride = block.row_stride;
  for (std::size_t first = 0; first < block.rows; first += kRows) {
    const std::size_t count = std::min(kRows, block.rows - first);
    Key* tile = tiles.row(first);
    // Values go in as they are, and become keys once the stores have landed.
    for (std::size_t slot = 0; slot < columns.size(); ++slot) {
      const T* source = &block(first, columns[slot]);
      Key* line = tile + slot * kRows;
      if (count < kRows) {
        std::fill_n(line, kRows, 0);
        for (std::size_t row = 0; row < count; ++row)
          store(line + row, static_cast<Real>(source[row * row_stride]));
      } else if (row_stride == 1) {
        for (std::size_t row = 0; row < kRows; ++row)
          store(line + row, static_cast<Real>(source[row]));
      } else {
#pragma GCC unroll 16
        for (std::size_t row = 0; row < kRows; ++row)
          store(line + row, static_cast<Real>(source[row * row_stride]));
      }
    }
    for (Key* place = tile; place < tile + columns.size() * kRows; place += kLanes<Key>) {
      const auto value = reinterpret<Vec<Real>>(load(place)) + 0;
      const auto bits = reinterpret<Vec<Key>>(value);
      const Vec<Key> keys = value < 0 ? ~bits : bits | kSignBit<Key>;
      // NOLINTBEGIN(misc-redundant-expression): only NaN differs from itself.
      store(place, value == value ? keys : broadcast(kMissingKey<Key>));
      if (tiles.second_copy != 0)
        store(place + tiles.second_copy, value == value ? keys : Vec<Key>{});
      // NOLINTEND(misc-redundant-expression)
    }
  }
}

// Adds `Width` outputs at a time, then what is left over in narrower vectors.
template <std::size_t Width>
void add_outputs(std::span<const std::uint32_t> tickets, const double* table, std::size_t outputs,
                 std::size_t first, double* sums) {
  const std::size_t end = first + (outputs - first) / Width * Width;
  if (end - first == Width) {
    double* target = sums + first;
#pragma GCC unroll 4
    for (const std::uint32_t ticket : tickets) {
      const double* source = table + ticket * outputs + first;
      if constexpr (Width == 1) {
        *target += *source;
      } else {
        store(target, load<double, Width>(target) + load<double, Width>(source));
      }
      target += outputs;
    }
  } else if (end > first) {
    for (std::size_t row = 0; row < tickets.size(); ++row) {
      for (std::size_t output = first; output < end; output += kLanes<double>) {
        double* target = sums + row * outputs + output;
        store(target, load(target) + load(table + tickets[row] * outputs + output));
      }
    }
  }
  if constexpr (Width > 1) add_outputs<Width / 2>(tickets, table, outputs, end, sums);
}

}  // namespace

template <class Key>
void fill_tiles(const Features& block, std::span<const std::uint32_t> columns,
                const Tiles<Key>& tiles) {
  if (const auto* floats = block.as<float>()) {
    fill_tiles_from(*floats, columns, tiles);
  } else if constexpr (sizeof(Key) == sizeof(double)) {
    fill_tiles_from(*block.as<double>(), columns, tiles);
  }
}

void add_table_rows(std::span<const std::uint32_t> tickets, const double* table,
                    std::size_t outputs, double* sums) {
  add_outputs<kLanes<double>>(tickets, table, outputs, 0, sums);
}

template void fill_tiles(const Features&, std::span<const std::uint32_t>,
                         const Tiles<std::uint32_t>&);
template void fill_tiles(const Features&, std::span<const std::uint32_t>,
                         const Tiles<std::uint64_t>&);

BAGBLEND_SIMD_END
