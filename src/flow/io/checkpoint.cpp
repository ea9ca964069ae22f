// Inside io/file/checked_file.hpp's frame:
//
//   state: | Saved | lists: the lattice's clock, the outlets, the history | populations |
//          list: | its length | doubles |
//   frame: | step, time step, time | velocity | pressure | the wall's shear | its pressure |
#include "flow/io/checkpoint.hpp"

#include <unistd.h>

#include "io/file/stored_result.hpp"

namespace voxphys::physics::flow {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kFormatVersion = 1;
/// Populations pass through the host in pieces of so many cells, which take 5 MB.
constexpr std::int64_t kPieceCells = 1 << 16;

std::vector<std::vector<double>*> lists_of(BloodFlow& flow, std::vector<double>& clock) {
  std::vector<std::vector<double>*> lists = flow.history().parts();
  lists.insert(lists.begin(), {&clock, &flow.outlets().state()});
  return lists;
}

/// A hash of all that decides the states of a run, which its end does not.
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

}  // namespace

FlowCheckpoint::FlowCheckpoint(const Path& out, const Vessel& vessel, const FlowCase& flow,
                               const RunLimits& limits, const CheckpointPolicy& policy,
                               Communicator& ranks)
    : folder_(out / "flow.checkpoint"),
      state_(folder_ / "state",
             {.magic = {"voxphys flow"},
              .version = kFormatVersion,
              .identity = fingerprint(vessel, flow, first_time_step(vessel, flow, limits))},
             policy, ranks),
      cells_(vessel.fluid_cells),
      is_root_(ranks.is_root()) {}

FlowCheckpoint::~FlowCheckpoint() {
  try {
    if (!fs::exists(state_.file())) remove();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a later run removes them
  }
}

std::optional<RestartStore::Saved> FlowCheckpoint::find_state() {
  reader_ = state_.take_up();
  if (!reader_) return std::nullopt;
  return reader_->take<Saved>(1)[0];
}

bool FlowCheckpoint::has_results() const {
  return fs::exists(folder_.parent_path() / kResultFile);
}

void FlowCheckpoint::restore(BloodFlow& flow) {
  const std::unique_ptr<CheckedReader> reader = std::move(reader_);
  std::vector<double> clock;
  for (std::vector<double>* list : lists_of(flow, clock)) {
    *list = reader->take<double>(reader->take<std::uint64_t>(1)[0]);
  }
  flow.lattice().set_clock(clock);
  for (std::int64_t first = 0; first < cells_; first += kPieceCells) {
    flow.lattice().set_populations(
        first, reader->take<float>(kDirections * std::min(kPieceCells, cells_ - first)));
  }
}

void FlowCheckpoint::save(BloodFlow& flow, double longest_step) {
  std::vector<double> clock = flow.lattice().clock();
  state_.save([&](Checkpoint::Writer& file) {
    file.put(std::array{Saved{longest_step, flow.steps()}});
    for (const std::vector<double>* list : lists_of(flow, clock)) {
      file.put(std::array{std::uint64_t{list->size()}});
      file.put(*list);
    }
    for (std::int64_t first = 0; first < cells_; first += kPieceCells) {
      file.put(flow.lattice().populations(first, std::min(kPieceCells, cells_ - first)));
    }
  });
}

void FlowCheckpoint::remove() {
  reader_.reset();
  if (!is_root_) return;
  std::error_code ignored;
  for (Path file : std::vector<Path>(fs::directory_iterator(folder_, ignored), {})) {
    if (file.extension() == ".partial") file.replace_filename(file.stem().string().substr(1));
    // A copy that the user has made under another name stays.
    const bool is_frame = file.filename().string().starts_with("frame_") && !file.has_extension();
    if (is_frame) remove_own_file(file, state_.label());
    if (file == state_.file()) state_.remove();
  }
  rmdir(folder_.c_str());
}

Path FlowCheckpoint::frame_path(int phase) const {
  return folder_ / fmt::format("frame_{:04}", phase);
}

void FlowCheckpoint::keep(FlowFrame frame) {
  const auto& [stamp, field, wall] = frame;
  std::error_code ignored;
  fs::create_directory(folder_, ignored);
  CheckedWriter file(frame_path(stamp.phase), state_.label());
  file.put(std::array{static_cast<double>(stamp.step), stamp.time_step, stamp.time});
  file.put(field.velocity);
  file.put(field.pressure);
  file.put(wall.shear);
  file.put(wall.pressure);
  file.commit(false);
}

std::shared_ptr<const FlowFrame> FlowCheckpoint::find(const FrameStamp& stamp,
                                                      std::size_t wall_points) const {
  if (!fs::exists(frame_path(stamp.phase))) return nullptr;
  CheckedReader reader(frame_path(stamp.phase));
  if (!reader.fault(state_.label()).empty()) return nullptr;
  const std::vector<double> head = reader.take<double>(3);
  if (head[0] != stamp.step || head[1] != stamp.time_step) return nullptr;
  const auto frame = std::make_shared<FlowFrame>(FlowFrame{stamp});
  frame->field = {reader.take<float, Array<float>>(3 * cells_),
                  reader.take<float, Array<float>>(cells_)};
  frame->wall = {reader.take<float>(3 * wall_points), reader.take<float>(wall_points)};
  return frame;
}

}  // namespace voxphys::physics::flow
