#include "tree/explain/edge.hpp"

#include "runtime/simd.hpp"

BAGBLEND_SIMD_BEGIN

namespace {

// Two vectors of rows share each factor that is loaded, where the padding allows.
constexpr std::size_t kVectors = kEdgeRows / kLanes<double>;

// What an edge does at each point, to a row that passes it and to one that first fails here.
struct Factors {
  Factors(double* room, std::size_t points)
      : ratio_passed(room),
        ratio_failed(room + points),
        credit_passed(room + 2 * points),
        credit_failed(room + 3 * points) {}

  double* __restrict ratio_passed;
  double* __restrict ratio_failed;
  double* __restrict credit_passed;
  double* __restrict credit_failed;
};

void tabulate(const Edge& edge, const Factors& factors) {
  const std::size_t points = edge.rule->points.size();
  const double above = edge.cover_above;
  const double cover = edge.cover;
  for (std::size_t point = 0; point < points; ++point) {
    const double t = edge.rule->points[point];
    const double weight = edge.rule->weights[point];
    const double inverse_above = 1 / (t + above * (1 - t));
    const double factor = t + cover * (1 - t);
    factors.ratio_passed[point] = factor * inverse_above;
    factors.ratio_failed[point] = cover * (1 - t) * inverse_above;
    factors.credit_passed[point] = weight * (above - cover) * inverse_above / factor;
    factors.credit_failed[point] = weight * inverse_above / (t - 1);
  }
}

// Testing the sign bit alone is what the blend instructions do.
[[gnu::always_inline]] inline Vec<double> choose(Vec<std::int64_t> mask, Vec<double> yes,
                                                 Vec<double> no) {
  return mask < 0 ? yes : no;
}

}  // namespace

void test_rows(const Edge& edge, const Condition& condition, bool left, const double* values) {
  const Condition test = condition;
  const std::size_t rows = edge.rows;
  const std::int64_t* const above = edge.passed_above;
  std::int64_t* const passed = edge.passed;
  const std::int64_t flip = left ? 0 : -1;
  for (std::size_t row = 0; row < rows; ++row) {
    passed[row] = above[row] & ((test.goes_left(values[row]) ? -1 : 0) ^ flip);
  }
}

void descend(const Edge& edge, const double* product_above, double* product) {
  const std::size_t points = edge.rule->points.size();
  const Factors factors(edge.factors, points);
  tabulate(edge, factors);
  const Vec<double> share = broadcast(edge.share);
  for (std::size_t row = 0; row < edge.rows; row += kEdgeRows) {
    Vec<std::int64_t> above[kVectors];
    Vec<std::int64_t> passed[kVectors];
    for (std::size_t at = 0; at < kVectors; ++at) {
      above[at] = load(edge.passed_above + row + at * kLanes<double>);
      passed[at] = load(edge.passed + row + at * kLanes<double>);
    }
    for (std::size_t point = 0; point < points; ++point) {
      const Vec<double> if_passed = broadcast(factors.ratio_passed[point]);
      const Vec<double> if_failed = broadcast(factors.ratio_failed[point]);
      for (std::size_t at = 0; at < kVectors; ++at) {
        const Vec<double> ratio =
            choose(passed[at], if_passed, choose(above[at], if_failed, share));
        store(product, load(product_above) * ratio);
        product += kLanes<double>;
        product_above += kLanes<double>;
      }
    }
  }
}

void ascend(const Edge& edge, const double* below, double scale, bool is_first, double* above,
            double* credits) {
  const std::size_t points = edge.rule->points.size();
  const Factors factors(edge.factors, points);
  for (std::size_t row = 0; row < edge.rows; row += kEdgeRows) {
    Vec<std::int64_t> passed[kVectors];
    Vec<double> credit[kVectors]{};
    for (std::size_t at = 0; at < kVectors; ++at) {
      passed[at] = load(edge.passed + row + at * kLanes<double>);
    }
    for (std::size_t point = 0; point < points; ++point) {
      const Vec<double> if_passed = broadcast(factors.credit_passed[point]);
      const Vec<double> if_failed = broadcast(factors.credit_failed[point]);
      for (std::size_t at = 0; at < kVectors; ++at) {
        const Vec<double> sum = scale * load(below);
        credit[at] += sum * choose(passed[at], if_passed, if_failed);
        store(above, is_first ? sum : load(above) + sum);
        below += kLanes<double>;
        above += kLanes<double>;
      }
    }
    // For a row that failed higher up, (h - c) / f no longer changes.
    for (std::size_t at = 0; at < kVectors; ++at) {
      const std::size_t first = row + at * kLanes<double>;
      const Vec<double> due = choose(load(edge.passed_above + first), credit[at], Vec<double>{});
      store(credits + first, load(credits + first) + due);
    }
  }
}

BAGBLEND_SIMD_END
