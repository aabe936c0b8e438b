// Votes and means over predictions that the caller already holds: a row a sample, a column a
// member.
//
// Results are bit-identical for any memory order, thread count and instruction set. A vote is
// decided by the exact sum of its weights, so rounding neither makes nor breaks a tie.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include "bagblend/execution.hpp"
#include "bagblend/matrix.hpp"

namespace bagblend {

/// (rows, members) votes, each +1 or -1.
using Votes = std::variant<MatrixView<std::int8_t>, MatrixView<std::int32_t>,
                           MatrixView<std::int64_t>, MatrixView<float>, MatrixView<double>>;

/// (rows, members) class labels.
using Labels =
    std::variant<MatrixView<std::int8_t>, MatrixView<std::int32_t>, MatrixView<std::int64_t>>;

/// (rows, members, classes) finite values; plain (rows, members) values have one class.
struct MemberValues {
  /// The (rows, members) values of class 0.
  Features first_class;
  std::size_t classes = 1;
  /// Elements from one class to the next.
  std::size_t class_stride = 1;
};

/// Finite weights: all 1 by default, or one a member, or (rows, members).
using MemberWeights = std::variant<std::monostate, std::span<const double>, MatrixView<double>>;

/// The sign of Σ weight × vote for each row; a tie gives -1. No weight is negative, and each row
/// has a positive one.
std::vector<std::int8_t> sign_vote(const Votes& votes, const MemberWeights& weights = {},
                                   const Execution& execution = {});

/// The label with the most weight in each row; a tie goes to the lowest. Weights as in sign_vote.
std::vector<std::int64_t> plurality_vote(const Labels& labels, const MemberWeights& weights = {},
                                         const Execution& execution = {});

/// (rows, classes): Σ weight × value / Σ weight, summed in double. Weights as in sign_vote.
Matrix<double> weighted_mean(const MemberValues& values, const MemberWeights& weights = {},
                             const Execution& execution = {});

/// (rows, classes): Σ weight × value, summed in double. Weights may be negative or zero.
Matrix<double> weighted_sum(const MemberValues& values, const MemberWeights& weights = {},
                            const Execution& execution = {});

/// (rows, classes): the weight of the members that vote for each class. Labels run from 0 to
/// classes - 1. Weights may be negative or zero.
Matrix<double> vote_totals(const Labels& labels, std::size_t classes,
                           const MemberWeights& weights = {}, const Execution& execution = {});

}  // namespace bagblend
