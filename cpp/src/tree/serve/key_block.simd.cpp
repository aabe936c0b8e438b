#include "tree/serve/key_block.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "runtime/simd.hpp"

BAGBLEND_SIMD_BEGIN
namespace {

template <class Key, class T>
void fill_keys_from(const MatrixView<T>& features, std::span<const std::uint32_t> columns,
                    const KeyBlock<Key>& block) {
  using Real = RealOf<Key>;
  constexpr std::size_t kRows = kLineRows<Key>;
  const std::size_t row_stride = features.row_stride;
  for (std::size_t first = 0; first < features.rows; first += kRows) {
    const std::size_t count = std::min(kRows, features.rows - first);
    Key* group = block.row(first);
    // Values go in as they are, and become keys once the stores have landed.
    for (std::size_t column = 0; column < columns.size(); ++column) {
      const T* source = &features(first, columns[column]);
      Key* line = group + column * kRows;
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
    for (Key* place = group; place < group + columns.size() * kRows; place += kLanes<Key>) {
      const auto value = reinterpret<Vec<Real>>(load(place)) + 0;
      const auto bits = reinterpret<Vec<Key>>(value);
      const Vec<Key> keys = value < 0 ? ~bits : bits | kSignBit<Key>;
      // NOLINTBEGIN(misc-redundant-expression): only NaN differs from itself.
      store(place, value == value ? keys : broadcast(kMissingKey<Key>));
      if (block.second_copy != 0)
        store(place + block.second_copy, value == value ? keys : Vec<Key>{});
      // NOLINTEND(misc-redundant-expression)
    }
  }
}

}  // namespace

template <class Key>
void fill_keys(const Features& features, std::span<const std::uint32_t> columns,
               const KeyBlock<Key>& block) {
  if (const auto* floats = features.as<float>()) {
    fill_keys_from(*floats, columns, block);
  } else if constexpr (sizeof(Key) == sizeof(double)) {
    fill_keys_from(*features.as<double>(), columns, block);
  }
}

template void fill_keys(const Features&, std::span<const std::uint32_t>,
                        const KeyBlock<std::uint32_t>&);
template void fill_keys(const Features&, std::span<const std::uint32_t>,
                        const KeyBlock<std::uint64_t>&);

BAGBLEND_SIMD_END
