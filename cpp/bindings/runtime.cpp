#include <filesystem>

#include "bagblend/learner.hpp"
#include "convert.hpp"
#include "runtime/strategy.hpp"

namespace bagblend::bindings {

void bind_runtime(py::module_& module) {
  // pybind11 drops the GIL at its first use of NumPy, which must not be left to a daemon thread.
  static_cast<void>(py::dtype::of<double>());
  module.attr("MAX_COUNT") = kMaxCount;
  module.attr("PROBABILITY_FLOOR") = kProbabilityFloor;
  module.def("available_threads", available_threads);
  module.def("force_strategies", detail::force_strategies, "names"_a);
  module.def("build_info", [] {
    const BuildInfo info = build_info();
    return py::dict("version"_a = info.version, "compiler"_a = info.compiler,
                    "instruction_set"_a = info.instruction_set);
  });

  py::register_local_exception_translator([](std::exception_ptr failure) {
    try {
      std::rethrow_exception(std::move(failure));
    } catch (const std::filesystem::filesystem_error& error) {
      errno = error.code().value();
      PyErr_SetFromErrnoWithFilename(PyExc_OSError, error.path1().c_str());
    } catch (const std::bad_alloc&) {
      py::set_error(PyExc_MemoryError, "not enough memory: use fewer rows, members or threads");
    }
  });
}

}  // namespace bagblend::bindings
