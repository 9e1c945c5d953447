// The library's reports as JSON text. docs/c-interface.md lists their keys.
#pragma once

#include <string>

#include "plugin/inspection.hpp"
#include "plugin/operator.hpp"

namespace pairmat {

std::string operator_json(const OperatorReport& report);
std::string inspection_json(const Inspection& inspection);
std::string solve_json(const solving::SolveReport& report);
std::string preconditioner_json(const solving::InverseReport& report);
std::string library_json();

}  // namespace pairmat
