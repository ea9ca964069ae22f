#include "jobs/heat_deck.hpp"

namespace voxphys {

OptionList describe(HeatDeckOptions& /*options*/) {
  return grouped("For a deck", {});
}

HeatResult heat_deck(const std::string& path, const HeatDeckOptions& /*options*/,
                     const HeatSettings& /*settings*/, JobRun& /*run*/) {
  refuse(path, "this build solves no decks");
}

}  // namespace voxphys
