#include "image/phantom/phantom.hpp"

#include <cmath>

#include "image/convert.hpp"
#include "scan/commands/commands.hpp"
#include "scan/commands/scan_summary.hpp"

namespace voxphys {
namespace {

std::unique_ptr<VolumeSource> generate(const PhantomOptions& options) {
  TrabecularPhantom bone;
  bone.shape = whole_per_axis(options.size, "--size");
  if (!options.voxel_size.empty()) bone.voxel_size = per_axis(options.voxel_size, "--voxel-size");
  if (options.kind == PhantomKind::kSolid) return solid_phantom(bone.shape, bone.voxel_size);
  bone.volume_fraction = options.volume_fraction;
  bone.seed = options.seed;
  if (options.strut_thickness) {
    const double side = std::cbrt(bone.voxel_size[0] * bone.voxel_size[1] * bone.voxel_size[2]);
    // It is rounded, so that 0.045 mm in voxels of 0.03 mm is 1.5 and no less.
    constexpr double kStepsPerVoxel = 1e6;
    bone.strut_voxels =
        std::round(*options.strut_thickness / side * kStepsPerVoxel) / kStepsPerVoxel;
  }
  return trabecular_phantom(bone);
}

/// The scan that is to be mirrored.
ScanOptions original_of(const PhantomOptions& options) {
  return {.scan = *options.mirror, .voxel_size = options.voxel_size};
}

std::unique_ptr<VolumeSource> mirror(const PhantomOptions& options, Monitor& monitor) {
  auto scan = prepare_scan(original_of(options), monitor);
  // A mask's region has the shape of one copy.
  VolumeInfo info = scan->info();
  info.region = nullptr;
  return mirrored(redescribed(std::move(scan), std::move(info)),
                  whole_per_axis(options.copies, "--copies"));
}

}  // namespace

OptionList describe(PhantomOptions& options) {
  const TrabecularPhantom usual;
  return OptionList{
             positional(option("output", options.output, output_file(), "The scan file to write")),
             choice("kind", options.kind, {"trabecular", "solid"}, "What to generate"),
             option("size", options.size, "N", "Voxels along each axis: one value or X,Y,Z"),
             option("voxel_size", options.voxel_size, quantity("MM", "mm"),
                    fmt::format("One value or X,Y,Z; by default {}, or the mirrored scan's",
                                usual.voxel_size[0])),
             option("volume_fraction", options.volume_fraction, quantity("F", "1"),
                    "Bone volume over all volume"),
             option("strut_thickness", options.strut_thickness, quantity("MM", "mm"),
                    fmt::format("The mean diameter of a strut; by default {} voxels",
                                usual.strut_voxels)),
             option("seed", options.seed, "N", "Each seed gives another bone"),
             option("mirror", options.mirror, "Instead, enlarge this scan by mirroring"),
             option("copies", options.copies, "N", "Of the mirrored scan: one value or X,Y,Z"),
         } +
         describe(options.run);
}

ScanSummary phantom(const PhantomOptions& options, Session& session) {
  PhantomOptions given = options;
  return run_scan_job("phantom", describe(given), options.run, session, [&](Monitor& monitor) {
    check_scan_output(options.output, {options.mirror}, options.run, session);
    const auto source = options.mirror ? mirror(options, monitor) : generate(options);
    std::optional<Scan> origin;
    if (options.mirror) origin = with_steps(original_of(options));
    ScanSummary summary = options.output.empty() ? hold_scan(*source, origin, monitor)
                                                 : write_scan(*source, options.output, monitor);
    if (!options.mirror) {
      summary.volume_fraction = 1.0 * summary.statistics.nonzero / summary.info.geometry.voxels();
    }
    return summary;
  });
}

Command phantom_command() {
  return command_of(phantom, "phantom",
                    "Generate a trabecular bone or a solid block, or mirror a scan",
                    "voxphys phantom bone.nii.gz --size 200 --volume-fraction 0.15");
}

}  // namespace voxphys
