// The little that these tests need of a framework.
#pragma once

#include <exception>
#include <iostream>
#include <stdexcept>
#include <string_view>

namespace testing {

inline int failures = 0;

inline void expect(bool holds, std::string_view promise) {
  if (holds) return;
  std::cerr << "FAILED: " << promise << '\n';
  ++failures;
}

// Expects `call` to throw an Error whose message holds `words`.
template <class Error = std::invalid_argument, class Call>
void expect_error(std::string_view words, const Call& call) {
  try {
    static_cast<void>(call());
    std::cerr << "nothing was thrown\n";
  } catch (const Error& error) {
    if (std::string_view(error.what()).find(words) != std::string_view::npos) return;
    std::cerr << "the message was: " << error.what() << '\n';
  }
  expect(false, words);
}

inline int exit_code() { return failures == 0 ? 0 : 1; }

}  // namespace testing
