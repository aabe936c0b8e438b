#pragma once

#include "convert.hpp"

namespace bagblend::bindings {

inline constexpr std::array<std::string_view, 2> kVotings{"soft", "hard"};

void bind_blend(py::module_& module);

}  // namespace bagblend::bindings
