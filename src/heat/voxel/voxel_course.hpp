// A factor that changes with time.
#pragma once

#include <cstdint>
#include <vector>

namespace voxphys {

/// How many of so many equal intervals have ended at this share of the whole. A sum of steps may
/// fall short of an end by its rounding.
inline std::int64_t intervals_ended(double share, std::int64_t intervals) {
  return static_cast<std::int64_t>(share * intervals * (1 + 1e-9));
}

/// Linear between its points, and constant beyond them. Two points at one time make a jump.
class TimeCourse {
 public:
  struct Point {
    double time, value;
  };

  /// Always 1.
  TimeCourse() = default;
  /// Times do not fall. With a `period`, what follows the first point repeats after so long.
  explicit TimeCourse(std::vector<Point> points, double period = 0);

  bool is_constant() const { return points_.empty(); }
  /// The least and the greatest value.
  std::pair<double, double> range() const { return range_; }
  double span() const { return range_.second - range_.first; }
  /// At a jump, the value before it.
  double at(double time) const;
  /// Exact, so that no step of any length loses energy.
  double mean(double from, double to) const;
  /// The distance of that from the mean of the two ends.
  double bend(double from, double to) const;

 private:
  /// From the first point on, for one period.
  double integral(double time) const;
  double value(double time) const;
  /// The whole periods before the time, which it takes away.
  double unwind(double& time) const;
  std::size_t next_point(double time) const;

  std::vector<Point> points_;
  std::vector<double> integrals_;
  double period_ = 0;
  std::pair<double, double> range_{1, 1};
};

}  // namespace voxphys
