// Inside io/file/checked_file.hpp's frame:
//
//   state: | Saved | lists: the lattice's clock, the outlets, the history | populations |
//          list: | its length | doubles |
//   frame: | step, time step, time | velocity | pressure | the wall's shear | its pressure |
#include "flow/commands/flow_checkpoint.hpp"

#include <unistd.h>

namespace voxphys {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kFormatVersion = 1;
constexpr std::int64_t kPieceCells = 1 << 16;

std::vector<std::vector<double>*> lists_of(BloodFlow& flow, std::vector<double>& clock) {
  std::vector<std::vector<double>*> lists = flow.history().parts();
  lists.insert(lists.begin(), {&clock, &flow.outlets().state()});
  return lists;
}

}  // namespace

FlowFrame frame_of(BloodFlow& flow, Communicator& ranks) {
  WallLoad wall = flow.wall_load();
  return {flow.time(), flow.field(1, ranks.is_root()), std::move(wall)};
}

std::uint64_t fingerprint(const Vessel& vessel, const FlowCase& flow, double longest_step) {
  const auto sum_of = [](const auto&... lists) {
    std::uint32_t sum = 0;
    ((sum = add_checksum(sum, std::as_bytes(std::span(lists)))), ...);
    return std::uint64_t{sum};
  };
  const bool is_steady = flow.inflow.is_steady();
  const std::array numbers{vessel.cell_size(), longest_step, flow.blood.density,
                           flow.blood.viscosity, is_steady ? 0 : flow.inflow.period()};
  const std::array choices{int{flow.is_split},
                           int{flow.blood.thinning.has_value()},
                           static_cast<int>(flow.profile),
                           static_cast<int>(flow.collision),
                           static_cast<int>(flow.walls),
                           is_steady ? 0 : flow.frames};
  const std::array thinning{flow.blood.thinning.value_or(CarreauYasuda{})};
  return sum_of(vessel.surface.points, vessel.surface.triangles, vessel.numbers) << 32 |
         sum_of(numbers, choices, thinning, flow.inflow.harmonics(), flow.outlets);
}

FlowCheckpoint::FlowCheckpoint(const Path& out, std::uint64_t identity, Communicator& ranks)
    : folder_(out / "flow.checkpoint"),
      state_(folder_ / "state"),
      label_{{"voxphys flow"}, kFormatVersion, identity},
      ranks_(ranks) {}

FlowCheckpoint::~FlowCheckpoint() {
  try {
    if (!fs::exists(state_)) remove();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a later run removes them
  }
}

std::optional<FlowCheckpoint::Saved> FlowCheckpoint::find(bool overwrite) const {
  if (ranks_.reduced(ranks_.is_root() && fs::exists(state_) ? 1 : 0) == 0) return std::nullopt;
  const std::string fault = ranks_.is_root() ? CheckedReader(state_).fault(label_) : "";
  if (!fault.empty() && !overwrite) refuse(folder_, "{}. Give --overwrite to start again", fault);
  if (ranks_.reduced(fault.empty() ? 0 : 1) > 0) {
    remove();
    return std::nullopt;
  }
  const Saved saved = CheckedReader(state_).take<Saved>(1)[0];
  // The first rank may remove the file once all have read it.
  ranks_.reduced(0);
  return saved;
}

void FlowCheckpoint::restore(BloodFlow& flow) const {
  CheckedReader reader(state_);
  reader.take<Saved>(1);
  std::vector<double> clock;
  for (std::vector<double>* list : lists_of(flow, clock)) {
    *list = reader.take<double>(reader.take<std::uint64_t>(1)[0]);
  }
  flow.lattice().set_clock(clock);
  const std::int64_t cells = flow.vessel().fluid_cells;
  for (std::int64_t first = 0; first < cells; first += kPieceCells) {
    flow.lattice().set_populations(
        first, reader.take<float>(kDirections * std::min(kPieceCells, cells - first)));
  }
}

void FlowCheckpoint::save(BloodFlow& flow, double longest_step) const {
  std::optional<CheckedWriter> file;
  std::vector<double> clock = flow.lattice().clock();
  if (ranks_.is_root()) {
    std::error_code ignored;
    fs::create_directory(folder_, ignored);
    file.emplace(state_, label_).put(std::array{Saved{longest_step, flow.steps()}});
    for (const std::vector<double>* list : lists_of(flow, clock)) {
      file->put(std::array{std::uint64_t{list->size()}});
      file->put(*list);
    }
  }
  const std::int64_t cells = flow.vessel().fluid_cells;
  for (std::int64_t first = 0; first < cells; first += kPieceCells) {
    const auto values = flow.lattice().populations(first, std::min(kPieceCells, cells - first));
    if (file) file->put(values);
  }
  if (file) file->commit();
}

void FlowCheckpoint::remove() const {
  if (!ranks_.is_root()) return;
  std::error_code ignored;
  for (Path file : std::vector<Path>(fs::directory_iterator(folder_, ignored), {})) {
    if (file.extension() == ".partial") file.replace_filename(file.stem().string().substr(1));
    // A copy that the user has made under another name stays.
    const bool is_frame = file.filename().string().starts_with("frame_") && !file.has_extension();
    if (file == state_ || is_frame) remove_own_file(file, label_);
  }
  rmdir(folder_.c_str());
}

Path FlowCheckpoint::frame_path(int phase) const {
  return folder_ / fmt::format("frame_{:04}", phase);
}

void FlowCheckpoint::keep_frame(int phase, BloodFlow& flow) const {
  const auto [time, field, wall] = frame_of(flow, ranks_);
  if (!ranks_.is_root()) return;
  std::error_code ignored;
  fs::create_directory(folder_, ignored);
  CheckedWriter file(frame_path(phase), label_);
  file.put(std::array{1.0 * flow.steps(), flow.units().seconds, time});
  file.put(field.velocity);
  file.put(field.pressure);
  file.put(wall.shear);
  file.put(wall.pressure);
  file.commit(false);
}

std::optional<FlowFrame> FlowCheckpoint::frame(int phase, std::int64_t step,
                                               const BloodFlow& flow) const {
  if (!fs::exists(frame_path(phase))) return std::nullopt;
  CheckedReader reader(frame_path(phase));
  if (!reader.fault(label_).empty()) return std::nullopt;
  const std::vector<double> head = reader.take<double>(3);
  if (head[0] != step || head[1] != flow.units().seconds) return std::nullopt;
  const std::size_t cells = flow.vessel().fluid_cells;
  const std::size_t points = flow.gauge().areas().size();
  return FlowFrame{
      head[2],
      {reader.take<float, Array<float>>(3 * cells), reader.take<float, Array<float>>(cells)},
      {reader.take<float>(3 * points), reader.take<float>(points)}};
}

}  // namespace voxphys
