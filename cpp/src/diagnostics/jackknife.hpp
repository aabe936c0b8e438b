// Jackknife+-after-bootstrap intervals.
//
// For a new row, training row i proposes m_i ± r_i: m_i is the mean estimate of the members that
// left i out, and r_i is the size of its out-of-bag residual. The interval runs from the rank-th
// lowest lower proposal to the rank-th highest upper one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "bagblend/matrix.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/job.hpp"

namespace bagblend::detail {

// The training rows that have an out-of-bag estimate, from the largest residual down.
struct ScoredRows {
  std::size_t members = 0;
  // From 1 to the number of rows.
  std::size_t rank = 0;
  std::vector<double> residuals;
  // One over the number of members that left the row out.
  std::vector<double> shares;
  // Bit b of left_out(w, i) is set if member 64 w + b left row i out.
  Matrix<std::uint64_t> left_out;
};

BAGBLEND_DECLARE_KERNELS(
    // Writes two ends for each row of the (rows, members) estimates. `means` is a workspace.
    void bound_rows(const ScoredRows& scored, MatrixView<double> estimates, double* ends,
                    Buffer<double>& means, Job& job);)

}  // namespace bagblend::detail
