// A sweep's store, and the evaluator that Dask workers run.
#include <chrono>

#include "anesim/driver/sweep/sweep.hpp"
#include "bindings.hpp"

namespace anesim::python {
namespace {

using sweep::Spec;
using sweep::Sweep;
using sweep::Work;

/// Python has a point as its model's index and its values.
using Points = std::vector<std::pair<std::size_t, std::vector<std::string>>>;

std::vector<sweep::Point> points_from(const Points& pairs) {
  std::vector<sweep::Point> points;
  for (const auto& [model, values] : pairs) points.push_back({model, values});
  return points;
}

int64_t run_points(Sweep& self, const Points& points, int jobs, bool retry,
                   const nb::callable& progress) {
  const auto report = [&](const sweep::Progress& state) {
    const nb::gil_scoped_acquire held;
    progress(state.done, state.total);
  };
  return self.run(points_from(points), {jobs, retry, report});
}

/// A Dask worker cannot be killed for one slow point, so the point stops itself.
auto evaluate(sweep::Evaluator& self, const std::string& job, double timeout) {
  const auto start = std::chrono::steady_clock::now();
  const InterruptScope scope([&] {
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    if (timeout > 0 && taken.count() > timeout)
      refuse("it took longer than the timeout of {} s", timeout);
  });
  const sweep::Outcome outcome = self(job);
  return std::pair(outcome.scalars, outcome.error);
}

void bind_spec(nb::module_& module) {
  nb::class_<sweep::Axis>(module, "Axis")
      .def_ro("key", &sweep::Axis::key)
      .def_ro("values", &sweep::Axis::values);
  nb::class_<traces::Objective>(module, "Objective")
      .def_ro("key", &traces::Objective::key)
      .def_ro("maximise", &traces::Objective::maximise);
  nb::class_<Spec>(module, "Spec")
      .def_static("parse", [](const std::string& yaml) { return sweep::parse_spec(yaml); })
      .def_static("load", sweep::load_spec)
      .def_ro("models", &Spec::models)
      .def_ro("axes", &Spec::axes)
      .def_ro("objectives", &Spec::objectives)
      .def_ro("samples", &Spec::samples)
      .def_ro("seed", &Spec::seed)
      .def_ro("timeout", &Spec::timeout)
      .def("locate", &Spec::locate);
}

void bind_table(nb::module_& module) {
  using traces::SweepRow;
  using traces::SweepTable;
  nb::class_<SweepRow>(module, "SweepRow")
      .def_ro("model", &SweepRow::model)
      .def_ro("values", &SweepRow::values)
      .def_ro("scalars", &SweepRow::scalars)
      .def_ro("relative", &SweepRow::relative)
      .def_ro("error", &SweepRow::error)
      .def_ro("pareto", &SweepRow::pareto);
  nb::class_<SweepTable>(module, "SweepTable")
      .def_ro("axes", &SweepTable::axes)
      .def_ro("rows", &SweepTable::rows)
      .def("summary", traces::format_sweep_summary);
}

}  // namespace

void bind_sweeps(nb::module_& module) {
  bind_spec(module);
  bind_table(module);
  const nb::call_guard<LongCall> long_call;
  nb::class_<Work>(module, "Work")
      .def_ro("model", &Work::model)
      .def_ro("key", &Work::key)
      .def_ro("job", &Work::job);
  nb::class_<sweep::Evaluator>(module, "Evaluator")
      .def(nb::init<Model>())
      .def("__call__", evaluate, nb::call_guard<nb::gil_scoped_release>());
  nb::class_<Sweep>(module, "Sweep")
      .def(nb::init<Spec, const std::filesystem::path&, const std::map<std::string, Model>&>())
      .def("grid",
           [](const Sweep& self) {
             Points points;
             for (const auto& [model, values] : self.grid()) points.emplace_back(model, values);
             return points;
           })
      .def("run", run_points, long_call)
      .def(
          "missing",
          [](const Sweep& self, const Points& points, bool retry) {
            return self.missing(points_from(points), retry);
          },
          long_call)
      .def("record",
           [](Sweep& self, const Work& work, const traces::Scalars& scalars,
              const std::string& error) {
             self.record(work, {scalars, error});
           })
      .def(
          "table",
          [](const Sweep& self, const Points& points) { return self.table(points_from(points)); },
          long_call)
      .def("write", &Sweep::write, long_call);
}

}  // namespace anesim::python
