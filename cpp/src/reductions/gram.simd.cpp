#include <algorithm>
#include <cmath>

#include "reductions/gram.hpp"
#include "runtime/simd.hpp"

BAGBLEND_SIMD_BEGIN
namespace {

// The tile of sums that stays in registers.
constexpr std::size_t kTileRows = kVectorBytes == 64 ? 8 : 4;
constexpr std::size_t kTileVectors = kVectorBytes == 64 ? 3 : 2;
constexpr std::size_t kTileColumns = kTileVectors * kLanes<double>;
static_assert(kGramPadding % kTileRows == 0 && kGramPadding % kTileColumns == 0);

// Reads in the order of the memory, whichever way the values lie.
template <class T>
void gather(MatrixView<T> values, double scale, std::span<const std::size_t> rows, double* packed,
            std::size_t stride) {
  if (values.column_stride == 1) {
    for (std::size_t line = 0; line < rows.size(); ++line) {
      const T* source = &values(rows[line], 0);
      double* target = packed + line * stride;
      for (std::size_t column = 0; column < values.columns; ++column) {
        target[column] = scale * source[column];
      }
    }
    return;
  }
  for (std::size_t first = 0; first < values.columns; first += 8) {
    const std::size_t end = std::min(first + 8, values.columns);
    for (std::size_t line = 0; line < rows.size(); ++line) {
      for (std::size_t column = first; column < end; ++column) {
        packed[line * stride + column] = scale * values(rows[line], column);
      }
    }
  }
}

void finish_row(const GramRows& input, std::size_t row, std::size_t columns, std::size_t terms,
                double* target) {
  // The last term first: it is the constant, and large offsets cancel exactly.
  for (std::size_t term = terms; term-- > 0;) {
    const double factor = input.basis[row * terms + term];
    const double* line = input.lines.data() + term * columns;
    for (std::size_t column = 0; column < columns; ++column) {
      target[column] -= factor * line[column];
    }
    target[columns + term] = factor;
  }
  if (input.weights[row] == 1.0) return;
  const double root = std::sqrt(input.weights[row]);
  for (std::size_t column = 0; column < columns + terms; ++column) target[column] *= root;
}

template <std::size_t Vectors>
void add_tile(const double* down, const double* across, std::size_t lines, double* sums,
              std::size_t stride, std::span<const std::byte> fetched) {
  constexpr std::size_t kStep = kLanes<double>;
  Vec<double> tile[kTileRows][Vectors];
#pragma GCC unroll 8
  for (std::size_t row = 0; row < kTileRows; ++row) {
#pragma GCC unroll 3
    for (std::size_t part = 0; part < Vectors; ++part) {
      tile[row][part] = load(sums + row * stride + part * kStep);
    }
  }
  const std::size_t fetch_step = fetched.size() / lines;
  for (std::size_t line = 0; line < lines; ++line) {
    __builtin_prefetch(fetched.data() + line * fetch_step, 0, 2);
    const std::size_t at = line * stride;
#pragma GCC unroll 8
    for (std::size_t row = 0; row < kTileRows; ++row) {
#pragma GCC unroll 3
      for (std::size_t part = 0; part < Vectors; ++part) {
        tile[row][part] += down[at + row] * load(across + at + part * kStep);
      }
    }
  }
#pragma GCC unroll 8
  for (std::size_t row = 0; row < kTileRows; ++row) {
#pragma GCC unroll 3
    for (std::size_t part = 0; part < Vectors; ++part) {
      store(sums + row * stride + part * kStep, tile[row][part]);
    }
  }
}

// A tile on the diagonal needs only its first few vectors.
template <std::size_t Vectors = kTileVectors>
void add_tile_of(std::size_t columns, auto... arguments) {
  if constexpr (Vectors > 1) {
    if (columns <= (Vectors - 1) * kLanes<double>) {
      return add_tile_of<Vectors - 1>(columns, arguments...);
    }
  }
  add_tile<Vectors>(arguments...);
}

// One run of memory among those that hold these rows: a row, or a stretch of a column.
template <class T>
std::span<const std::byte> run_of(MatrixView<T> values, std::span<const std::size_t> rows,
                                  std::size_t index) {
  if (values.column_stride == 1) {
    return std::as_bytes(std::span(&values(rows[index % rows.size()], 0), values.columns));
  }
  const std::size_t length = values.row_stride == 1 ? rows.back() - rows.front() : 1;
  return std::as_bytes(std::span(&values(rows.front(), index % values.columns), length));
}

template <class T>
void add_rows(const GramRows& input, MatrixView<T> values, std::span<const std::size_t> rows,
              std::span<const std::size_t> upcoming, double* packed, double* sums,
              std::size_t stride) {
  gather(values, input.scale, rows, packed, stride);
  const std::size_t terms = input.terms();
  for (std::size_t line = 0; line < rows.size(); ++line) {
    finish_row(input, rows[line], values.columns, terms, packed + line * stride);
  }
  const std::size_t width = values.columns + terms;
  std::size_t tiles = 0;
  for (std::size_t column = 0; column < width; column += kTileColumns) {
    for (std::size_t row = column; row < width; row += kTileRows, ++tiles) {
      // A fold's rows are scattered, so the hardware cannot guess them. Each tile fetches a run.
      add_tile_of(row + kTileRows - column, packed + row, packed + column, rows.size(),
                  sums + row * stride + column, stride,
                  run_of(values, upcoming.empty() ? rows : upcoming, tiles));
    }
  }
}

}  // namespace

void add_to_gram(const GramRows& input, std::span<const std::size_t> rows,
                 std::span<const std::size_t> upcoming, double* packed, double* sums,
                 std::size_t stride) {
  if (const auto* floats = input.values.as<float>()) {
    add_rows(input, *floats, rows, upcoming, packed, sums, stride);
  } else {
    add_rows(input, *input.values.as<double>(), rows, upcoming, packed, sums, stride);
  }
}

BAGBLEND_SIMD_END
