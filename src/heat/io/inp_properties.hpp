// The tables of a deck: materials and sections, film properties and amplitudes.
#pragma once

#include "heat/io/inp_sets.hpp"

namespace voxphys::physics::heat::inp {

/// Gives every element its section. Only with `transient` do materials need a capacity.
void read_sections(const Deck& deck, const Outline& outline, const std::vector<Instance>& instances,
                   Names& names, bool transient, fem::MeshModel& model);

/// The film coefficient against the temperature of the surface.
fem::Curve read_film_property(const Card& card);

fem::Amplitude read_amplitude(const Card& card);

}  // namespace voxphys::physics::heat::inp
