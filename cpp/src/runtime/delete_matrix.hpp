#pragma once

namespace bagblend::detail {

// Deletes a Matrix<T>, for the bindings: at their -O1, GCC would count through its elements.
template <class T>
void delete_matrix(void* matrix);

}  // namespace bagblend::detail
