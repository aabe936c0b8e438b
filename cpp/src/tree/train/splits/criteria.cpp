#include "tree/train/splits/criteria.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include <cstdint>
#include <string_view>

#include "runtime/errors.hpp"
#include "runtime/portable_math.hpp"

namespace bagblend {
namespace {

constexpr std::array<std::string_view, 8> kNames = {
    "auto", "gini", "entropy", "error", "squared_error", "poisson", "log_loss", "friedman_mse"};

}  // namespace

std::string_view criterion_name(Criterion criterion) {
  return kNames.at(static_cast<std::size_t>(criterion));
}

Criterion criterion_named(std::string_view name) {
  const auto* found = std::find(kNames.begin(), kNames.end(), name);
  detail::require(found != kNames.end(), "criterion '", name,
                  "' is unknown. Use 'gini', 'entropy', 'error', 'squared_error' or 'poisson'.");
  return static_cast<Criterion>(found - kNames.begin());
}

namespace detail {
namespace {

constexpr std::size_t kTabulatedLogs = 4096;

std::int64_t fixed_log(double weight) {
  return static_cast<std::int64_t>(portable_log(weight) / kEntropyUnit);
}

// Built from the logs of primes, so that ln(ab) = ln(a) + ln(b) holds exactly and equal entropies
// of small nodes compare equal.
std::array<std::int64_t, kTabulatedLogs> tabulate_logs() {
  std::array<std::int64_t, kTabulatedLogs> logs{};
  for (std::size_t number = 2; number < kTabulatedLogs; ++number) {
    if (logs[number] == 0) logs[number] = fixed_log(static_cast<double>(number));
    for (std::size_t factor = 2; factor <= number && factor * number < kTabulatedLogs; ++factor) {
      logs[factor * number] = logs[factor] + logs[number];
    }
  }
  return logs;
}

}  // namespace

Criterion resolve_criterion(Criterion criterion, std::size_t classes) {
  if (criterion == Criterion::automatic) {
    return classes == 0 ? Criterion::squared_error : Criterion::gini;
  }
  require(is_regression(criterion) == (classes == 0), "criterion '", criterion_name(criterion),
          "' does not suit ",
          classes == 0 ? "regression. Use 'squared_error' or 'poisson'."
                       : "classes. Use 'gini' or 'entropy'.");
  if (criterion == Criterion::log_loss) return Criterion::entropy;
  return criterion == Criterion::friedman_mse ? Criterion::squared_error : criterion;
}

Wide entropy_term(double weight) {
  static const auto logs = tabulate_logs();
  const auto whole = static_cast<std::int64_t>(weight);
  if (weight < kTabulatedLogs) return Wide{whole} * logs[whole];
  // Taking out the twos means that scaling all weights by a power of two changes no choice.
  const int twos = std::countr_zero(static_cast<std::uint64_t>(whole));
  const auto odd = static_cast<std::size_t>(whole >> twos);
  const std::int64_t log = odd < kTabulatedLogs ? logs[odd] : fixed_log(static_cast<double>(odd));
  return Wide{whole} * (twos * logs[2] + log);
}

double unsplit_score(Criterion criterion, NodeSums totals) {
  const double weight = weight_in(criterion, totals);
  return with_criterion(criterion, weight, [&]<class Rule>(std::type_identity<Rule>) {
    return Rule::unsplit_score(totals, weight);
  });
}

}  // namespace detail
}  // namespace bagblend
