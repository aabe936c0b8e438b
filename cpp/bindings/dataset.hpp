#pragma once

#include "bagblend/dataset.hpp"
#include "convert.hpp"

namespace bagblend::bindings {

// A dataset with the arrays that its views point into.
struct HeldDataset {
  Dataset data;
  py::object arrays;
};

}  // namespace bagblend::bindings
