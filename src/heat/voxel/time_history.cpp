#include "heat/voxel/time_history.hpp"

#include <algorithm>
#include <cmath>

namespace voxphys::physics::heat {

TimeHistory::TimeHistory(std::vector<Point> points, double period)
    : points_(std::move(points)), integrals_{0}, period_(period) {
  const auto [minimum, maximum] = std::ranges::minmax(points_, {}, &Point::value);
  range_ = {minimum.value, maximum.value};
  for (std::size_t i = 1; i < points_.size(); ++i) {
    const Point& a = points_[i - 1];
    const Point& b = points_[i];
    integrals_.push_back(integrals_.back() + (b.time - a.time) * (a.value + b.value) / 2);
  }
}

std::size_t TimeHistory::next_point(double time) const {
  return std::ranges::lower_bound(points_, time, {}, &Point::time) - points_.begin();
}

double TimeHistory::value(double time) const {
  const std::size_t next = next_point(time);
  if (next == 0) return points_.front().value;
  if (next == points_.size()) return points_.back().value;
  const Point& a = points_[next - 1];
  const Point& b = points_[next];
  return std::lerp(a.value, b.value, (time - a.time) / (b.time - a.time));
}

double TimeHistory::integral(double time) const {
  const std::size_t before = std::max<std::size_t>(next_point(time), 1) - 1;
  const Point& a = points_[before];
  return integrals_[before] + (time - a.time) * (a.value + value(time)) / 2;
}

double TimeHistory::unwind(double& time) const {
  if (period_ == 0) return 0;
  const double periods = std::max(0.0, std::ceil((time - points_.front().time) / period_) - 1);
  time -= periods * period_;
  return periods;
}

double TimeHistory::bend(double from, double to) const {
  return std::abs(mean(from, to) - (at(from) + at(to)) / 2);
}

double TimeHistory::at(double time) const {
  if (is_constant()) return 1;
  unwind(time);
  return value(time);
}

double TimeHistory::mean(double from, double to) const {
  if (is_constant()) return 1;
  const double length = to - from;
  const double periods = unwind(to) - unwind(from);
  // On one straight piece, a difference of integrals would make a constant flicker.
  if (periods == 0 && next_point(std::nextafter(from, to)) == next_point(to)) {
    return value((from + to) / 2);
  }
  return (periods * integral(points_.front().time + period_) + integral(to) - integral(from)) /
         length;
}

}  // namespace voxphys::physics::heat
