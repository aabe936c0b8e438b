// The one place that drops and retakes the GIL.
#include <chrono>
#include <exception>
#include <thread>

#include "convert.hpp"

namespace bagblend::bindings {
namespace {

// A daemon thread that asks for the GIL while Python exits is ended with pthread_exit, which would
// unwind through the core and abort. It sleeps here instead until the process ends, as Python 3.14
// has it do. `calls` uses the C API alone, so nothing else unwinds this frame.
[[gnu::noinline]] void enter_python(detail::FunctionRef<void()> calls) {
  struct SleepIfUnwound {
    bool has_returned = false;
    ~SleepIfUnwound() {
      while (!has_returned) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  } guard;
  calls();
  guard.has_returned = true;
}

// An error stays in the thread's state, since a C++ exception that held it would need the GIL.
void call_back(PyThreadState* thread, detail::FunctionRef<void()> callback) {
  bool has_raised = false;
  enter_python([&] {
    PyEval_RestoreThread(thread);
    if (PyErr_Occurred() == nullptr) callback();
    has_raised = PyErr_Occurred() != nullptr;
    PyEval_SaveThread();
  });
  if (has_raised) throw Cancelled();
}

}  // namespace

void run_without_gil(std::size_t threads, detail::FunctionRef<void(const Execution&)> work,
                     const py::object& on_progress) {
  PyThreadState* const thread = PyThreadState_Get();
  Execution execution{.threads = threads};
  // The first poll comes at once. Skipping it spares short calls a wait for the GIL.
  execution.should_cancel = [thread, is_first = true]() mutable {
    if (!std::exchange(is_first, false)) call_back(thread, [] { PyErr_CheckSignals(); });
    return false;
  };
  if (!on_progress.is_none()) {
    execution.on_progress = [thread, function = on_progress.ptr()](std::size_t done) {
      call_back(thread, [&] {
        Py_XDECREF(PyObject_CallFunction(function, "n", static_cast<Py_ssize_t>(done)));
      });
    };
  }

  std::exception_ptr failure;
  PyEval_SaveThread();
  try {
    work(execution);
  } catch (...) {
    failure = std::current_exception();
  }
  enter_python([thread] { PyEval_RestoreThread(thread); });
  if (PyErr_Occurred() != nullptr) throw py::error_already_set();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace bagblend::bindings
