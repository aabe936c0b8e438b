// The three ways through a matrix that row_sums.hpp describes.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "bagblend/matrix.hpp"
#include "runtime/simd.hpp"
#include "runtime/widen.simd.hpp"

BAGBLEND_SIMD_BEGIN

enum class Term : std::uint8_t { value, vote, non_negative, match };

template <class Sum>
inline constexpr std::array<Sum, 32> kZerosThenOnes{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
                                                    1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};

// Sums the rows of one matrix, noting on the way whether any value breaks the term's rule.
template <Term Kind, class T, class Sum>
class RowSummer {
 public:
  RowSummer(const MatrixView<T>& values, const MatrixView<Sum>& weights, Sum label)
      : values_(values),
        weights_(weights),
        label_(label),
        in_rounds_(values.columns / kPartials * kPartials) {}

  bool run(Sum* sums) {
    const std::size_t rows = values_.rows;
    if (values_.column_stride == 1 && weights_.column_stride == 1 && in_rounds_ > 0) {
      std::size_t row = 0;
      for (; row + kRowsAlong <= rows; row += kRowsAlong) along<kRowsAlong>(row, sums);
      for (; row < rows; ++row) along<1>(row, sums);
    } else if (values_.row_stride == 1 && weights_.row_stride <= 1 && rows >= kWidth) {
      weights_.row_stride == 0 ? across<true>(sums) : across<false>(sums);
    } else {
      bool fault = false;
      for (std::size_t row = 0; row < rows; ++row) sums[row] = total<Sum>(row, fault);
      has_fault_ = fault;
    }
    return !has_fault_;
  }

 private:
  using Vector = Vec<Sum>;
  using Bits = decltype(Vector{} < Vector{});
  static constexpr std::size_t kWidth = kLanes<Sum>;
  static constexpr std::size_t kPartials = 64 / sizeof(Sum);
  static constexpr std::size_t kRowsAlong = kVectorBytes == 16 ? 2 : 4;
  static constexpr std::size_t kVectorsAcross = 4;
  static constexpr std::size_t kRowsAcross = kVectorsAcross * kWidth;
  static constexpr std::size_t kMembersAcross = sizeof(T) < 4 ? 8 : 4;
  static constexpr std::size_t kPrefetchValues = 4096 / sizeof(T);

  template <bool Shared>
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

  // Sums in float only screen, so they may be fused.
  [[gnu::always_inline]] Vector add_terms(Vector sum, const T* source, Vector weight,
                                          Bits& faults) const {
    if constexpr (std::is_same_v<Sum, float>) {
      return multiply_add(terms(source, broadcast<Sum>(1), faults), weight, sum);
    } else {
      return sum + terms(source, weight, faults);
    }
  }

  template <bool Shared>
  [[gnu::always_inline]] Vector term(std::size_t row, std::size_t member, Bits& faults) const {
    const Sum* weight = &weights_.data[member * weights_.column_stride];
    const T* source = &values_.data[row + member * values_.column_stride];
    __builtin_prefetch(source + kPrefetchValues);
    return terms(source, Shared ? broadcast(*weight) : load(weight + row), faults);
  }

  // The sign bit does not count: it is all that tells -1 from +1.
  [[gnu::always_inline]] void note(Bits faults) {
    has_fault_ |= mask_bits((faults & ~reinterpret<Bits>(broadcast<Sum>(-0.0))) != 0) != 0;
  }

  // The sum of one row, or of a vector of adjacent rows.
  template <class Total, bool Shared = false, class Faults>
  [[gnu::always_inline]] Total total(std::size_t row, Faults& faults) const {
    Total sum{};
    if (in_rounds_ == 0) {
#pragma GCC unroll 16
      for (std::size_t member = 0; member < kPartials; ++member) {
        if (member == values_.columns) break;
        sum += term<Shared>(row, member, faults);
      }
      return sum;
    }
    Total partials[kPartials] = {};
    for (std::size_t member = 0; member < in_rounds_; member += kPartials) {
#pragma GCC unroll 16
      for (std::size_t slot = 0; slot < kPartials; ++slot)
        partials[slot] += term<Shared>(row, member + slot, faults);
    }
#pragma GCC unroll 16
    for (std::size_t slot = 0; slot < kPartials; ++slot) {
      if (last_member(slot) >= in_rounds_)
        partials[slot] += term<Shared>(row, last_member(slot), faults);
      sum += partials[slot];
    }
    return sum;
  }

  // The member that a partial sum takes last, unless the whole rounds have already counted it.
  [[nodiscard]] std::size_t last_member(std::size_t slot) const {
    return values_.columns - kPartials + slot;
  }

