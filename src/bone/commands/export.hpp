// voxphys export: the model and test of `bone` as an Abaqus deck.
#pragma once

#include "bone/commands/bone_loading.hpp"
#include "bone/io/abaqus_deck.hpp"

namespace voxphys {

struct ExportOptions {
  ModelOptions model;
  std::string output;
  LoadingOptions loading;
  RunOptions run;
};

struct ExportResult : Result {
  Test test = Test::kAxial;
  /// Only the first rank has them.
  DeckCounts counts;
  std::int64_t dropped_voxels = 0;
};

OptionList describe(ExportOptions& options);
ExportResult export_deck(const ExportOptions& options, Session& session);
void to_json(Json& json, const ExportResult& result);
Command export_command();

}  // namespace voxphys
