#include "flow/vessel/solution.hpp"

namespace voxphys::physics::flow {
namespace {

WallSpread spread_of(const std::vector<float>& values, const std::vector<double>& areas) {
  WallSpread spread{};
  double area = 0;
  for (std::size_t point = 0; point < values.size(); ++point) {
    spread.mean += areas[point] * values[point];
    spread.max = std::max<double>(spread.max, values[point]);
    area += areas[point];
  }
  spread.mean /= area > 0 ? area : 1;
  return spread;
}

/// Adds the extremes of the pressure over the last whole cycle.
void add_pressure_range(OpeningResult& opening, const FlowResult& result) {
  if (!result.period || result.cycles == 0) return;
  const auto at = [&](std::int64_t cycle) {
    return opening.pressures.begin() +
           (std::ranges::lower_bound(result.times, cycle * *result.period) - result.times.begin());
  };
  const auto [low, high] = std::minmax_element(at(result.cycles - 1), at(result.cycles));
  opening.lowest_pressure_pa = *low;
  opening.highest_pressure_pa = *high;
}

void add_openings(FlowResult& result, const BloodFlow& flow) {
  const Vessel& vessel = flow.vessel();
  const FlowHistory& history = flow.history();
  const bool has_means = flow.rounds() > 0 && (result.period || result.converged);
  const std::vector<double>& reading = has_means ? history.mean : history.reading;
  const std::size_t width = 1 + reading.size();
  for (std::size_t at = 0; at < history.trace.size(); at += width) {
    result.times.push_back(history.trace[at]);
  }
  for (std::size_t k = 0; k < vessel.openings.size(); ++k) {
    const Opening& own = vessel.openings[k];
    OpeningResult opening{.number = vessel.numbers[k],
                          .is_inlet = k == 0,
                          .radius_mm = own.radius(),
                          .centre_mm = own.centre,
                          .flow_ml_per_s = reading[2 * k],
                          .pressure_pa = reading[2 * k + 1]};
    for (std::size_t at = 1 + 2 * k; at < history.trace.size(); at += width) {
      opening.flows.push_back(history.trace[at]);
      opening.pressures.push_back(history.trace[at + 1]);
    }
    add_pressure_range(opening, result);
    result.openings.push_back(std::move(opening));
  }
  std::ranges::sort(result.openings, {}, &OpeningResult::number);
  result.imbalance = imbalance(reading, flow.flow().inflow);
}

}  // namespace

std::int64_t FlowSolution::move_frames_to(std::unique_ptr<FrameStore> store) {
  const std::int64_t lost = std::erase_if(series, [&](const FrameStamp& stamp) {
    const auto frame = frame_at(stamp);
    if (frame) store->keep(*frame);
    return !frame;
  });
  own_frames = std::move(store);
  frames = own_frames.get();
  return lost;
}

std::shared_ptr<const FlowFrame> FlowSolution::peak_frame() const {
  std::vector<FrameStamp> stamps = series;
  const auto inflow_at = [&](const FrameStamp& stamp) { return inflow(stamp.time); };
  std::ranges::stable_sort(stamps, std::greater{}, inflow_at);
  for (const FrameStamp& stamp : stamps) {
    if (inflow_at(stamp) <= inflow_at(last->stamp)) break;
    if (auto frame = frame_at(stamp)) return frame;
  }
  return last;
}

FlowResult evaluate(TimeLoop& loop, FlowSolution& solution, bool with_cells, bool is_root) {
  BloodFlow& flow = loop.flow();
  solution.inflow = flow.flow().inflow;
  solution.wall = flow.gauge().wall();
  solution.indices = shear_indices(flow.history().shear);
  solution.last = std::make_shared<FlowFrame>(with_cells ? frame_of(flow, 0, is_root)
                                                         : FlowFrame{.wall = flow.wall_load()});
  if (is_root) solution.series = loop.series();

  const std::vector<double>& areas = flow.gauge().areas();
  FlowResult result{.converged = flow.has_converged(),
                    .wss = spread_of(sizes_of(solution.last->wall.shear), areas),
                    .peak_speed = flow.peak_speed(),
                    .inlet = inlet_scales(flow.vessel(), flow.flow()),
                    .fluid_cells = flow.vessel().fluid_cells,
                    .units = flow.units(),
                    .steps = flow.steps(),
                    .resumed_steps = loop.resumed_steps(),
                    .mflups = loop.mflups()};
  if (flow.rounds() > 0) result.estimated_error = flow.history().errors.back();
  if (!solution.inflow.is_steady()) {
    result.period = solution.inflow.period();
    result.cycles = flow.rounds();
  }
  if (result.cycles > 0) {
    result.tawss = spread_of(solution.indices.tawss, areas);
    result.osi = spread_of(solution.indices.osi, areas);
  }
  add_openings(result, flow);
  return result;
}

}  // namespace voxphys::physics::flow
