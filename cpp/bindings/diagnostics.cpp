#include "bagblend/diagnostics.hpp"

#include "dataset.hpp"
#include "diagnostics/ambiguity_sums.hpp"

namespace bagblend::bindings {
namespace {

constexpr std::array<std::string_view, 2> kLosses{"squared", "error_rate"};

py::tuple to_arrays(Ambiguity parts) {
  return py::make_tuple(to_numpy(std::move(parts.member_error)), to_numpy(std::move(parts.spread)),
                        to_numpy(std::move(parts.ensemble_error)));
}

py::tuple bag_ambiguity(const Bag& bag, const HeldDataset& held, std::size_t threads) {
  return to_arrays(run(threads, [&](const auto& how) { return ambiguity(bag, held.data, how); }));
}

// `members` yields (a weight per row, outputs shaped as `targets`).
py::tuple outputs_ambiguity(const py::iterable& members, const Array<double>& targets) {
  const auto truth = to_view<double>(targets);
  detail::TargetAmbiguity sums(truth);
  for (const py::handle member : members) {
    const auto pair = member.cast<std::pair<Array<double>, Array<double>>>();
    const auto weights = to_span(pair.first);
    const auto outputs = to_view<double>(pair.second);
    if (weights.size() != truth.rows || outputs.rows != truth.rows ||
        outputs.columns != truth.columns) {
      throw py::value_error("a member's weights or outputs do not match the targets");
    }
    sums.add([&](std::size_t row) { return weights[row]; },
             [&](std::size_t row, const auto& take) {
               for (std::size_t at = 0; at < truth.columns; ++at) take(at, outputs(row, at));
             });
  }
  const std::vector<double> zeros(truth.rows);
  Ambiguity parts{zeros, zeros, zeros};
  sums.write(parts, 0);
  return to_arrays(std::move(parts));
}

py::tuple curve_arrays(const Bag& bag, const HeldDataset& held, std::string_view loss,
                       std::size_t threads) {
  OutOfBagCurve curve = run(threads, [&](const auto& how) {
    return out_of_bag_curve(bag, held.data, how, to_enum<Loss>(loss, kLosses));
  });
  return py::make_tuple(to_numpy(std::move(curve.error)), to_numpy(std::move(curve.scored)));
}

py::tuple importance_arrays(const Bag& bag, const HeldDataset& held, std::size_t repeats,
                            std::uint64_t seed, std::string_view loss, std::size_t threads) {
  Importance importance = run(threads, [&](const auto& how) {
    return out_of_bag_importance(bag, held.data, {repeats, seed}, how,
                                 to_enum<Loss>(loss, kLosses));
  });
  return py::make_tuple(to_numpy(std::move(importance.mean)),
                        to_numpy(std::move(importance.deviation)), importance.members);
}

template <auto Measure>
py::array spread_arrays(const Bag& bag, const py::object& array, std::size_t threads) {
  const Features features = to_features(array);
  const Spread spread = run(threads, [&](const auto& how) { return Measure(bag, features, how); });
  Matrix<double> both(2, features.rows());
  std::ranges::copy(spread.mean, both.row(0));
  std::ranges::copy(spread.deviation, both.row(1));
  return to_numpy(std::move(both));
}

void bind_intervals(py::module_& module) {
  using Floats = Array<double>;
  const auto make = [](const SamplingPlan& plan, const Floats& targets, const Floats& means,
                       const Floats& deviations) {
    return PredictionIntervals(plan, to_span(targets), to_span(means), to_span(deviations));
  };
  const auto ends = [](const PredictionIntervals& self, const Floats& means,
                       const Floats& deviations, double level) {
    return to_numpy(self.ends(to_span(means), to_span(deviations), level));
  };
  module.def("member_spread", spread_arrays<member_spread>, "bag"_a, "features"_a, "threads"_a);
  module.def("out_of_bag_spread", spread_arrays<out_of_bag_spread>, "bag"_a, "features"_a,
             "threads"_a);
  py::class_<PredictionIntervals>(module, "PredictionIntervals")
      .def(py::init(make), "plan"_a, "targets"_a, "means"_a, "deviations"_a)
      .def("ends", ends, "means"_a, "deviations"_a, "level"_a);
}

}  // namespace

void bind_diagnostics(py::module_& module) {
  module.def("ambiguity", bag_ambiguity, "bag"_a, "data"_a, "threads"_a);
  module.def("ambiguity_of_outputs", outputs_ambiguity, "members"_a, "targets"_a);
  module.def("out_of_bag_curve", curve_arrays, "bag"_a, "training"_a, "loss"_a, "threads"_a);
  module.def("out_of_bag_importance", importance_arrays, "bag"_a, "training"_a, "repeats"_a,
             "seed"_a, "loss"_a, "threads"_a);
  module.def(
      "importance_shuffle",
      [](std::size_t rows, std::uint64_t seed, std::size_t member, std::size_t repeat) {
        return to_numpy(importance_shuffle(rows, seed, member, repeat));
      },
      "rows"_a, "seed"_a, "member"_a, "repeat"_a);
  module.def("check_training_fingerprint", check_training_fingerprint, "trained"_a, "found"_a);
  bind_intervals(module);
}

}  // namespace bagblend::bindings
