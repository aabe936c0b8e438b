// A tree's class weights, as weights of the rows.
#pragma once

#include <span>

#include "bag/trainer.hpp"
#include "bagblend/tree.hpp"

namespace bagblend::detail {

// Returns the weights that multiply the counts, by training row; only those of the sample's rows
// may be read. They may lie in `buffer`. Rows whose weight comes to 0 are dropped from the sample.
std::span<const double> weigh_by_class(const ClassWeights& class_weight, const Training& training,
                                       Tally& sample, Buffer<double>& buffer);

}  // namespace bagblend::detail
