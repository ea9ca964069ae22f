#include "image/label_sets.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "core/threads.hpp"
#include "image/slabs.hpp"

namespace voxphys {

Mask voxels_with(VolumeSource& source, const std::vector<double>& labels, Monitor& monitor) {
  const VolumeInfo& info = source.info();
  const Index3& shape = info.geometry.shape;
  Mask found(shape);
  for_each_slab(source, monitor, "labels", [&](std::int64_t z, std::span<const std::byte> slab) {
    visit_type(info.type, [&]<class T>(T) {
      const std::span voxels = voxels_of<T>(slab);
      parallel_for(std::ssize(voxels) / shape[0], [&](std::int64_t row) {
        for (std::int64_t x = 0; x < shape[0]; ++x) {
          const T value = voxels[row * shape[0] + x];
          if (labels.empty() ? value != 0 : std::ranges::count(labels, value) > 0) {
            found.set(x, row % shape[1], z + row / shape[1]);
          }
        }
      });
    });
    return true;
  });
  return found;
}

std::vector<double> labels_within(VolumeSource& source, const Mask& mask, std::string_view what,
                                  Monitor& monitor) {
  constexpr std::size_t kMaxLabels = 4096;
  constexpr double kLargestLabel = 1 << 24;
  const VolumeInfo& info = source.info();
  std::set<double> found;
  double last = std::nan("");
  const auto add = [&](double value) {
    if (value != std::floor(value) || std::abs(value) >= kLargestLabel) {
      throw InputError("{} must hold labels, and {} is not a whole number below 2^24", what, value);
    }
    found.insert(last = value);
    if (found.size() > kMaxLabels) {
      throw InputError("{} must hold at most {} labels, not grey values", what, kMaxLabels);
    }
  };
  for_each_slab(source, monitor, "labels", [&](std::int64_t z, std::span<const std::byte> slab) {
    visit_type(info.type, [&]<class T>(T) {
      for (std::size_t at = 0; at < slab.size(); at += info.slice_bytes()) {
        const std::span slice = voxels_of<T>(slab.subspan(at));
        mask.for_each_in_slice(z++, [&](std::int64_t x, std::int64_t y) {
          if (const double value = slice[y * mask.shape()[0] + x]; value != last) add(value);
        });
      }
    });
    return true;
  });
  return {found.begin(), found.end()};
}

std::string listed(const std::vector<double>& labels) {
  constexpr std::size_t kShown = 12;
  return fmt::format("{}{}",
                     fmt::join(std::span(labels).first(std::min(kShown, labels.size())), ", "),
                     labels.size() > kShown ? " and more" : "");
}

void intersect(Mask& mask, const Mask& other) {
  parallel_for(mask.shape()[2], [&](std::int64_t z) {
    std::uint64_t* words = mask.row(0, z);
    std::transform(words, words + mask.shape()[1] * mask.row_words(), other.row(0, z), words,
                   std::bit_and{});
  });
}

void subtract(Mask& from, const Mask& taken) {
  const std::int64_t words = from.row_words() * from.shape()[1] * from.shape()[2];
  for (std::int64_t i = 0; i < words; ++i) from.row(0, 0)[i] &= ~taken.row(0, 0)[i];
}

}  // namespace voxphys
