#include "pocket/train/update_batch.hpp"

#include <algorithm>
#include <numeric>

#include "pocket/model/pocket_member.hpp"

namespace bagblend::detail {

UpdateBatch::UpdateBatch(std::size_t classes, const Axes& axes, std::size_t most_updates)
    : latest(planes_for(classes)),
      owners(versions_of(most_updates) + planes()),
      steps(owners.size()),
      stride_(axes.stride()),
      length_(padded_length(pairs_in(axes.width()))),
      exact_(owners.size() * stride_),
      rounded_(owners.size() * length_, 0) {
  std::iota(owners.data(), owners.data() + planes(), 0U);
}

void UpdateBatch::reset() {
  std::fill_n(exact_.data(), planes() * stride_, 0);
  std::iota(latest.begin(), latest.end(), 0U);
  updates = 0;
}

void UpdateBatch::continue_from_end() {
  for (std::uint32_t plane = 0; plane < planes(); ++plane) {
    if (latest[plane] != plane) std::copy_n(exact(latest[plane]), stride_, exact(plane));
    latest[plane] = plane;
  }
  updates = 0;
}

void UpdateBatch::find(std::size_t candidate, std::vector<std::uint32_t>& versions) const {
  versions.resize(planes());
  for (std::size_t version = planes() == 1 ? candidate : 0; version < versions_of(candidate);
       ++version) {
    versions[owners[version]] = static_cast<std::uint32_t>(version);
  }
}

}  // namespace bagblend::detail