  template <std::size_t Rows>
  void along(std::size_t first_row, Sum* sums) {
    constexpr std::size_t kVectors = kPartials / kWidth;
    const T* values[Rows];
    const Sum* weights[Rows];
    for (std::size_t row = 0; row < Rows; ++row) {
      values[row] = &values_(first_row + row, 0);
      weights[row] = &weights_(first_row + row, 0);
    }
    // Rows are too short for the hardware to learn each as a stream, so the next ones are fetched
    // as one stream, in the order of their addresses.
    const T* ahead = values[0] + std::max(Rows * values_.row_stride, kPrefetchValues);
    Vector partials[Rows][kVectors] = {};
    Bits faults[Rows] = {};
    for (std::size_t member = 0; member < in_rounds_; member += kPartials) {
#pragma GCC unroll 4
      for (std::size_t row = 0; row < Rows; ++row) {
        if (row * kPartials * sizeof(T) % 64 == 0) {
          __builtin_prefetch(ahead + member * Rows + row * kPartials);
        }
#pragma GCC unroll 4
        for (std::size_t part = 0; part < kVectors; ++part) {
          const std::size_t at = member + part * kWidth;
          partials[row][part] = add_terms(partials[row][part], values[row] + at,
                                          load(weights[row] + at), faults[row]);
        }
      }
    }
    // The last vectors overlap members that are already counted, and give those no weight.
    const Sum* keep = &kZerosThenOnes<Sum>[16 - kPartials + values_.columns - in_rounds_];
#pragma GCC unroll 4
    for (std::size_t row = 0; row < Rows; ++row) {
      Sum slots[kPartials];
#pragma GCC unroll 4
      for (std::size_t part = 0; part < kVectors; ++part) {
        const std::size_t at = last_member(part * kWidth);
        const Vector weight = load(weights[row] + at) * load(keep + part * kWidth);
        store(slots + part * kWidth,
              partials[row][part] + terms(values[row] + at, weight, faults[0]));
      }
      faults[0] |= faults[row];
      sums[first_row + row] = add_up(slots);
    }
    note(faults[0]);
  }

  // Sums in float only screen, so they may take the quickest order.
  [[gnu::always_inline]] static Sum add_up(const Sum* slots) {
    if constexpr (std::is_same_v<Sum, float>) {
      const auto four = (load<Sum, 4>(slots) + load<Sum, 4>(slots + 4)) +
                        (load<Sum, 4>(slots + 8) + load<Sum, 4>(slots + 12));
      return (four[0] + four[2]) + (four[1] + four[3]);
    }
    Sum sum = slots[0];
    for (std::size_t slot = 1; slot < kPartials; ++slot) sum += slots[slot];
    return sum;
  }

  // Continues one partial sum of the first `count` rows by `members`. It starts at zero if there is
  // no `partial`, and the result goes to `target`, on top of `base` if there is one.
  template <bool Shared>
  void add_columns(std::span<const std::size_t> members, std::size_t count, const Sum* partial,
                   const Sum* base, Sum* target) {
    const MatrixView<T> values = values_;
    const MatrixView<Sum> weights = weights_;
    Bits faults{};
    for (std::size_t row = 0; row < count; row += kRowsAcross) {
      Vector sums[kVectorsAcross];
#pragma GCC unroll 4
      for (std::size_t part = 0; part < kVectorsAcross; ++part) {
        sums[part] = partial != nullptr ? load(partial + row + part * kWidth) : Vector{};
      }
#pragma GCC unroll 8
      for (std::size_t next = 0; next < kMembersAcross; ++next) {
        if (next == members.size()) break;
        const std::size_t member = members[next];
        const T* source = values.data + member * values.column_stride + row;
        const Sum* weight = weights.data + member * weights.column_stride;
#pragma GCC unroll 4
        for (std::size_t part = 0; part < kVectorsAcross; ++part) {
          const std::size_t at = part * kWidth;
          if (at * sizeof(T) % 64 == 0) __builtin_prefetch(source + at + kPrefetchValues / 4);
          sums[part] = add_terms(sums[part], source + at,
                                 Shared ? broadcast(*weight) : load(weight + row + at), faults);
        }
      }
#pragma GCC unroll 4
      for (std::size_t part = 0; part < kVectorsAcross; ++part) {
        const std::size_t at = row + part * kWidth;
        store(target + at, base != nullptr ? load(base + at) + sums[part] : sums[part]);
      }
    }
    note(faults);
  }

  // Reads a few columns at a time down many rows, since memory streams only so many runs at once.
  template <bool Shared>
  void down_columns(std::size_t count, Sum* sums) {
    Buffer<Sum> partial(count);
    std::vector<std::size_t> members;
    for (std::size_t slot = 0; slot < kPartials; ++slot) {
      members.clear();
      for (std::size_t member = slot; member < in_rounds_; member += kPartials) {
        members.push_back(member);
      }
      if (last_member(slot) >= in_rounds_) members.push_back(last_member(slot));
      const std::size_t passes = (members.size() + kMembersAcross - 1) / kMembersAcross;
      for (std::size_t pass = 0; pass < passes; ++pass) {
        const std::size_t* first = members.data() + pass * members.size() / passes;
        const std::size_t* end = members.data() + (pass + 1) * members.size() / passes;
        const bool is_last = pass + 1 == passes;
        add_columns<Shared>({first, end}, count, pass > 0 ? partial.data() : nullptr,
                            is_last && slot > 0 ? sums : nullptr, is_last ? sums : partial.data());
      }
    }
  }

  template <bool Shared>
  void across(Sum* sums) {
    const std::size_t rows = values_.rows;
    std::size_t row = 0;
    if (values_.columns > 2 * kPartials && rows >= 8 * kWidth) {
      row = rows / kRowsAcross * kRowsAcross;
      down_columns<Shared>(row, sums);
    }
    Bits faults{};
    for (; row < rows; row += kWidth) {
      // The last vector overlaps the one before it.
      const std::size_t first = std::min(row, rows - kWidth);
      store(sums + first, total<Vector, Shared>(first, faults));
    }
    note(faults);
  }

  const MatrixView<T> values_;
  const MatrixView<Sum> weights_;
  const Sum label_;
  // The members that go round the partial sums a whole number of times.
  const std::size_t in_rounds_;
  bool has_fault_ = false;
};

BAGBLEND_SIMD_END
