#include "codec/commands/inpaint.hpp"

#include <nlohmann/json.hpp>

#include "codec/commands/codec.hpp"
#include "codec/io/png_frames.hpp"
#include "core/memory.hpp"
#include "core/text.hpp"
#include "image/select.hpp"
#include "image/slabs.hpp"
#include "image/threshold.hpp"
#include "io/scan/formats.hpp"
#include "io/scan/slices/png.hpp"
#include "scan/commands/scan_overlay.hpp"
#include "scan/commands/scan_summary.hpp"

namespace voxphys {
namespace {

bool is_png_file(const Path& path) {
  std::error_code absent;
  return is_regular_file(path, absent) && is_png(InputFile(path).head(8));
}

struct WholePicture {
  WholePicture(const Path& path, Monitor& monitor) {
    InputPipe input(path, monitor);
    const auto source = open_png_frame(input);
    format = source->format();
    require_memory(2.0 * static_cast<double>(format.bytes()), "The picture", "Use a smaller one.");
    frame.resize(format.bytes());
    source->read(frame);
  }

  Index3 shape() const { return {format.width, format.height, 1}; }

  FrameFormat format;
  Array<std::byte> frame;
};

/// A painted mask may have any colour, on black or on a transparent layer.
Mask painted_pixels(const WholePicture& picture) {
  const FrameFormat& format = picture.format;
  const int colours = format.is_rgb() ? 3 : 1;
  Mask mask(picture.shape());
  visit_sample(format, [&]<class Sample>(Sample /*zero*/) {
    const auto samples = voxels_of<Sample>(picture.frame);
    const auto alpha = samples.subspan(format.start_of(colours));
    const bool is_layer = std::ranges::count(alpha, 0) > 0;
    for (Index i = 0; i < format.pixels(); ++i) {
      bool painted = is_layer && alpha[i] != 0;
      for (int c = 0; c < colours && !is_layer; ++c)
        painted |= samples[format.start_of(c) + i] != 0;
      if (painted) mask.set(i % format.width, i / format.width, 0);
    }
  });
  return mask;
}

Mask picture_mask(const std::string& path, const Index3& shape, Monitor& monitor) {
  Mask mask = painted_pixels({path, monitor});
  if (mask.shape() != shape) {
    refuse(path, "has {} x {} pixels, but must have the image's shape: {} x {} x {}",
           mask.shape()[0], mask.shape()[1], shape[0], shape[1], shape[2]);
  }
  return mask;
}

Mask read_mask(const InpaintOptions& options, const VolumeInfo& image, Monitor& monitor) {
  if (is_png_file(options.mask.name()))
    return picture_mask(options.mask.name(), image.geometry.shape, monitor);
  const auto source = options.mask.open();
  Geometry grid = image.geometry;
  grid.voxel_size = grid.sides();
  const auto [from, to] =
      overlay(image, {.align = options.align}, grid, source->info(), options.mask.name());
  Mask mask(from.shape);
  for_each_slab(*source, monitor, "mask", [&](std::int64_t z, std::span<const std::byte> slab) {
    mark_voxels(source->info(), z, slab, std::nullopt, mask);
    return true;
  });
  const auto parts = [](const Geometry& each) {
    return std::tuple(each.shape, each.sides(), each.origin, each.axes);
  };
  return parts(from) == parts(grid) ? std::move(mask) : transferred(mask, from, to);
}

/// The scan, with its masked voxels replaced.
class FilledScan final : public DescribedSource {
 public:
  FilledScan(VolumeSource& scan, const codec::Inpainting& work)
      : DescribedSource(scan.info()), scan_(scan), work_(work) {}

  void read(std::int64_t z, std::span<std::byte> slab) override {
    scan_.read(z, slab);
    parallel_for(slices_in(slab), [&](Index i) {
      work_.take(0, z + i, info_.type, &slab[i * info_.slice_bytes()]);
    });
  }

