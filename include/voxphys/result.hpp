// What the result of every command can do. None of it solves again.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "voxphys/array.hpp"
#include "voxphys/run.hpp"
#include "voxphys/volume.hpp"

namespace VOXPHYS_API voxphys {

struct FieldVolume {
  std::string name;
  /// 1 for a scalar, 3 for a vector (x, y, z), or 6 for a tensor (xx, yy, zz, yz, zx, xy).
  int components = 1;
  /// One whole volume after another, with 0 outside the model.
  Array<float> values;
};

/// A field that lies on no grid, with a row for each node or element.
struct FieldTable {
  std::string name;
  int columns = 1;
  std::variant<Array<double>, Array<float>, Array<std::int32_t>> values;
};

struct Fields {
  std::vector<FieldVolume> volumes;
  std::vector<FieldTable> tables;
  /// Where the volumes lie.
  Geometry geometry;
};

/// The energy to solution.
struct EnergyUse {
  double joules = 0;
  /// Whether any of it is watts times seconds, or scaled from one machine to others.
  bool is_estimate = false;
  /// Empty if no sensor could be read and no watts were given.
  std::vector<std::string> sources;
};

/// How a job ran.
struct RunRecord {
  std::string command;
  /// Empty for a job that opened none.
  std::string device;
  int ranks = 1;
  int threads = 1;
  std::vector<std::string> notes;
  /// The names of the files in the output folder, and their sizes and checksums.
  std::vector<std::string> files;
  std::vector<std::pair<std::string, std::string>> checksums;
  std::vector<std::pair<std::string, double>> stage_seconds;
  double seconds = 0;
  EnergyUse energy;
};

struct KeptResult;

/// Copies share what the result keeps. With several ranks, all of them call fields(), report() and
/// save() together, and only the first gets the outcome.
struct Result {
  /// What the program prints with --json, and without it.
  std::string json() const;
  std::string summary() const;

  bool has_fields() const;
  bool has_report() const;
  /// The fields that the options chose. There are none unless has_fields().
  Fields fields(Monitor& monitor = quiet_session().monitor) const;
  /// The page report.html, with its pictures inside. It is empty unless has_report().
  std::string report(Monitor& monitor = quiet_session().monitor) const;
  /// Writes what the option `out` would have: result.json, the fields and the report.
  void save(const std::filesystem::path& folder, bool overwrite = false,
            Monitor& monitor = quiet_session().monitor) const;

  RunRecord record;
  std::shared_ptr<KeptResult> kept;
};

}  // namespace VOXPHYS_API voxphys
