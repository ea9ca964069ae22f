// Sorts the keywords of a deck by where they belong, and refuses those that are not supported.
#pragma once

#include "heat/io/inp_cards.hpp"

namespace voxphys::physics::heat::inp {

/// A card that opens a block, such as *MATERIAL, and the cards inside.
struct Block {
  /// It is null for the deck itself.
  const Card* head = nullptr;
  Cards cards = {};
};

struct Outline {
  /// Meshes, sets, surfaces and sections: first those of the deck or its assembly, and then for
  /// each instance those of its part and its own.
  std::vector<Block> instances = {{}};
  std::vector<Block> materials, steps;
  /// Amplitudes, film properties, constants, and conditions that precede the steps.
  Cards model;
};

Outline outline_of(const Deck& deck);

/// Returns the cards with this name.
Cards named(const Cards& cards, std::string_view name);

}  // namespace voxphys::physics::heat::inp
