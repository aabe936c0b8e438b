// Calling everything that a bag can do.
#pragma once

#include <cstdint>
#include <string_view>

#include "bagblend/bagblend.hpp"

namespace testing {

// A checksum of the bag's file and of all that it predicts from `features`.
std::uint32_t digest(const bagblend::Bag& bag, const bagblend::Features& features,
                     const bagblend::Execution& execution = {});

// The same of the diagnostics that suit the bag, from its training data.
std::uint32_t diagnostics_digest(const bagblend::Bag& bag, const bagblend::Dataset& training,
                                 const bagblend::Execution& execution = {});

// A model file less its header, and so less its checksum.
std::string payload_of(const bagblend::Bag& bag);

// Loads a payload and predicts with it. Returns false if the loader refuses it.
bool load_and_use(std::string_view payload);

}  // namespace testing