 private:
  VolumeSource& scan_;
  const codec::Inpainting& work_;
};

InpaintResult fill_picture(const InpaintOptions& options, JobRun& run) {
  if (!is_png_file(options.image.name())) {
    refuse(options.output,
           "is written only from a PNG picture. A scan goes to .nii.gz, .tif or the like");
  }
  WholePicture picture(options.image.name(), run.monitor());
  const Mask mask = read_mask(options, {.geometry = {.shape = picture.shape()}}, run.monitor());
  const codec::Inpainted filled = codec::inpaint_frame(
      picture.format, picture.frame, mask, options.settings, {.monitor = &run.monitor()});
  OutputFile output(options.output);
  create_png_frame(output, options.output, picture.format)->write(picture.frame);
  output.commit();
  return {.filled = filled, .shape = picture.shape()};
}

InpaintResult fill_scan(const InpaintOptions& options, JobRun& run) {
  const auto scan = prepare_scan({options.image, options.voxel_size}, run.monitor());
  const VolumeInfo& info = scan->info();
  run.add_notes(info.notes);
  run.add_notes(losses_in(options.output, info));
  const Mask mask = read_mask(options, options.image.open()->info(), run.monitor());
  codec::Inpainting work(mask, info.geometry.sides(), 1, options.settings);
  Array<std::byte> slice(info.slice_bytes());
  for (Index z = 0; z < info.geometry.shape[2]; ++z) {
    if (!work.needs(z)) continue;
    run.monitor().step("reading", 1.0 * z / info.geometry.shape[2]);
    scan->read(z, slice);
    work.give(0, z, info.type, slice.data());
  }
  run.end_stage("read");
  const codec::Inpainted filled = work.solve({.monitor = &run.monitor()});
  run.end_stage("solve");
  FilledScan source(*scan, work);
  copy_volume(source, *create_volume(options.output, info), run.monitor());
  run.end_stage("write");
  return {.filled = filled, .shape = info.geometry.shape};
}

}  // namespace

OptionList describe(InpaintOptions& options) {
  return OptionList{
             positional(option("image", options.image, "A PNG picture, or a scan")),
             positional(option("mask", options.mask, "Not 0 where values are to be filled")),
             positional(
                 option("output", options.output, output_file(),
                        "A .png file, or a scan's: .nii.gz, .nii, .mha, .nrrd, .tif or .aim")),
             diffusion_option(options.settings.diffusion),
             option("contrast", options.settings.contrast, "VALUE",
                    "The change between neighbours that counts as an edge, in stored values; by "
                    "default 0.4% of their range around the mask"),
             option(
                 "voxel_size", options.voxel_size, quantity("MM", "mm"),
                 "One value or X,Y,Z. Overrides a scan's; without either, voxels count as cubes"),
             align_option(options.align),
         } +
         describe(options.run);
}

InpaintResult inpaint(const InpaintOptions& options, Session& session) {
  InpaintOptions given = options;
  JobRun run("inpaint", describe(given), on_cpu(options.run), session);
  run.record_cpu();
  InpaintResult result;
  if (session.ranks.is_root()) {
    check_output(options.output, {options.image, options.mask}, options.run.overwrite);
    result =
        (lower_case(options.output).ends_with(".png") ? fill_picture : fill_scan)(options, run);
    if (result.filled.voxels == 0)
      run.add_notes({"The mask covers no voxel, so nothing was filled."});
  }
  run.finish(result);
  return result;
}

void to_json(Json& json, const InpaintResult& result) {
  json["filled_voxels"] = result.filled.voxels;
  json["shape"] = result.shape;
  if (result.filled.contrast) {
    json["contrast"] = *result.filled.contrast;
    json["conductance_updates"] = result.filled.updates;
  }
  json["iterations"] = result.filled.iterations;
}

Command inpaint_command() {
  return command_of<InpaintOptions>(
      inpaint, "inpaint",
      "Fill masked pixels of a picture, or masked voxels of a scan, by diffusion",
      "voxphys inpaint scan.nii.gz dead_slices.nii.gz mended.nii.gz");
}

}  // namespace voxphys
