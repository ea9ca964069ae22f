// What every command takes: whom it reports to, and how it runs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "voxphys/communicator.hpp"
#include "voxphys/monitor.hpp"

namespace VOXPHYS_API voxphys {

/// A member of an options struct that has a default, and knows whether a value was given instead.
/// Assigning to it counts as giving it, even if the value equals the default.
template <class T>
class Defaulted {
 public:
  Defaulted(T value) : value_(std::move(value)) {}

  static Defaulted by_default(T value) {
    Defaulted member(std::move(value));
    member.given_ = false;
    return member;
  }

  operator const T&() const { return value_; }
  const T& operator*() const { return value_; }
  bool given() const { return given_; }

 private:
  T value_;
  bool given_ = true;
};

/// Declares a default, as in `Defaulted<double> strain = by_default(0.01);`.
template <class T>
Defaulted<T> by_default(T value) {
  return Defaulted<T>::by_default(std::move(value));
}

/// The arithmetic of a solver's vectors.
enum class Precision { kSingle, kDouble };

enum class DeviceChoice { kAuto, kCpu, kOpenCl, kCuda };

/// The options that every command has.
struct RunOptions {
  std::optional<std::string> out;
  bool overwrite = false;
  std::optional<std::int64_t> threads;
  DeviceChoice device = DeviceChoice::kAuto;
  bool no_report = false;
  std::optional<double> watts = {};
};

/// Whom a job reports to, and the ranks that it runs on. The monitor need only outlive the call.
/// A communicator of several ranks must outlive the result too.
struct Session {
  Monitor& monitor;
  Communicator& ranks;
  /// Whether a result keeps what its fields, its report and save() need. Without that it holds only
  /// its numbers, and the job does no work for outputs that it does not write.
  bool keeps_outputs = true;
};

/// One process that reports to nobody.
Session& quiet_session();

}  // namespace VOXPHYS_API voxphys
