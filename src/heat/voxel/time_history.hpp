// A time history: a factor on a load or a temperature that changes with time.
#pragma once

#include <cstdint>
#include <vector>

namespace voxphys::physics::heat {

/// Times that differ by less than this share count as equal, since a sum of steps is rounded.
constexpr double kTimeRounding = 1e-9;

/// Returns how many of the equal intervals have ended at this share of the whole time.
inline std::int64_t intervals_ended(double share, std::int64_t intervals) {
  return static_cast<std::int64_t>(share * intervals * (1 + kTimeRounding));
}

/// It is linear between its points, and constant beyond them. Two points at one time make a jump.
class TimeHistory {
 public:
  struct Point {
    double time, value;
  };

  /// This one is always 1.
  TimeHistory() = default;
  /// The times must not fall. With a `period`, what follows the first point repeats after so long.
  explicit TimeHistory(std::vector<Point> points, double period = 0);

  bool is_constant() const { return points_.empty(); }
  /// The minimum and the maximum value.
  std::pair<double, double> range() const { return range_; }
  double span() const { return range_.second - range_.first; }
  /// At a jump, it gives the value before the jump.
  double at(double time) const;
  /// The mean is exact, so that no step of any length loses energy.
  double mean(double from, double to) const;
  /// Returns how far that mean lies from the mean of the two ends, which is 0 on a straight piece.
  double bend(double from, double to) const;

 private:
  /// These two take a time within the first period. The integral starts at the first point.
  double integral(double time) const;
  double value(double time) const;
  /// Takes the whole periods off the time, and returns their number.
  double unwind(double& time) const;
  std::size_t next_point(double time) const;

  std::vector<Point> points_;
  std::vector<double> integrals_;
  double period_ = 0;
  std::pair<double, double> range_{1, 1};
};

}  // namespace voxphys::physics::heat
