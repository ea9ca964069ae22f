// Reads a heat transfer deck (.inp) of Abaqus or CalculiX. docs/heat-decks.md lists the keywords.
#pragma once

#include "heat/mesh/model.hpp"
#include "io/file/bytes.hpp"
#include "voxphys/monitor.hpp"

namespace voxphys::physics::heat {

struct InpOptions {
  /// Replaces the increments of every transient step.
  std::optional<double> time_step = {};
  /// Nodes and sets of nodes to watch, named as in a step of the deck.
  std::vector<std::string> watched = {};
};

struct InpModel {
  fem::MeshModel model;
  /// The nodes that the options name, and those of small sets whose history the deck asks for.
  std::vector<std::uint32_t> watched;
  std::vector<std::string> notes;
  /// The size of all its files.
  std::int64_t bytes = 0;
};

/// Every mistake is an InputError with its file and line.
InpModel read_inp(const Path& path, const InpOptions& options, Monitor& monitor);

}  // namespace voxphys::physics::heat
