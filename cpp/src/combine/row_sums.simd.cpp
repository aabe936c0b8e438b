#include "combine/row_sums.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <variant>

#include "combine/widen.simd.hpp"
#include "runtime/simd.hpp"

BAGBLEND_SIMD_BEGIN
namespace {

enum class Term : std::uint8_t { value, vote, non_negative, match };

// Sums the rows of one matrix, noting on the way whether any value breaks the term's rule.
template <Term Kind, class T, class Sum>
class RowSummer {
 public:
  RowSummer(const MatrixView<T>& values, const MatrixView<Sum>& weights, Sum label)
      : values_(values), weights_(weights), label_(label) {}

  bool run(Sum* sums) {
    const bool shared = weights_.row_stride == 0;
    std::size_t row = 0;
    if (values_.column_stride == 1 && weights_.column_stride == 1 && values_.columns >= kPartials) {
      for (; row + kRowsAlong <= values_.rows; row += kRowsAlong) along<kRowsAlong>(row, sums);
      for (; row < values_.rows; ++row) along<1>(row, sums);
    } else if (values_.row_stride == 1 && weights_.row_stride <= 1) {
      while (row + kWidth <= values_.rows) {
        const std::size_t count = std::min(kRowsAcross, (values_.rows - row) / kWidth * kWidth);
        shared ? across<true>(row, count, sums + row) : across<false>(row, count, sums + row);
        row += count;
      }
    }
    for (; row < values_.rows; ++row) sums[row] = strided(row);
    return !has_fault_;
  }

 private:
  using Vector = Vec<Sum>;
  using Bits = decltype(Vector{} < Vector{});
  static constexpr std::size_t kWidth = kLanes<Sum>;
  static constexpr std::size_t kPartials = 64 / sizeof(Sum);
  static constexpr std::size_t kRowsAlong = kVectorBytes == 16 ? 2 : 4;
  static constexpr std::size_t kRowsAcross = 16384 / sizeof(Sum);
  static constexpr std::size_t kMembersAcross = 4;

  [[gnu::always_inline]] Sum term(std::size_t row, std::size_t member, bool& fault) const {
    const auto value = static_cast<Sum>(values_(row, member));
    if constexpr (Kind == Term::vote) fault |= value * value != 1;
    if constexpr (Kind == Term::non_negative) fault |= value < 0;
    return (Kind == Term::match ? static_cast<Sum>(value == label_) : value) *
           weights_(row, member);
  }

  [[gnu::always_inline]] Vector terms(const T* source, Vector weight, Bits& faults) const {
    const Vector value = load_as<Sum>(source);
    if constexpr (Kind == Term::match) return value == label_ ? weight : Vector{};
    if constexpr (Kind == Term::non_negative) faults |= value < 0;
    if constexpr (Kind == Term::vote) {
      faults |= reinterpret<Bits>(value) ^ reinterpret<Bits>(broadcast<Sum>(1));
    }
    return value * weight;
  }

  // The sign bit does not count: it is all that tells -1 from +1.
  [[gnu::always_inline]] void note(Bits faults) {
    has_fault_ |= mask_bits((faults & ~reinterpret<Bits>(broadcast<Sum>(-0.0))) != 0) != 0;
  }

  // Adds the members from `first`, which are too few to go round the partial sums, and totals.
  [[gnu::always_inline]] Sum finish(std::size_t row, std::size_t first, const Sum* partials) {
    bool fault = false;
    Sum total = 0;
    const std::size_t left_over = values_.columns - first;
    for (std::size_t slot = 0; slot < left_over; ++slot) {
      total += partials[slot] + term(row, first + slot, fault);
    }
    if (first > 0) {
      for (std::size_t slot = left_over; slot < kPartials; ++slot) total += partials[slot];
    }
    has_fault_ |= fault;
    return total;
  }

  [[gnu::always_inline]] Sum strided(std::size_t row) {
    std::array<Sum, kPartials> partials{};
    bool fault = false;
    std::size_t member = 0;
    for (; member + kPartials <= values_.columns; member += kPartials) {
#pragma GCC unroll 16
      for (std::size_t slot = 0; slot < kPartials; ++slot) {
        partials[slot] += term(row, member + slot, fault);
      }
    }
    has_fault_ |= fault;
    return finish(row, member, partials.data());
  }

  template <std::size_t Rows>
  void along(std::size_t first_row, Sum* sums) {
    constexpr std::size_t kVectors = kPartials / kWidth;
    Vector partials[Rows][kVectors] = {};
    Bits faults[Rows] = {};
    std::size_t member = 0;
    for (; member + kPartials <= values_.columns; member += kPartials) {
#pragma GCC unroll 4
      for (std::size_t row = 0; row < Rows; ++row) {
        const T* source = &values_.data[(first_row + row) * values_.row_stride + member];
        const Sum* weight = &weights_.data[(first_row + row) * weights_.row_stride + member];
        // Rows are too short for the hardware to learn each as a stream.
        __builtin_prefetch(source + Rows * values_.row_stride);
#pragma GCC unroll 4
        for (std::size_t part = 0; part < kVectors; ++part) {
          partials[row][part] +=
              terms(source + part * kWidth, load(weight + part * kWidth), faults[row]);
        }
      }
    }
#pragma GCC unroll 4
    for (std::size_t row = 0; row < Rows; ++row) {
      Sum slots[kPartials];
#pragma GCC unroll 4
      for (std::size_t part = 0; part < kVectors; ++part) {
        store(slots + part * kWidth, partials[row][part]);
      }
      note(faults[row]);
      sums[first_row + row] = finish(first_row + row, member, slots);
    }
  }

