#include "bindings.hpp"
#include "core/warnings.hpp"
#include "io/system_error.hpp"
#include "wattbridge/version.hpp"

namespace wattbridge::python {
namespace {

void raise_as(const char* type_name, const Error& error) {
  const nb::object type = nb::module_::import_("wattbridge._messages").attr(type_name);
  PyErr_SetObject(type.ptr(), lenient_text(error.what()).ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const FileError& error) {
    // Given an errno, OSError picks its own subclass, such as FileNotFoundError. Python 3.10
    // catches by the type that was set, so the error is made first.
    const nb::object made = nb::handle(PyExc_OSError)(error.code(), lenient_text(error.what()));
    PyErr_SetObject(made.type().ptr(), made.ptr());
  } catch (const UsageError& error) {
    raise_as("UsageError", error);
  } catch (const Error& error) {
    raise_as("Error", error);
  }
}

void warn(const std::string& message) {
  const nb::gil_scoped_acquire gil;
  nb::module_::import_("wattbridge._messages").attr("warn")(lenient_texts({message}));
}

}  // namespace

nb::str lenient_text(std::string_view text) {
  return nb::steal<nb::str>(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

nb::list lenient_texts(const std::vector<std::string>& texts) {
  nb::list list;
  for (const std::string& text : texts) list.append(lenient_text(text));
  return list;
}

Progress interruptible() {
  return [](std::string_view /*stage*/, std::size_t /*done*/, std::size_t /*total*/) {
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  };
}

}  // namespace wattbridge::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param): nanobind's signature.
  using namespace wattbridge::python;
  nb::register_exception_translator(translate);
  wattbridge::warning_sink = warn;
  module.attr("version") = wattbridge::version();
  bind_samples(module);
  bind_models(module);
  bind_forecast(module);
  bind_tune(module);
  bind_analyses(module);
  bind_windows(module);
  bind_views(module);
}
