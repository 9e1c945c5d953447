// What the commands that run an operator say about it.
#pragma once

#include <functional>
#include <string>

#include "cli/json.hpp"
#include "cli/problem.hpp"

namespace pairmat::cli {

// The library's description, with the datasets that were used and any periodic box.
Json describe_run(const Problem& problem, const Operator& op);

// "1000 x 1000 points, laplace, double, exact on cpu (its name)"
std::string headline(const Json& run);

// The tolerance and how it was kept, coincident points, and a periodic box that the sum ignores.
data::Names remarks(const Json& run);

std::string box_text(const Json& edges);

// "lengthscale", "variance=1"
data::Names parameter_names(const Json& kernel);

// The numbers of a comparison with the CPU reference.
void add_validation(Json& report, const Problem& problem, const Validation& validation);
std::string validation_text(const Json& report);

// Prints the report as JSON or as text, and returns the exit status. A report that says it has not
// passed is a numerical failure.
int run_and_report(const std::string& file, bool json, const std::function<Json()>& make_report,
                   const std::function<void(const Json&)>& print_text);

// Throws NumericalError, naming the row.
void require_finite(const data::Array& y);

// Makes a product on the operator stop after Ctrl-C, and tell how far it is.
void watch(Operator& op, std::function<void(double)> on_progress);

}  // namespace pairmat::cli
