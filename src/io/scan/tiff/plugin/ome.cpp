#include "io/scan/tiff/plugin/ome.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <pugixml.hpp>

#include "core/text.hpp"
#include "io/scan/header.hpp"

namespace voxphys {
namespace {

using Node = pugi::xml_node;

/// Those of this name, under any namespace prefix.
std::vector<Node> children(const Node& parent, std::string_view name) {
  std::vector<Node> found;
  for (const Node child : parent.children()) {
    const std::string_view full = child.name();
    if (full.substr(full.find(':') + 1) == name) found.push_back(child);
  }
  return found;
}

Node child(const Node& parent, std::string_view name) {
  const std::vector<Node> found = children(parent, name);
  return found.empty() ? Node() : found[0];
}

std::int64_t whole_number(const Path& path, const Node& node, const char* name,
                          std::int64_t if_absent) {
  const pugi::xml_attribute attribute = node.attribute(name);
  if (!attribute) return if_absent;
  const double number = parse_number(attribute.value()).value_or(-1);
  if (number < 0 || number > INT32_MAX || number != std::floor(number)) {
    refuse(path, "is corrupt: the {} in its OME-XML is no count", name);
  }
  return static_cast<std::int64_t>(number);
}

/// An image's name may be a patient's, so messages give numbers alone.
Node choose_image(const Path& path, const std::vector<Node>& images, const SliceOptions& options) {
  const std::int64_t number = options.series.value_or(images.size() == 1 ? 1 : 0);
  if (number < 1 || number > std::ssize(images)) {
    refuse(path, "holds {0} OME image{1}. Give `series` with a number from 1 to {0}", images.size(),
           images.size() == 1 ? "" : "s");
  }
  return images[number - 1];
}

/// The planes along the one axis that has several, which makes DimensionOrder immaterial.
std::int64_t count_planes(const Path& path, const Node& pixels, VolumeInfo& info) {
  const std::int64_t samples = whole_number(path, child(pixels, "Channel"), "SamplesPerPixel", 1);
  const std::int64_t slices = whole_number(path, pixels, "SizeZ", 1);
  const std::int64_t times = whole_number(path, pixels, "SizeT", 1);
  const std::int64_t channels = std::max<std::int64_t>(
      whole_number(path, pixels, "SizeC", 1) / std::max<std::int64_t>(samples, 1), 1);
  const std::array counts{slices, channels, times};
  if (std::count(counts.begin(), counts.end(), 1) < 2 || slices == 0 || times == 0) {
    refuse(path, "is 4-D, with {} slices, {} channels and {} time points. Save one volume", slices,
           channels, times);
  }
  if (channels > 1 || times > 1) {
    info.notes.push_back(fmt::format("The file calls its planes {}; they are taken as slices.",
                                     channels > 1 ? "channels" : "time points"));
  }
  return slices * channels * times;
}

void read_voxel_size(const Node& pixels, VolumeInfo& info) {
  Vector3 size{};
  for (int axis = 0; axis < 3; ++axis) {
    const std::string key = fmt::format("PhysicalSize{}", "XYZ"[axis]);
    const auto side = parse_number(pixels.attribute(key.c_str()).value());
    const auto unit = millimetres_in(pixels.attribute((key + "Unit").c_str()).as_string("um"));
    if (!side || !unit) {
      info.notes.push_back(side
                               ? fmt::format("The unit of {} is none of nm, um, mm, cm and m.", key)
                               : fmt::format("The file gives no {}.", key));
      return;
    }
    size[axis] = *side * *unit;
  }
  set_voxel_size(info, size);
}

/// The file that a TiffData names. A renamed file still knows itself by its UUID.
Path file_of(const Path& path, const Node& root, const Node& data) {
  const Node uuid = child(data, "UUID");
  if (!uuid || trimmed(uuid.child_value()) == root.attribute("UUID").value()) return path;
  const Path name = Path(uuid.attribute("FileName").value()).filename();
  if (name.empty()) refuse(path, "has planes in a file that it does not name. Save it as one file");
  return path.parent_path() / name;
}

std::vector<OmeRun> list_runs(const Path& path, const Node& root, const Node& pixels,
                              std::int64_t planes, std::int64_t directories) {
  std::multimap<std::int64_t, OmeRun> by_first_plane;
  for (const Node& data : children(pixels, "TiffData")) {
    const auto number = [&](const char* name, std::int64_t if_absent) {
      return whole_number(path, data, name, if_absent);
    };
    const std::int64_t first = number("FirstZ", 0) + number("FirstC", 0) + number("FirstT", 0);
    const std::int64_t usual = data.attribute("IFD") ? 1 : std::min(directories, planes - first);
    const OmeRun run{file_of(path, root, data), number("IFD", 0),
                     number("PlaneCount", number("NumPlanes", usual))};
    if (run.planes > 0) by_first_plane.emplace(first, run);
  }
  if (by_first_plane.empty()) return {{path, 0, planes}};
  std::vector<OmeRun> runs;
  std::int64_t next = 0;
  for (const auto& [first, run] : by_first_plane) {
    if (first != next) break;
    next += run.planes;
    runs.push_back(run);
  }
  if (next != planes || runs.size() != by_first_plane.size()) {
    refuse(path, "its OME-XML does not list each of its {} planes once. Export it again", planes);
  }
  return runs;
}

}  // namespace

std::optional<OmeVolume> read_ome(const Path& path, std::string_view description,
                                  std::int64_t directories, const SliceOptions& options,
                                  VolumeInfo& info) {
  const auto mentions = [&](const char* text) {
    return description.find(text) != std::string::npos;
  };
  if (description.starts_with("ImageJ=") || !(mentions("<OME") || mentions(":OME "))) return {};
  pugi::xml_document document;
  const pugi::xml_parse_result parsed = document.load_buffer(
      description.data(), description.size(), pugi::parse_default, pugi::encoding_utf8);
  if (!parsed) refuse(path, "its OME-XML is corrupt ({}). Export it again", parsed.description());
  const Node root = document.document_element();
  const std::vector<Node> images = children(root, "Image");
  if (images.empty()) {
    info.notes.emplace_back("The file leaves its OME metadata to another, which is not read.");
    return {};
  }
  if (mentions("<ModuloAlong")) {
    refuse(path, "folds further dimensions into its planes (Modulo). Save one volume");
  }
  const Node pixels = child(choose_image(path, images, options), "Pixels");
  read_voxel_size(pixels, info);
  return OmeVolume{list_runs(path, root, pixels, count_planes(path, pixels, info), directories),
                   whole_number(path, pixels, "SizeX", 0), whole_number(path, pixels, "SizeY", 0),
                   images.size() > 1};
}

}  // namespace voxphys
