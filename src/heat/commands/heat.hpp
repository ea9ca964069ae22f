// voxphys heat: conduction, steady or through time, on an Abaqus deck or on a scan.
#pragma once

#include "heat/commands/heat_deck.hpp"
#include "heat/commands/heat_scan.hpp"

namespace voxphys {

struct HeatOptions {
  /// `scan.scan` names the input, which is a deck if it ends in .inp.
  ScanOptions scan;
  HeatSettings settings;
  HeatDeckOptions deck;
  HeatScanOptions voxels;
  RunOptions run;
};

OptionList describe(HeatOptions& options);
HeatResult heat(const HeatOptions& options, Session& session);
Command heat_command();

}  // namespace voxphys
