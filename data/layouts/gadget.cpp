// Snapshots of GADGET, AREPO, GIZMO and SWIFT, in one file or in pieces name.K.hdf5.
#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>

#include "data/error.hpp"
#include "data/layouts/layout.hpp"
#include "data/paths.hpp"

namespace pairmat::data {
namespace {

using hdf5::Object;

constexpr const char* type_prefix = "PartType";

double entry_for_type(const Object& header, const char* attribute, std::int64_t type) {
  const std::vector<double> values = header.numbers(attribute);
  return type >= 0 && type < std::ssize(values) ? values[type] : 0;
}

Names find_pieces(const Object& header) {
  const double count = header.number("NumFilesPerSnapshot").value_or(1);
  // SWIFT's virtual file joins the pieces itself.
  if (!(count > 1) || header.number("Virtual").value_or(0) != 0) return {header.file()};
  const std::filesystem::path file = header.file();
  const auto number = number_after(".", file.stem().extension().string());
  if (!number || static_cast<double>(*number) >= count) {
    // Tools that join the pieces often keep their header, so the totals decide.
    return {header.file()};
  }
  Names pieces;
  for (int k = 0; k < count; ++k) {
    pieces.push_back(file.parent_path() / fmt::format("{}.{}{}", file.stem().stem().string(), k,
                                                      file.extension().string()));
    if (!std::filesystem::exists(pieces.back())) {
      refuse("{}: /Header says that the snapshot has {} pieces, but {} is missing", header.file(),
             count, pieces.back());
    }
  }
  return pieces;
}

class Gadget final : public Layout {
 public:
  explicit Gadget(Object root)
      : root_(std::move(root)), header_(root_.at("Header")), pieces_(find_pieces(header_)) {
    for (const std::string& piece : pieces_) add_piece(Object::open(piece));
    check_totals();
  }

  std::string name() const override { return "GADGET"; }
  Names pieces() const override { return pieces_.size() > 1 ? pieces_ : Names{}; }
  bool species_form_one_cloud() const override { return true; }

  Names species(std::int64_t) const override {
    Names names;
    for (const auto& [type, shares] : types_) names.push_back(type_prefix + std::to_string(type));
    return names;
  }

  Field points(const Part& part) const override { return quantity(part, "Coordinates").value(); }

  Names quantities(const Part& part) const override {
    Names names = Object::open(shares_of(part).front().file).at(part.species).children();
    if (!contains(names, "Masses") && masses_or_charges(part)) names.emplace_back("Masses");
    return names;
  }

  std::optional<Field> quantity(const Part& part, const std::string& name) const override {
    std::vector<Field> fields;
    for (const Share& share : shares_of(part)) {
      const Object group = Object::open(share.file).at(part.species);
      std::optional<Field> field = find_field(group, name);
      if (!field && lower_case(name) == "masses") field = other_masses(group, part, share.count);
      if (!field && fields.empty()) return std::nullopt;
      if (!field) refuse("{} has no {}, though other pieces have", group.label(), name);
      if (field->rows() != share.count) {
        refuse("{} has {} rows, but Coordinates has {}", field->label(), field->rows(),
               share.count);
      }
      fields.push_back(*field);
    }
    return stacked(fields);
  }

  std::optional<Field> masses_or_charges(const Part& part) const override {
    return quantity(part, "Masses");
  }

  std::optional<Field> at_path(const std::string& path, const ChosenStep&) const override {
    // SWIFT links names such as /DMParticles to the types.
    const std::string group = last_name(root_.link_target(parent_path(path).substr(1)));
    if (!contains(species(0), group)) return std::nullopt;
    return quantity({0, group}, last_name(path));
  }

  std::vector<double> periodic_box(const Part&) const override {
    for (const auto& [group, flag] : {std::pair{"RuntimePars", "PeriodicBoundariesOn"},
                                      {"Parameters", "PeriodicBoundariesOn"},
                                      {"Parameters", "InitialConditions:periodic"}}) {
      const std::optional<Object> settings = root_.find(group);
      if (settings && (settings->number(flag) == 0 || settings->text(flag) == "0")) return {};
    }
    std::vector<double> edges = header_.numbers("BoxSize");
    if (edges.empty() || edges.front() <= 0) return {};
    if (edges.size() == 1) edges.assign(3, edges.front());
    return edges;
  }

 private:
  // One piece's particles of one type.
  struct Share {
    std::string file;
    std::int64_t count;
  };

  const std::vector<Share>& shares_of(const Part& part) const {
    return types_.at(number_after(type_prefix, part.species).value());
  }

  void add_piece(const Object& piece) {
    const Object header = piece.at("Header");
    if (header.number("Time") != header_.number("Time")) {
      refuse("{}: /Header has another Time than {}, so they are not one snapshot", piece.file(),
             root_.file());
    }
    for (const std::string& group : piece.children()) {
      const auto type = number_after(type_prefix, group);
      if (!type || group != type_prefix + std::to_string(*type)) continue;
      // Tracers have no coordinates of their own.
      const std::optional<Field> coordinates = find_field(piece.at(group), "Coordinates");
      if (!coordinates && !piece.at(group).children().empty()) without_positions_.push_back(*type);
      if (coordinates && coordinates->rows() > 0) {
        types_[*type].push_back({piece.file(), std::min(coordinates->rows(), max_rows + 1)});
      }
    }
  }

  void check_totals() const {
    // A cut-out or a single file may keep the totals of the run that it came from.
    if (header_.number("NumFilesPerSnapshot").value_or(1) <= 1) return;
    for (std::int64_t type = 0; type < std::ssize(header_.numbers("NumPart_Total")); ++type) {
      if (std::ranges::count(without_positions_, type) > 0) continue;
      double total = entry_for_type(header_, "NumPart_Total", type);
      if (total < 0x1p32) total += 0x1p32 * entry_for_type(header_, "NumPart_Total_HighWord", type);
      double found = 0;
      if (types_.contains(type)) {
        for (const Share& share : types_.at(type)) found += static_cast<double>(share.count);
      }
      if (found < total) {
        refuse(
            "{}: /Header counts {} particles of {}{}, but only {} are here: a piece of the "
            "snapshot is missing, or not named like NAME.0.hdf5",
            root_.file(), total, type_prefix, type, found);
      }
    }
  }

  std::optional<Field> other_masses(const Object& group, const Part& part,
                                    std::int64_t count) const {
    // SWIFT's black holes, and EAGLE's spelling.
    for (const char* name : {"DynamicalMasses", "Mass"}) {
      if (std::optional<Field> field = find_field(group, name)) return field;
    }
    const std::int64_t type = number_after(type_prefix, part.species).value();
    const double mass = entry_for_type(header_, "MassTable", type);
    if (mass == 0) return std::nullopt;
    Field masses = repeated(constant(mass), 0, count);
    masses.file = root_.file();
    return named(masses, fmt::format("MassTable[{}]", type));
  }

  Object root_;
  Object header_;
  Names pieces_;
  std::map<std::int64_t, std::vector<Share>> types_;
  std::vector<std::int64_t> without_positions_;
};

}  // namespace

std::unique_ptr<Layout> gadget_layout(const Object& root) {
  if (!root.has("Header")) return nullptr;
  const auto is_type = [](const std::string& name) {
    return number_after(type_prefix, name).has_value();
  };
  if (!root.at("Header").has_attribute("NumPart_ThisFile") &&
      std::ranges::none_of(root.children(), is_type)) {
    return nullptr;
  }
  return std::make_unique<Gadget>(root);
}

}  // namespace pairmat::data
