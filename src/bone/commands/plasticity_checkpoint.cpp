// Inside io/file/checked_file.hpp's frame:
//
//   | Header | a CurvePoint for each point | parts |
//   part: | PartHeader | its keys | its values |
#include "bone/commands/plasticity_checkpoint.hpp"

#include "bone/plastic/plastic_state.hpp"
#include "io/file/checked_file.hpp"

namespace voxphys::physics::bone {
namespace {

constexpr std::uint64_t kFormatVersion = 1;

struct Header {
  std::uint64_t points;
  double next_step;
};

struct PartHeader {
  std::uint64_t kind, keys;
};

FileLabel label_of(std::uint64_t identity) {
  return {{"voxphys plastic"}, kFormatVersion, identity};
}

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

Checkpoint::Checkpoint(const Path& folder, std::uint64_t identity, Communicator& ranks)
    : file_(folder / "plasticity.checkpoint"), identity_(identity), ranks_(ranks) {}

void Checkpoint::restore(LoadStep& step, LoadPath& path, bool overwrite) const {
  if (ranks_.reduced(ranks_.is_root() && std::filesystem::exists(file_) ? 1 : 0) == 0) return;
  CheckedReader reader(file_);
  const std::string fault = ranks_.is_root() ? reader.fault(label_of(identity_)) : "";
  if (!fault.empty() && !overwrite) refuse(file_, "{}. Give --overwrite to start again", fault);
  if (ranks_.reduced(fault.empty() ? 0 : 1) > 0) return;
  const Header header = reader.take<Header>(1).front();
  if (header.points < 2) reader.reject();
  path.resume({reader.take<CurvePoint>(header.points), header.next_step});
  restore_state(step, [&] { return next_part(reader); });
}

void Checkpoint::save(const LoadStep& step, const LoadPath& path) const {
  std::optional<CheckedWriter> file;
  if (ranks_.is_root()) file.emplace(file_, label_of(identity_));
  const auto put = [&](const auto& items) {
    if (file) file->put(items);
  };
  const auto& [curve, next_step] = path.progress();
  put(std::array{Header{curve.size(), next_step}});
  put(curve);
  save_state(step, [&](const StatePart& part) {
    put(std::array{PartHeader{part.kind, part.keys.size()}});
    put(part.keys);
    put(part.values);
  });
  if (file) file->commit();
}

void Checkpoint::remove() const {
  if (ranks_.is_root()) remove_own_file(file_, label_of(identity_));
}

}  // namespace voxphys::physics::bone