  // Adds the next `Members` members of one partial sum to `count` rows.
  template <bool Shared, std::size_t Members>
  void add_columns(std::size_t first_row, std::size_t count, std::size_t member, Sum* partial) {
    const T* source = &values_(first_row, member);
    const Sum* weight = &weights_(first_row, member);
    const std::size_t source_step = kPartials * values_.column_stride;
    const std::size_t weight_step = kPartials * weights_.column_stride;
    Vector shared[Members];
    Bits faults[Members] = {};
    for (std::size_t next = 0; next < Members; ++next) {
      shared[next] = broadcast(weight[next * weight_step]);
    }
    for (std::size_t row = 0; row < count; row += kWidth) {
      Vector sum = load(partial + row);
#pragma GCC unroll 4
      for (std::size_t next = 0; next < Members; ++next) {
        __builtin_prefetch(source + (next + Members) * source_step + row);
        sum += terms(source + next * source_step + row,
                     Shared ? shared[next] : load(weight + next * weight_step + row), faults[next]);
      }
      store(partial + row, sum);
    }
    for (const Bits found : faults) note(found);
  }

  template <bool Shared>
  void across(std::size_t first_row, std::size_t count, Sum* sums) {
    alignas(64) Sum partial[kRowsAcross];
    std::fill_n(sums, count, Sum{0});
    for (std::size_t slot = 0; slot < std::min(kPartials, values_.columns); ++slot) {
      // A partial sum of one member can go straight into the total.
      const bool alone = slot + kPartials >= values_.columns;
      if (alone) {
        add_columns<Shared, 1>(first_row, count, slot, sums);
        continue;
      }
      std::fill_n(partial, count, Sum{0});
      std::size_t member = slot;
      for (; member + (kMembersAcross - 1) * kPartials < values_.columns;
           member += kMembersAcross * kPartials) {
        add_columns<Shared, kMembersAcross>(first_row, count, member, partial);
      }
      for (; member < values_.columns; member += kPartials) {
        add_columns<Shared, 1>(first_row, count, member, partial);
      }
      for (std::size_t row = 0; row < count; row += kWidth) {
        store(sums + row, load(sums + row) + load(partial + row));
      }
    }
  }

  const MatrixView<T> values_;
  const MatrixView<Sum> weights_;
  const Sum label_;
  bool has_fault_ = false;
};

// A visitor for the variants of views. It is no lambda, which GCC would build for the baseline.
template <Term Kind, class Sum>
struct SumRows {
  const MatrixView<Sum>& weights;
  Sum* sums;
  Sum label = 0;

  template <class T>
  bool operator()(const MatrixView<T>& values) const {
    return RowSummer<Kind, T, Sum>(values, weights, label).run(sums);
  }
};

struct FindRange {
  std::int64_t& lowest;
  std::int64_t& highest;

  template <class T>
  void operator()(MatrixView<T> lines) const {
    if (lines.column_stride != 1) {
      lines = {lines.data, lines.columns, lines.rows, lines.column_stride, lines.row_stride};
    }
    if (lines.row_stride == lines.columns * lines.column_stride) {
      lines.columns *= std::exchange(lines.rows, 1);
    }
    T low = *lines.data;
    T high = low;
    for (std::size_t line = 0; line < lines.rows; ++line) {
      for (std::size_t index = 0; index < lines.columns; ++index) {
        low = minimum(low, lines(line, index));
        high = maximum(high, lines(line, index));
      }
    }
    lowest = std::int64_t{low};
    highest = std::int64_t{high};
  }
};

}  // namespace

void sum_values(const Features& values, const MatrixView<double>& weights, double* sums) {
  values.visit(SumRows<Term::value, double>{weights, sums});
}

bool sum_votes(const Votes& votes, const MatrixView<double>& weights, double* sums) {
  return std::visit(SumRows<Term::vote, double>{weights, sums}, votes);
}

bool screen_votes(const MatrixView<std::int8_t>& votes, const MatrixView<float>& weights,
                  float* sums) {
  return SumRows<Term::vote, float>{weights, sums}(votes);
}

bool sum_non_negative(const MatrixView<double>& values, const MatrixView<double>& weights,
                      double* sums) {
  return SumRows<Term::non_negative, double>{weights, sums}(values);
}

void sum_matches(const Labels& labels, std::int32_t label, const MatrixView<double>& weights,
                 double* sums) {
  std::visit(SumRows<Term::match, double>{weights, sums, static_cast<double>(label)}, labels);
}

void find_label_range(const Labels& labels, std::int64_t& lowest, std::int64_t& highest) {
  std::visit(FindRange{lowest, highest}, labels);
}

BAGBLEND_SIMD_END
