#pragma once

#include <sstream>
#include <stdexcept>

namespace bagblend::detail {

// Throws std::invalid_argument. A message names the thing, the cause and the way out.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(const Parts&... parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw std::invalid_argument(message.str());
}

template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) refuse(parts...);
}

}  // namespace bagblend::detail
