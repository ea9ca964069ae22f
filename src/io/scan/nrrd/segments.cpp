#include "io/scan/nrrd/segments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "core/text.hpp"
#include "image/slabs.hpp"

namespace voxphys {
namespace {

/// A segment, and the label that it has in the volume.
struct Choice {
  const Segment* segment;
  double label;
};

class SegmentSource final : public DescribedSource {
 public:
  SegmentSource(std::unique_ptr<VolumeSource> layers, VolumeInfo info,
                const std::vector<Choice>& chosen)
      : DescribedSource(std::move(info)), layers_(std::move(layers)) {
    for (const auto& [segment, label] : chosen) chosen_.emplace_back(*segment, label);
  }

  void read(std::int64_t z, std::span<std::byte> slab) override {
    const std::size_t count = layers_->info().geometry.shape[0] / shape()[0];
    stored_.resize(slab.size() * count);
    layers_->read(z, stored_);
    std::ranges::fill(slab, std::byte{0});
    visit_type(info_.type, [&]<class T>(T /*voxel*/) {
      const std::span<const T> from = voxels_of<T>(stored_);
      const std::span<T> to = writable_voxels_of<T>(slab);
      for (const auto& [segment, label] : chosen_) {
        for (std::size_t i = 0; i < to.size(); ++i) {
          if (from[i * count + segment.layer] == segment.label) to[i] = static_cast<T>(label);
        }
      }
    });
  }

 private:
  std::unique_ptr<VolumeSource> layers_;
  std::vector<std::pair<Segment, double>> chosen_;
  std::vector<std::byte> stored_;
};

std::string names_of(const std::vector<Segment>& segments) {
  std::string names;
  for (const Segment& each : segments) names += (names.empty() ? "'" : ", '") + each.name + "'";
  return names;
}

/// In the order of `labels`.
std::vector<Choice> choose(const Path& path, const std::vector<Segment>& segments,
                           const std::vector<std::string>& labels) {
  std::vector<Choice> chosen;
  for (const std::string& label : labels) {
    const auto number = parse_number(label);
    const auto is_meant = [&](const Segment& each) {
      return number ? each.label == *number : lower_case(each.name) == lower_case(trimmed(label));
    };
    if (const auto count = std::ranges::count_if(segments, is_meant); count != 1) {
      refuse(path, "has {} segments called or labelled '{}'. Give `labels` with some of {}", count,
             label, names_of(segments));
    }
    const Segment* found = &*std::ranges::find_if(segments, is_meant);
    if (std::ranges::count(chosen, found, &Choice::segment) == 0) {
      chosen.push_back({found, found->label});
    }
  }
  if (chosen.empty()) {
    refuse(path,
           "holds segments in several layers, which may overlap. Choose with `labels` among {}",
           names_of(segments));
  }
  return chosen;
}

}  // namespace

std::vector<Segment> read_segments(const HeaderFields& pairs) {
  std::vector<Segment> segments;
  for (std::int64_t i = 0;; ++i) {
    const auto key = [i](std::string_view name) { return fmt::format("Segment{}_{}:", i, name); };
    if (!pairs.has(key("Name")) && !pairs.has(key("ID"))) return segments;
    // Before Slicer 4.11 each segment had a layer of its own.
    const bool labelled = pairs.has(key("LabelValue"));
    segments.push_back({pairs.text(key(pairs.has(key("Name")) ? "Name" : "ID")),
                        pairs.whole_number(key("Layer"), labelled ? 0 : i),
                        static_cast<double>(pairs.whole_number(key("LabelValue"), 1))});
  }
}

std::unique_ptr<VolumeSource> chosen_segments(const Path& path,
                                              std::unique_ptr<VolumeSource> layers, VolumeInfo info,
                                              const std::vector<Segment>& segments,
                                              const std::vector<std::string>& labels) {
  const std::int64_t count = layers->info().geometry.shape[0] / info.geometry.shape[0];
  const double largest = visit_type(
      info.type, []<class T>(T /*voxel*/) -> double { return std::numeric_limits<T>::max(); });
  std::vector<Choice> chosen = choose(path, segments, labels);
  double highest = std::ranges::max(segments, {}, &Segment::label).label;
  for (auto each = chosen.begin(); each != chosen.end(); ++each) {
    const Segment& segment = *each->segment;
    if (std::ranges::count(chosen.begin(), each, each->label, &Choice::label) > 0) {
      each->label = ++highest;
      info.notes.push_back(fmt::format("The segment '{}' shares its label, and is read as {}.",
                                       segment.name, each->label));
    }
    if (segment.layer < 0 || segment.layer >= count || each->label < 1 || each->label > largest) {
      refuse(path, "has no room for the segment '{}' as label {} of layer {}", segment.name,
             each->label, segment.layer);
    }
    info.label_names.emplace_back(segment.name, each->label);
  }
  const auto lies_apart = [&](auto& each) {
    return each.segment->layer != chosen[0].segment->layer;
  };
  if (std::ranges::any_of(chosen, lies_apart)) {
    info.notes.emplace_back("Where segments overlap, the last of `labels` counts.");
  }
  return std::make_unique<SegmentSource>(std::move(layers), std::move(info), chosen);
}

}  // namespace voxphys
