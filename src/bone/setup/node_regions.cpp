#include "bone/setup/node_regions.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/text.hpp"
#include "image/label_sets.hpp"

namespace voxphys::physics::bone {
namespace {

std::string interval_text(int axis, const NodeInterval& nodes) {
  const auto bound = [](const auto& index) { return index ? std::to_string(*index) : ""; };
  return fmt::format("{}={}{}", "xyz"[axis], bound(nodes.first),
                     nodes.first == nodes.last ? "" : ":" + bound(nodes.last));
}

std::string spelt_out(const NodeRegion& region, char letter, const AxisValues& values) {
  const std::array intervals{region.x, region.y, region.z};
  std::vector<std::string> words;
  for (int axis = 0; axis < 3; ++axis) {
    const NodeInterval& nodes = intervals[axis];
    if (nodes.first || nodes.last) words.push_back(interval_text(axis, nodes));
  }
  if (!region.labels.empty()) {
    words.push_back(fmt::format("label={}", fmt::join(region.labels, ",")));
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (values[axis]) words.push_back(fmt::format("{}{}={}", letter, "xyz"[axis], *values[axis]));
  }
  return fmt::format("{}", fmt::join(words, " "));
}

NodeRange range_of(const NodeRegion& region, const Index3& shape) {
  const std::array intervals{region.x, region.y, region.z};
  NodeRange range;
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t low = range.low[axis] = intervals[axis].first.value_or(0);
    const std::int64_t high = range.high[axis] = intervals[axis].last.value_or(shape[axis]);
    const std::string word = interval_text(axis, intervals[axis]);
    if (std::min(low, high) < 0 || std::max(low, high) > shape[axis]) {
      throw InputError("'{}' must name nodes from 0 to {}, as A or A:B", word, shape[axis]);
    }
    if (low > high) throw InputError("'{}' must give the lower node first", word);
  }
  return range;
}

double label_of(std::string_view name, const VolumeInfo& regions) {
  if (const auto number = parse_number(name)) return *number;
  for (const auto& [known, label] : regions.label_names) {
    if (lower_case(known) == lower_case(name)) return label;
  }
  throw InputError("'{}' is neither a number nor the name of a label", name);
}

/// The voxels that have any of the labels.
Mask labelled_voxels(const std::vector<std::string>& names, const ScanModel& scan,
                     Monitor& monitor) {
  if (!scan.regions) throw InputError("label= needs `regions`, or a scan with several labels");
  std::vector<double> labels(names.size());
  std::ranges::transform(names, labels.begin(), [&](std::string_view name) {
    return label_of(name, scan.regions->info());
  });
  Mask region = voxels_with(*scan.regions, labels, monitor);
  const std::vector<double> found = labels_within(*scan.regions, region, "the regions", monitor);
  for (const double label : labels) {
    if (!std::ranges::binary_search(found, label))
      throw InputError("no voxel has the label {}", label);
  }
  return region;
}

Support placed(Support support, const NodeRegion& region, bool is_load, const ScanModel& scan,
               Monitor& monitor) {
  try {
    const auto is_finite = [](const auto& value) { return std::isfinite(value.value_or(0)); };
    if (support.values == AxisValues{} || !std::ranges::all_of(support.values, is_finite)) {
      throw InputError("it needs a finite value along x, y or z");
    }
    const Model& model = scan.model;
    const NodeRange range = range_of(region, model.bone.shape());
    const bool has_labels = !region.labels.empty();
    const Mask labelled = has_labels ? labelled_voxels(region.labels, scan, monitor) : Mask();
    const Mask* voxels = has_labels ? &labelled : nullptr;
    support.nodes = std::make_shared<const NodeSet>(
        is_load ? NodeSet::loaded(model.bone, range, voxels, model.voxel_size)
                : NodeSet::held(model.bone, range, voxels));
    if (support.nodes->empty()) throw InputError("the region touches no bone");
    return support;
  } catch (const InputError& error) {
    throw InputError("in '{}', {}", support.text, error.what());
  }
}

}  // namespace

std::string text_of(const BoneSupport& support) {
  return support.text.empty() ? spelt_out(support.region, 'u', support.displacement) : support.text;
}

std::string text_of(const BoneLoad& load) {
  return load.text.empty() ? spelt_out(load.region, 'f', load.force) : load.text;
}

Support place_on(const ScanModel& scan, const BoneSupport& support, Monitor& monitor) {
  return placed({text_of(support), nullptr, support.displacement}, support.region, false, scan,
                monitor);
}

Support place_on(const ScanModel& scan, const BoneLoad& load, Monitor& monitor) {
  return placed({text_of(load), nullptr, load.force}, load.region, true, scan, monitor);
}

}  // namespace voxphys::physics::bone
