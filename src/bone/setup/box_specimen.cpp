#include "bone/setup/box_specimen.hpp"

#include "bone/model/filled_box.hpp"
#include "bone/model/outline.hpp"
#include "bone/setup/surroundings.hpp"

namespace voxphys::physics::bone {

Specimen mount_box(Keep keep, ScanModel& scan, Monitor& monitor) {
  Model& model = scan.model;
  settle_fill(scan, std::nullopt, monitor);
  std::optional<Mask> stiff = find_stiff(scan, monitor);
  const Box& box = model.box =
      scan.takes_ends_as_is
          ? Box{{}, model.bone.shape()}
          : filled_box(model.bone, model.periodic, surroundings_of(scan, stiff, monitor));
  const std::int64_t total = model.bone.count();
  keep_box(model.bone, box);
  if (stiff) keep_box(*stiff, box);
  scan.volume_fraction =
      (stiff ? *stiff : model.bone).count() / (1.0 * box.extent(0) * box.extent(1) * box.extent(2));
  Specimen specimen = keep_crossing(model.bone, box,
                                    model.periodic ? Contact::kPeriodicFace : Contact::kFace, keep);
  specimen.dropped_voxels = total - specimen.voxels;
  if (same(box, {{}, model.bone.shape()})) return specimen;
  scan.add_notes({fmt::format(
      "The bone fills only x {}-{}, y {}-{}, z {}-{}, which was homogenised.", box.low[0],
      box.high[0] - 1, box.low[1], box.high[1] - 1, box.low[2], box.high[2] - 1)});
  return specimen;
}

}  // namespace voxphys::physics::bone
