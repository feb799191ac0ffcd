#include "bindings.hpp"
#include "core/warnings.hpp"
#include "wattbridge/measure.hpp"

namespace wattbridge::python {

void bind_windows(nb::module_& module) {
  nb::class_<EnergyFigures>(module, "EnergyFigures")
      .def_ro("seconds", &EnergyFigures::seconds)
      .def_ro("energy_j", &EnergyFigures::energy_j)
      .def_ro("low_j", &EnergyFigures::low_j)
      .def_ro("high_j", &EnergyFigures::high_j)
      .def_ro("above_idle_j", &EnergyFigures::above_idle_j)
      .def_ro("peak_w", &EnergyFigures::peak_w)
      .def_prop_ro("mean_w", &EnergyFigures::mean_w);
  nb::class_<DeviceFigures, EnergyFigures>(module, "DeviceFigures")
      .def_ro("device", &DeviceFigures::device)
      .def_ro("device_uuid", &DeviceFigures::uuid)
      .def_ro("gpu", &DeviceFigures::gpu);
  nb::class_<Measurement, EnergyFigures>(module, "Measurement")
      .def_ro("name", &Measurement::name)
      .def_ro("windows", &Measurement::windows)
      .def_ro("devices", &Measurement::devices)
      .def_ro("counts", &Measurement::counts)
      .def("per", &Measurement::per);
  nb::class_<Window>(module, "Window")
      .def("count", &Window::count)
      .def("close", &Window::close)
      .def("result", &Window::result, WithoutGil())
      .def("samples", &Window::samples, WithoutGil())
      .def("save", &Window::save, WithoutGil());
  module.def(
      "measure",
      [](std::string name, std::vector<std::string> devices, std::vector<Model> models,
         bool required) {
        return measure(std::move(name), {.devices = std::move(devices),
                                         .models = std::move(models),
                                         .required = required,
                                         .warn = warning_sink});
      },
      WithoutGil());
  module.def("measurements", &measurements, WithoutGil());
}

}  // namespace wattbridge::python
