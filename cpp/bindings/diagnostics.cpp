#include "bagblend/diagnostics.hpp"

#include "dataset.hpp"

namespace bagblend::bindings {
namespace {

py::tuple ambiguity_arrays(const Bag& bag, const HeldDataset& held, std::size_t threads) {
  Ambiguity parts = run(threads, [&](const auto& how) { return ambiguity(bag, held.data, how); });
  return py::make_tuple(to_numpy(std::move(parts.member_error)), to_numpy(std::move(parts.spread)),
                        to_numpy(std::move(parts.ensemble_error)));
}

py::tuple curve_arrays(const Bag& bag, const HeldDataset& held, std::size_t threads) {
  OutOfBagCurve curve =
      run(threads, [&](const auto& how) { return out_of_bag_curve(bag, held.data, how); });
  return py::make_tuple(to_numpy(std::move(curve.error)), to_numpy(std::move(curve.scored)));
}

py::tuple importance_arrays(const Bag& bag, const HeldDataset& held, std::size_t repeats,
                            std::uint64_t seed, std::size_t threads) {
  Importance importance = run(threads, [&](const auto& how) {
    return out_of_bag_importance(bag, held.data, {repeats, seed}, how);
  });
  return py::make_tuple(to_numpy(std::move(importance.mean)),
                        to_numpy(std::move(importance.deviation)), importance.members);
}

void bind_jackknife(py::module_& module) {
  const auto make = [](const SamplingPlan& plan, std::size_t members, const Array<double>& array,
                       double level, std::size_t threads) {
    const auto residuals = to_span(array);
    return run(threads,
               [&](const auto& how) { return Jackknife(plan, members, residuals, level, how); });
  };
  const auto intervals = [](const Jackknife& self, const Array<double>& array,
                            std::size_t threads) {
    const auto estimates = to_view<double>(array);
    return to_numpy(run(threads, [&](const auto& how) { return self.intervals(estimates, how); }));
  };
  py::class_<Jackknife>(module, "Jackknife")
      .def(py::init(make), "plan"_a, "members"_a, "residuals"_a, "level"_a, "threads"_a)
      .def("intervals", intervals, "estimates"_a, "threads"_a);
}

}  // namespace

void bind_diagnostics(py::module_& module) {
  module.def("ambiguity", ambiguity_arrays, "bag"_a, "data"_a, "threads"_a);
  module.def("out_of_bag_curve", curve_arrays, "bag"_a, "training"_a, "threads"_a);
  module.def("out_of_bag_importance", importance_arrays, "bag"_a, "training"_a, "repeats"_a,
             "seed"_a, "threads"_a);
  module.def(
      "importance_shuffle",
      [](std::size_t rows, std::uint64_t seed, std::size_t member, std::size_t repeat) {
        return to_numpy(importance_shuffle(rows, seed, member, repeat));
      },
      "rows"_a, "seed"_a, "member"_a, "repeat"_a);
  module.def("check_training_fingerprint", check_training_fingerprint, "trained"_a, "found"_a);
  bind_jackknife(module);
}

}  // namespace bagblend::bindings
