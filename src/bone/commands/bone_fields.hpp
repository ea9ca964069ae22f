// The fields of a solved bone model that users can ask for.
#pragma once

#include "bone/elastic/analysis.hpp"
#include "job/field_files.hpp"

namespace voxphys {

struct FieldOptions {
  std::vector<std::string> fields{"sed"};
  std::string field_format = "nii.gz";

  bool wants(std::string_view field) const;
};

OptionList describe(FieldOptions& options);

/// The wanted fields at `factor` times the last load. They refer to the analysis and the load.
std::vector<Field> bone_fields(const FieldOptions& options, Analysis& analysis,
                               const LoadCase& load, double factor);

}  // namespace voxphys
