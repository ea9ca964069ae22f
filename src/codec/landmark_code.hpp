// The bits of a plane: its settings, and for each level the quadtree from the largest nodes down
// and then the pixels of its leaves.
#pragma once

#include "codec/contexts.hpp"

namespace voxphys::physics::codec {

/// Sizes up to this are coded in unary.
constexpr int kUnarySizes = 6;

/// A step has 7 significant bits in the stream. This is the nearest such one.
int coded_step(double step);
/// A reader throws an InputError for settings out of range.
template <class Coder>
PlaneSettings code_settings(Coder& coder, const PlaneSettings& settings);

/// The level must be prepared. It is cut into a band of rows for each coder and model, and they run
/// side by side. Readers replace its landmarks, and throw an InputError for bytes that no writer
/// gave.
template <class Coder>
void code_landmarks(std::span<Coder> coders, std::span<Model> models, Pyramid& pyramid, int level);

}  // namespace voxphys::physics::codec
