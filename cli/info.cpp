#include <algorithm>
#include <numeric>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/failure.hpp"
#include "cli/report.hpp"
#include "cli/selection.hpp"
#include "data/error.hpp"
#include "data/paths.hpp"
#include "data/result.hpp"
#include "data/summary.hpp"

namespace pairmat::cli {
namespace {

data::Names texts(const Json& list) {
  data::Names names;
  for (const Json& item : list.items()) names.push_back(item.text());
  return names;
}

void print_library(const Json& library) {
  print("pairmat " + library["version"].text());
  print("Devices");
  for (const Json& device : library["devices"].items()) {
    print_entry(device["device"].text(), fmt::format("{}, {:.1f} GB", device["name"].text(),
                                                     device["memory_bytes"].number() / 1e9));
  }
  if (!library["cuda_error"].text().empty()) print_entry("GPU fails", library["cuda_error"].text());
  if (!library["cuda_module"].truth()) {
    print_entry("cuda", "the CUDA module is not built, or cannot be loaded here");
  }
  print("Built-in kernels");
  for (const Json& builtin : library["builtins"].items()) {
    const data::Names parameters = parameter_names(builtin);
    print(fmt::format("  {:<24} {}{}", builtin["name"].text(), builtin["summary"].text(),
                      parameters.empty() ? "" : "  [" + data::joined(parameters, ", ") + ']'));
  }
  print("Cache: " + library["cache_directory"].text());
}

void add_points(Json& report, const Settings& settings, const data::Input& input,
                const Selection& selection) {
  const data::Cloud& cloud = selection.sources.cloud;
  const data::Summary summary = data::summarise(data::read(cloud.points));
  report.set("points", cloud.points.name)
      .set("count", cloud.count())
      .set("dimension", cloud.dimension())
      .set("bounding_box", Json().set("min", summary.lowest).set("max", summary.highest))
      .set("duplicates", summary.duplicates)
      .set("non_finite", summary.non_finite)
      .set("vectors", input.possible_vectors(cloud.points));
  if (selection.vector) report.set("x", selection.vector->name);
  if (!selection.why_no_vector.empty()) report.set("message", selection.why_no_vector);
  if (const std::vector<double> box = input.periodic_box(); !box.empty()) {
    report.set("periodic_box", box);
  }
  if (input.layout().name() == "triangles" && settings.points.empty()) {
    const data::Array areas = data::read(input.field("area"));
    report.set("triangles", areas.rows())
        .set("area", std::accumulate(areas.reals().begin(), areas.reals().end(), 0.0));
  }
}

// Where a run would have to be told, this shows the first step, and all species together.
Json describe_step(const Settings& settings, const data::Input& file,
                   std::optional<std::int64_t> step) {
  const data::Layout& layout = file.layout();
  Json report;
  report.set("input", file.file()).set("layout", layout.name()).set("steps", file.steps());
  if (!step && !file.steps().empty()) step = file.steps().front();
  if (step) report.set("step", *step);
  if (!layout.pieces().empty()) report.set("pieces", layout.pieces());
  data::Input input = file.choose({step, settings.species});

  std::vector<Json> species;
  for (const std::string& name : layout.species(step.value_or(0))) {
    if (name.empty()) continue;
    species.push_back(
        Json().set("name", name).set("count", layout.points({step.value_or(0), name}).rows()));
  }
  report.set("species", species);
  if (species.size() > 1 && settings.species.empty()) input = file.choose({step, "all"});

  Selection selection;
  try {
    selection = select(settings, input);
  } catch (const data::OpenChoice& question) {
    return report.set("message", question.what())
        .set("datasets", data::describe_contents(file.root()));
  }
  add_points(report, settings, input, selection);
  return report;
}

Json describe_result(const data::hdf5::Object& root) {
  Json report;
  report.set("input", root.file())
      .set("layout", "pairmat result")
      .set("datasets", data::describe_contents(root));
  Json record;
  for (const char* name :
       {"input", "kernel", "parameters", "options", "precision", "tolerance", "method", "device"}) {
    record.set(name, root.text(name));
  }
  if (root.has_attribute("converged")) {
    record.set("solve", fmt::format("{}, {}: {} iterations, residual {:.2e}", root.text("solver"),
                                    root.text("outcome"), root.number("iterations").value_or(0),
                                    root.number("residual").value_or(0)));
  }
  record.set("version", root.text("pairmat_version"));
  return report.set("provenance", record);
}

void print_points(const Json& report) {
  print_entry("points", fmt::format("{} in {}, from {}", report["count"].integer(),
                                    counted(report["dimension"].integer(), "dimension"),
                                    report["points"].text()));
  const std::vector<Json> lowest = report["bounding_box"]["min"].items();
  const std::vector<Json> highest = report["bounding_box"]["max"].items();
  data::Names ranges;
  for (std::size_t k = 0; k < lowest.size(); ++k) {
    ranges.push_back(fmt::format("[{:.7g}, {:.7g}]", lowest[k].number(), highest[k].number()));
  }
  print_entry("bounding box", data::listed(ranges));
  print_entry("duplicates", report["duplicates"].dump());
  if (report["non_finite"].truth()) {
    print_entry("not finite", counted(report["non_finite"].integer(), "point"));
  }
  if (report.has("area")) {
    print_entry("surface",
                fmt::format("{}, area {:.8g}", counted(report["triangles"].integer(), "triangle"),
                            report["area"].number()));
  }
  if (report.has("periodic_box")) {
    print_entry("periodic box",
                box_text(report["periodic_box"]) + " (sums are over open space all the same)");
  }
  print_entry("default --x", report.has("x") ? report["x"].text() : "none");
  print_entry("possible --x", report["vectors"].items().empty()
                                  ? "none"
                                  : data::joined(texts(report["vectors"]), ", "));
}

void print_file(const Json& report) {
  print(report["input"].text());
  print_entry("layout", report["layout"].text());
  if (report.has("pieces")) print_entry("pieces", data::listed(texts(report["pieces"])));
  data::Steps steps;
  for (const Json& step : report["steps"].items()) steps.push_back(step.integer());
  if (!steps.empty()) {
    print_entry("steps",
                fmt::format("{}; this is step {}", data::listed(steps), report["step"].integer()));
  }
  for (const Json& species : report["species"].items()) {
    print_entry("species", fmt::format("{}: {}", species["name"].text(),
                                       counted(species["count"].integer(), "point")));
  }
  if (report.has("count")) print_points(report);
  for (const std::string& dataset : texts(report["datasets"])) print_entry("dataset", dataset);
  for (const std::string& name : report["provenance"].keys()) {
    print_entry(name, report["provenance"][name].text());
  }
  if (report.has("message")) print_entry("note", report["message"].text());
}

int show_file(const InfoRequest& request, const std::string& file) {
  const auto show = [&](const Json& report) {
    request.json ? print(report.dump()) : print_file(report);
  };
  const data::Input input(file);
  if (data::is_result(input.root()) && request.settings.points.empty()) {
    show(describe_result(input.root()));
  } else if (request.settings.step == "all" && !input.steps().empty()) {
    for (const std::int64_t step : input.steps()) {
      show(describe_step(request.settings, input, step).set("steps", data::Steps{step}));
    }
  } else {
    show(describe_step(request.settings, input, chosen_step(request.settings)));
  }
  return exit_done;
}

}  // namespace

std::string library_version() { return Library::linked().api().version; }

int run(const InfoRequest& request) {
  if (request.inputs.empty()) {
    const Json library = Json::parse(Library::linked().describe());
    request.json ? print(library.dump()) : print_library(library);
  }
  int status = exit_done;
  for (const std::string& file : request.inputs) {
    status = std::max(
        status, reporting_failure(file, request.json, [&] { return show_file(request, file); }));
  }
  return status;
}

}  // namespace pairmat::cli
