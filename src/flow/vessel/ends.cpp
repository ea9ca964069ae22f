#include "flow/vessel/ends.hpp"

#include <numeric>

#include "surface/tube_tips.hpp"
#include "voxphys/error.hpp"

namespace voxphys::physics::flow {
namespace {

/// A hole whose radius is above this share of the vessel's may be an end that was not recognised.
constexpr double kMaxLeakShare = 0.35;

/// Small holes have become wall.
std::string leak_note(const std::vector<Leak>& leaks, const Surface& surface) {
  const Leak& widest = std::ranges::max(leaks, {}, &Leak::width);
  const std::string hole =
      fmt::format("{:.2g} mm wide, near {} mm", 2 * widest.width, point_text(widest.centre));
  if (widest.width > kMaxLeakShare * mean_radius(surface)) {
    throw InputError("the surface has a hole that is no end of a tube, {}. Close it", hole);
  }
  return fmt::format("Holes in the wall that were closed: {}. The widest is {}.", leaks.size(),
                     hole);
}

}  // namespace

std::vector<std::string> find_ends(Vessel& vessel, bool is_scan) {
  std::vector<std::string> notes;
  SurfaceEnds ends = find_openings(vessel.surface);
  if (is_scan || ends.openings.size() < 2) {
    if (const auto tips = flatten_tube_tips(vessel.surface, ends.openings); !tips.empty()) {
      notes.push_back(fmt::format("Rounded ends that were cut flat: {}.", tips.size()));
      ends = find_openings(vessel.surface);
    }
  }
  if (!ends.leaks.empty()) notes.push_back(leak_note(ends.leaks, vessel.surface));
  if (ends.openings.size() < 2) {
    throw InputError(
        "the vessel has {} opening, and a flow needs two. Cut its ends off flat, or leave them "
        "open",
        ends.openings.empty() ? "no" : "one");
  }
  vessel.openings = std::move(ends.openings);
  vessel.numbers.resize(vessel.openings.size());
  std::iota(vessel.numbers.begin(), vessel.numbers.end(), 1);
  return notes;
}

std::optional<int> opening_near(const Vessel& vessel, const Vector3& point) {
  std::vector<std::pair<double, int>> distances;
  distances.reserve(vessel.openings.size());
  for (int k = 0; k < std::ssize(vessel.openings); ++k) {
    distances.emplace_back(length(vessel.openings[k].centre - point), k);
  }
  std::ranges::sort(distances);
  const auto [distance, k] = distances[0];
  if (distance < 0.5 * distances[1].first || distance < vessel.openings[k].radius()) return k;
  return std::nullopt;
}

void assign_openings(VesselModel& model, int inlet, const std::vector<int>& closed) {
  Vessel& vessel = model.vessel;
  if (std::ranges::count(closed, inlet) > 0) {
    throw InputError("opening {} cannot be both the inlet and closed", inlet + 1);
  }
  std::vector<Opening> openings{vessel.openings[inlet]};
  for (const int number : vessel.numbers) {
    if (number == inlet + 1 || std::ranges::count(closed, number - 1) > 0) continue;
    openings.push_back(vessel.openings[number - 1]);
    model.outlet_numbers.push_back(number);
  }
  if (model.outlet_numbers.empty()) throw InputError("`closed` leaves no outlet");
  vessel.openings = std::move(openings);
  vessel.numbers = model.outlet_numbers;
  vessel.numbers.insert(vessel.numbers.begin(), inlet + 1);
}

}  // namespace voxphys::physics::flow
