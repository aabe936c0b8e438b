#include <new>

#include "bagblend/matrix.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace bagblend::detail {
namespace {

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kHugePage = std::size_t{2} << 20U;
// Far beyond any machine, and far enough from overflow for sizes to be rounded up.
constexpr std::size_t kMaxBytes = std::size_t{1} << 56U;

std::align_val_t alignment_for(std::size_t bytes) {
  return std::align_val_t{bytes >= kHugePage ? kHugePage : kCacheLine};
}

}  // namespace

std::size_t checked_product(std::size_t first, std::size_t second) {
  if (second != 0 && first > kMaxBytes / second) throw std::bad_alloc();
  return first * second;
}

void* allocate(std::size_t count, std::size_t element_bytes) {
  const std::size_t bytes = checked_product(count, element_bytes);
  void* memory = ::operator new(bytes, alignment_for(bytes));
#ifdef MADV_HUGEPAGE
  // Advice only: with small pages, faults and TLB misses cost more than most kernels' arithmetic.
  if (bytes >= kHugePage) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
  return memory;
}

void deallocate(void* memory, std::size_t bytes) noexcept {
  ::operator delete(memory, alignment_for(bytes));
}

}  // namespace bagblend::detail
