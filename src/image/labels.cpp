#include "image/labels.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "image/slabs.hpp"

namespace voxphys {
namespace {

constexpr std::int64_t kRun = 2048;

/// Whether every voxel of a run of at most kRun equals one of the labels.
template <class T>
bool all_known(const T* voxels, std::int64_t count, const std::vector<double>& labels) {
  std::array<std::uint8_t, kRun> known{};
  for (const double each : labels) {
    const auto label = static_cast<T>(each);
#pragma omp simd
    for (std::int64_t i = 0; i < count; ++i) known[i] |= voxels[i] == label ? 1 : 0;
  }
  std::uint8_t all = 1;
#pragma omp simd reduction(& : all)
  for (std::int64_t i = 0; i < count; ++i) all &= known[i];
  return all != 0;
}

/// Returns whether the list is still one of labels.
bool include(std::vector<double>& labels, double value) {
  if (std::find(labels.begin(), labels.end(), value) != labels.end()) return true;
  labels.push_back(value);
  return std::isfinite(value) && value == std::floor(value) &&
         labels.size() <= LabelCensus::kMaxLabels;
}

template <class T>
bool collect(std::span<const T> voxels, std::vector<double>& labels) {
  for (std::int64_t start = 0; start < std::ssize(voxels); start += kRun) {
    const auto run = voxels.subspan(start, std::min(kRun, std::ssize(voxels) - start));
    if (all_known(run.data(), std::ssize(run), labels)) continue;
    for (const T voxel : run) {
      if (!include(labels, voxel)) return false;
    }
  }
  return true;
}

}  // namespace

void LabelCensus::add(VoxelType type, std::span<const std::byte> slab) {
  if (grey_) return;
  const std::vector<double> before = labels_;
  const std::size_t bytes = voxel_bytes(type);
  std::mutex mutex;
  parallel_pieces(std::ssize(slab) / bytes, [&](std::int64_t begin, std::int64_t end) {
    std::vector<double> found = before;
    const bool labels = visit_type(type, [&]<class T>(T) {
      return collect(voxels_of<T>(slab).subspan(begin, end - begin), found);
    });
    if (found.size() == before.size()) return;
    const std::lock_guard lock(mutex);
    grey_ = grey_ || !labels;
    for (const double label : found) grey_ = grey_ || !include(labels_, label);
  });
}

bool LabelCensus::holds_labels() const {
  return !grey_ && (labels_.size() == 1 || std::count(labels_.begin(), labels_.end(), 0.0) == 1);
}

bool holds_labels(VolumeSource& source, Monitor& monitor) {
  LabelCensus census;
  for_each_slab(source, monitor, "reading", [&](std::int64_t, std::span<const std::byte> slab) {
    census.add(source.info().type, slab);
    return !census.is_grey();
  });
  return census.holds_labels();
}

}  // namespace voxphys
