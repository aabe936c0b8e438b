#include <cstddef>
#include <cstdint>

#include "exercise.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  testing::load_and_use({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
