#include "bone/commands/bone_fields.hpp"

#include "bone/elastic/rigid_motion.hpp"

namespace voxphys {
namespace {

struct Offer {
  const char* option;
  Field::Kind kind;
  std::uint32_t quantity;
};

constexpr std::array<Offer, 6> kOffers{{
    {"sed", Field::kScalar, kEnergyDensity},
    {"von-mises", Field::kScalar, kVonMises},
    {"effective-strain", Field::kScalar, kEffectiveStrain},
    {"displacement", Field::kVector, kDisplacement},
    {"strain", Field::kEngineeringTensor, kStrain},
    {"stress", Field::kTensor, kStress},
}};

}  // namespace

bool FieldOptions::wants(std::string_view field) const {
  return is_chosen(fields, field);
}

OptionList describe(FieldOptions& options) {
  std::vector<std::string> offers(kOffers.size());
  std::ranges::transform(kOffers, offers.begin(), &Offer::option);
  return grouped(
      "Fields", {fields_option(options.fields, offers), field_format_option(options.field_format)});
}

std::vector<Field> bone_fields(const FieldOptions& options, Analysis& analysis,
                               const LoadCase& load, double factor) {
  std::vector<Field> fields;
  for (const Offer& offer : kOffers) {
    if (!options.wants(offer.option)) continue;
    Field& field = fields.emplace_back(Field{offer.option, offer.kind, {}});
    std::ranges::replace(field.name, '-', '_');
    if (offer.quantity != kDisplacement) {
      field.values = [&analysis, factor, first = offer.quantity](int component) {
        return analysis.field(first + component, factor);
      };
      continue;
    }
    const auto settled = std::make_shared<std::optional<std::array<Array<float>, 3>>>();
    field.values = [&analysis, &load, factor, settled](int component) {
      if (!*settled) *settled = settled_displacements(analysis, load, factor);
      return (**settled)[component];
    };
  }
  return fields;
}

}  // namespace voxphys
