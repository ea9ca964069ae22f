#pragma once

#include <optional>
#include <string>

namespace voxphys {

constexpr double kAbsoluteZero = -273.15;
/// In C. No input exceeds it.
constexpr double kHighestTemperature = 1e6;

/// In SI units, with temperatures in C. What a steady problem does not need may be 0.
struct ThermalMaterial {
  double label = 0;
  std::string name = {};
  double conductivity = 0;
  double density = 0;
  double specific_heat = 0;
  /// The volume of blood that passes through a volume of tissue in a second.
  double perfusion = 0;
  /// In W/m^3.
  double metabolism = 0;
  std::optional<double> initial = {};
};

}  // namespace voxphys
