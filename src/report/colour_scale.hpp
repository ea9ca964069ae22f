// From a field's values to colours, by way of one byte for each voxel.
#pragma once

#include "report/picture.hpp"

namespace voxphys {

struct ColourScale {
  /// Codes run from 1 to this. 0 stands for no voxel.
  static constexpr int kLevels = 96;

  /// It includes the unit, as in "Temperature (K)".
  std::string name;
  double low = 0;
  double high = 1;

  /// Values beyond the ends get the ends' codes.
  std::uint8_t code(double value) const;
};

/// A scale from 0 to a round number that is not below `value`.
ColourScale scale_up_to(std::string name, double value);

/// The colour of each code: white, and then from blue through yellow to red.
const std::vector<Rgb>& palette();

constexpr int kColourBarHeight = 140;

/// Draws it across the bottom of the picture.
void draw_colour_bar(Picture& picture, const ColourScale& scale);

}  // namespace voxphys
