#include <atomic>

#include "bagblend/dataset.hpp"
#include "data/checks.hpp"
#include "data/scan.hpp"
#include "data/sparse.hpp"
#include "runtime/random.hpp"

namespace bagblend {

std::uint64_t fingerprint(const Dataset& data, const Execution& execution) {
  detail::check_features_view(data.features);
  const auto hash_values = BAGBLEND_KERNEL(hash_values);
  std::atomic<std::uint64_t> features = 0;
  detail::Job job(execution);
  if (data.features.is_sparse()) {
    features = detail::hash_sparse(data.features);
  } else {
    detail::scan_in_blocks(data.features, job, [&](const Features& block, std::size_t first_row) {
      features += hash_values(block, first_row);
    });
  }

  std::uint64_t answers = hash_values(row_major(data.targets.data(), 1, data.targets.size()), 0);
  for (std::uint64_t row = 0; row < data.labels.size(); ++row) {
    answers += detail::mix(row << 32U | static_cast<std::uint32_t>(data.labels[row]));
  }
  return detail::derive(features, answers);
}

}  // namespace bagblend
