#include "runtime/delete_matrix.hpp"

#include <cstdint>

#include "bagblend/matrix.hpp"

namespace bagblend::detail {

template <class T>
void delete_matrix(void* matrix) {
  delete static_cast<Matrix<T>*>(matrix);
}

template void delete_matrix<std::int32_t>(void*);
template void delete_matrix<std::uint32_t>(void*);
template void delete_matrix<double>(void*);

}  // namespace bagblend::detail
