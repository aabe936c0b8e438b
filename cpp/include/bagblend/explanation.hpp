// Why a bag of stumps or trees predicts what it does.
//
// An output is a class, or the one estimate of a regression. For each row and output, the base
// value and the columns' Shapley values add up to Bag::predict_values or Bag::predict_scores.
// Pockets, and trees that release 0.1 trained, are refused.
#pragma once

#include <vector>

#include "bagblend/bag.hpp"

namespace bagblend {

/// (rows, columns × outputs), column by column. The values are exact, for a tree that answers for
/// an absent column by the shares of its training weight that took each side ("path-dependent
/// TreeSHAP"). They are bit-identical for any thread count and instruction set.
Matrix<double> shapley_values(const Bag& bag, const Features& features,
                              const Execution& execution = {});

/// One per output: the mean over each tree's training rows.
std::vector<double> shapley_base_values(const Bag& bag);

}  // namespace bagblend
