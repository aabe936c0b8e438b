// The one place that knows which kind of ensemble each learner makes.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "bag/ensemble.hpp"

namespace bagblend::detail {

// `learner` is a LearnerInfo's name.
EnsemblePtr make_ensemble(std::string_view learner, const ModelShape& shape,
                          std::vector<MemberPtr> members);

void write_ensemble(ByteWriter& writer, const Ensemble& ensemble);
// `version` is the model file's.
EnsemblePtr read_ensemble(ByteReader& reader, std::string_view learner, const ModelShape& shape,
                          std::uint32_t version);

}  // namespace bagblend::detail
