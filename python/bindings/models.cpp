#include "bindings.hpp"
#include "fit/counter_encoding.hpp"
#include "fit/prepare.hpp"
#include "model/base_column.hpp"
#include "model/model_report.hpp"
#include "model/model_text.hpp"
#include "predict/scenario.hpp"
#include "read/gpu_checks.hpp"
#include "wattbridge/evaluate.hpp"
#include "wattbridge/export.hpp"
#include "wattbridge/fit.hpp"
#include "wattbridge/model_file.hpp"
#include "wattbridge/per_device.hpp"
#include "wattbridge/suggest.hpp"

namespace wattbridge::python {
namespace {

FitOptions stoppable(FitOptions options) {
  options.progress = interruptible();
  return options;
}

/// The rows with their predictions, the columns that `predict` writes, and its warnings.
nb::tuple predict(const Model& model, Samples samples, bool explain,
                  const std::vector<std::string>& settings, std::optional<double> max_power_w,
                  std::optional<double> confidence, const nb::object& base) {
  ScenarioOptions options{.max_power_w = max_power_w, .confidence = confidence, .explain = explain};
  if (!base.is_none()) {
    options.base = [&base](const Samples& changed) {
      const nb::gil_scoped_acquire locked;
      return nb::cast<std::vector<double>>(base(Samples(changed)));
    };
  }
  for (const std::string& text : settings) options.settings.push_back(parse_setting(text));
  Scenario scenario(model, samples.column_names(), options);
  {
    const nb::gil_scoped_release unlocked;
    scenario.run(samples);
  }
  return nb::make_tuple(std::move(samples), scenario.output_columns(),
                        lenient_texts(scenario.warnings()));
}

void bind_model(nb::module_& module) {
  nb::class_<Model>(module, "Model")
      .def("id", &Model::id)
      .def("extra_columns", &Model::extra_columns)
      .def("base_column", base_column_of)
      .def("report", model_report)
      .def("report_json", model_report_json)
      .def("for_gpu",
           [](const Model& model, Samples samples, const Gpu& gpu) {
             rename_part(samples, gpu);
             return std::pair(model_for(model, gpu), std::move(samples));
           })
      .def("predict", predict, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(),
           nb::arg().none())
      .def(
          "evaluate",
          [](const Model& model, const Samples& samples) {
            return evaluate(model, samples).json();
          },
          WithoutGil())
      .def(
          "text", [](const Model& model) { return model_to_text(model); }, WithoutGil())
      .def(
          "export",
          [](const Model& model, const std::string& path, const std::string& name, bool overwrite) {
            export_model(model, path, {.name = name, .overwrite = overwrite});
          },
          WithoutGil())
      .def(
          "save",
          [](const Model& model, const std::string& path, bool head_only, bool overwrite) {
            save_model(model, path, {.head_only = head_only, .overwrite = overwrite});
          },
          WithoutGil());
  module.def(
      "load_model",
      [](const std::string& path, const std::vector<std::string>& base_paths) {
        return load_model(path, {.base_paths = base_paths});
      },
      WithoutGil());
  module.def(
      "model_from_text", [](const std::string& text) { return model_from_text(text); },
      WithoutGil());
}

void bind_options(nb::module_& module) {
  nb::enum_<Method>(module, "Method")
      .value("physical", Method::physical)
      .value("gated", Method::gated);
  nb::enum_<BaseKind>(module, "BaseKind")
      .value("trees", BaseKind::trees)
      .value("mlp", BaseKind::mlp);
  nb::class_<GatedOptions>(module, "GatedOptions")
      .def_rw("base", &GatedOptions::base)
      .def_rw("base_model", &GatedOptions::base_model)
      .def_rw("base_column", &GatedOptions::base_column)
      .def_rw("scale_base", &GatedOptions::scale_base)
      .def_rw("l2", &GatedOptions::lambda);
  nb::class_<FitOptions>(module, "FitOptions")
      .def(nb::init())
      .def_rw("method", &FitOptions::method)
      .def_rw("seed", &FitOptions::seed)
      .def_rw("peaks", &FitOptions::peaks)
      .def_rw("extra_counters", &FitOptions::extra_counters)
      .def_rw("without", &FitOptions::without)
      .def_rw("align", &FitOptions::align)
      .def_rw("windows", &FitOptions::windows)
      .def_rw("gated", &FitOptions::gated);
}

void bind_fitting(nb::module_& module) {
  nb::class_<Fit>(module, "Fit")
      .def_prop_ro("model", [](const Fit& fit) { return fit.model; })
      .def("report", [](const Fit& fit) { return lenient_text(fit.summary.report()); })
      .def("warnings", [](const Fit& fit) { return lenient_texts(fit.summary.warnings); });
  module.def(
      "train",
      [](const Samples& samples, const Gpu& gpu, const FitOptions& options) {
        return train(samples, gpu, stoppable(options));
      },
      WithoutGil());
  module.def(
      "adapt",
      [](const std::vector<Model>& sources, const Samples& samples, const Gpu& gpu,
         const FitOptions& options) { return adapt(sources, samples, gpu, stoppable(options)); },
      WithoutGil());
  module.def(
      "adapt_per_device",
      [](const std::vector<Model>& sources, const Samples& samples, const Gpu& gpu,
         const FitOptions& options) {
        return adapt_per_device(sources, samples, gpu, stoppable(options));
      },
      WithoutGil());
  module.def(
      "suggest",
      [](const std::vector<Model>& sources, const Samples& samples, const Gpu& gpu,
         std::size_t count, const FitOptions& options) {
        const Suggestions found = suggest(sources, samples, gpu, count, stoppable(options));
        std::vector<std::size_t> rows;
        rows.reserve(found.rows.size());
        for (const Suggestion& suggestion : found.rows) rows.push_back(suggestion.row);
        return std::pair(rows, found.notes);
      },
      WithoutGil());
  module.def("measure_peaks", measure_peaks, WithoutGil());
}

/// A `CounterEncoding` as plain values, which pickle: each counter's name, peak, fill and minimum.
using PlainEncoding = std::vector<std::pair<std::string, std::vector<double>>>;

PlainEncoding fit_encoding(const Samples& samples, const Gpu& gpu, const FitOptions& options) {
  const auto [inputs, fills] =
      CounterEncoding::of(prepare_training_set(samples, gpu, options), options.peaks);
  PlainEncoding plain;
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    plain.emplace_back(inputs[k].name, std::vector{inputs[k].peak, fills[k], inputs[k].min});
  }
  return plain;
}

std::pair<Samples, std::vector<std::string>> apply_encoding(const PlainEncoding& plain,
                                                            const Samples& samples,
                                                            const Gpu& gpu) {
  CounterEncoding encoding;
  for (const auto& [name, numbers] : plain) {
    const double min = numbers.size() > 2 ? numbers[2] : 0;  // The first pickles have none.
    encoding.inputs.push_back({.name = name, .peak = numbers.at(0), .min = min});
    encoding.fills.push_back(numbers.at(1));
  }
  Encoded encoded = encoding.apply(samples, gpu);
  return {std::move(encoded.table), std::move(encoded.features)};
}

}  // namespace

void bind_models(nb::module_& module) {
  bind_model(module);
  bind_options(module);
  bind_fitting(module);
  module.def("fit_encoding", fit_encoding, WithoutGil());
  module.def("apply_encoding", apply_encoding, WithoutGil());
}

}  // namespace wattbridge::python
