// The one pass under every reduction: Σ weight × term(value) along each row of a matrix.
//
// Order. Members are dealt in turn to P partial sums; the n left over from the last whole round go
// to the last n. The partial sums are then added in turn. P is the number of sums in 64 bytes
// whatever the vector width, so the same bits come from vectors that run along a row (C order),
// from vectors that run across rows (Fortran order) and from scalars (any other strides).
//
// Weights are a matrix like the values; a row stride of 0 shares them between rows.
#pragma once

#include <cstdint>
#include <span>

#include "bagblend/reductions.hpp"
#include "runtime/dispatch.hpp"

namespace bagblend::detail {

// clang-format off
BAGBLEND_DECLARE_KERNELS(
  void sum_values(const Features& values, const MatrixView<double>& weights, double* sums);
  void divide_sums(std::span<double> sums, double mass);
  // Returns false if a vote is not ±1.
  bool sum_votes(const Votes& votes, const MatrixView<double>& weights, double* sums);
  // The same at twice the speed and half the precision, in any order.
  bool screen_votes(const MatrixView<std::int8_t>& votes, const MatrixView<float>& weights,
                    float* sums);
  // Returns false if a value is negative.
  bool sum_non_negative(const MatrixView<double>& values, const MatrixView<double>& weights,
                        double* sums);
  // Sums the weights of the labels that equal `label`.
  void sum_matches(const Labels& labels, std::int32_t label, const MatrixView<double>& weights,
                   double* sums);
  void find_label_range(const Labels& labels, std::int64_t& lowest, std::int64_t& highest);
)
// clang-format on

}  // namespace bagblend::detail
