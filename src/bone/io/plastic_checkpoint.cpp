// Inside io/file/checked_file.hpp's frame, the file holds:
//
//   | PathHeader | a CurvePoint for each point | parts |
//   part: | PartHeader | its keys | its values |
#include "bone/io/plastic_checkpoint.hpp"

#include "bone/plastic/plastic_state.hpp"

namespace voxphys::physics::bone {
namespace {

constexpr std::uint64_t kPlasticCheckpointVersion = 1;
static_assert(sizeof(CurvePoint) == 2 * sizeof(double) + sizeof(std::int64_t),
              "A change to CurvePoint needs a new format version");

struct PathHeader {
  std::uint64_t points;
  double next_step;
};

struct PartHeader {
  std::uint64_t kind, keys;
};

std::optional<StatePart> next_part(CheckedReader& reader) {
  if (reader.at_end()) return std::nullopt;
  const PartHeader header = reader.take<PartHeader>(1).front();
  if (header.kind >= StatePart::kKindCount) reader.reject();
  StatePart part{static_cast<StatePart::Kind>(header.kind),
                 reader.take<std::uint64_t>(header.keys)};
  part.values = reader.take<double>(header.keys * part.width());
  return part;
}

}  // namespace

PlasticCheckpoint::PlasticCheckpoint(const Path& folder, std::uint64_t fingerprint,
                                     const CheckpointPolicy& policy, Communicator& ranks)
    : checkpoint_(folder / "plasticity.checkpoint",
                  {{"voxphys plastic"}, kPlasticCheckpointVersion, fingerprint}, policy, ranks) {}

void PlasticCheckpoint::restore(LoadPath& path) {
  const std::unique_ptr<CheckedReader> reader = checkpoint_.take_up();
  if (!reader) return;
  const PathHeader header = reader->take<PathHeader>(1).front();
  if (header.points < 2) reader->reject();
  path.resume({reader->take<CurvePoint>(header.points), header.next_step});
  restore_state(path.step(), [&] { return next_part(*reader); });
}

void PlasticCheckpoint::after_step(const LoadPath& path) {
  if (!checkpoint_.is_due()) return;
  checkpoint_.save([&](Checkpoint::Writer& file) {
    const PathProgress& progress = path.progress();
    file.put(std::array{PathHeader{progress.curve.size(), progress.next_step}});
    file.put(progress.curve);
    save_state(path.step(), [&](const StatePart& part) {
      file.put(std::array{PartHeader{part.kind, part.keys.size()}});
      file.put(part.keys);
      file.put(part.values);
    });
  });
}

}  // namespace voxphys::physics::bone
