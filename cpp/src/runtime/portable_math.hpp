// log and exp from +, -, × and ÷ alone, so that they give the same bits on every platform.
// Both are within two units in the last place.
#pragma once

namespace bagblend::detail {

// For finite x > 0.
double portable_log(double x);

// For x <= 0.
double portable_exp(double x);

}  // namespace bagblend::detail
