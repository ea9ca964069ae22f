#include "flow/lattice/opening_ports.hpp"

namespace voxphys::physics::flow::lattice {

OpeningPorts::OpeningPorts(std::vector<LatticeOpening> openings, const Plan& plan,
                           const Engine& engine, Communicator& ranks)
    : openings_(std::move(openings)),
      plan_(plan),
      engine_(engine),
      ranks_(ranks),
      drives_(openings_.size()),
      areas_(drives_),
      unit_flows_(drives_),
      cell_counts_(drives_),
      cells_(engine.share(plan.opening_cells)),
      weights_(engine.share(plan.opening_weights)),
      shifts_(engine.allocate_reals(plan.opening_weights.size())),
      values_(engine.allocate_reals(openings_.size() * kOpeningValues)),
      tallies_(engine.allocate_reals(2 * plan.opening_cells.size())) {
  each_port([&](std::size_t i, int port) {
    const std::uint32_t k = plan.opening_cells[i].opening;
    areas_[k] += openings_[k].link_area(port);
    unit_flows_[k] += plan.opening_weights[i * kPorts + port - 1];
  });
  for (const OpeningCell& cell : plan.opening_cells) cell_counts_[cell.opening] += 1;
  for (auto* sums : {&areas_, &unit_flows_, &cell_counts_}) ranks.reduce(*sums, Reduction::kSum);
  clear(shifts_);
  clear(tallies_);
}

void OpeningPorts::clear(const Buffer& buffer) const {
  if (buffer.bytes > 0) engine_.device().write(buffer, 0, std::vector<std::byte>(buffer.bytes));
}

void OpeningPorts::each_port(const std::function<void(std::size_t, int)>& visit) const {
  for (std::size_t i = 0; i < plan_.opening_cells.size(); ++i) {
    for (std::uint32_t left = plan_.opening_cells[i].ports; left != 0; left &= left - 1) {
      visit(i, std::countr_zero(left));
    }
  }
}

void OpeningPorts::ramp_to(std::span<const double> drives) {
  if (drives.size() != openings_.size()) throw std::logic_error("each opening needs a drive");
  std::vector<double> values;
  for (std::size_t k = 0; k < openings_.size(); ++k) {
    const auto& [normal, drive] = openings_[k];
    const bool by_pressure = drive == Drive::kPressure;
    const double scale = by_pressure ? 1 : unit_flows_[k] > 0 ? 1 / unit_flows_[k] : 0;
    values.insert(values.end(), {normal[0], normal[1], normal[2], by_pressure ? 1.0 : 0.0,
                                 scale * drives_[k], scale * drives[k]});
    drives_[k] = drives[k];
  }
  if (!values.empty()) engine_.write(values_, 0, values);
}

void OpeningPorts::reshape(std::span<const float> speeds) {
  std::vector<double> shifts(plan_.opening_weights.size());
  std::vector<double> net(openings_.size());
  std::size_t next = 0;
  each_port([&](std::size_t i, int port) {
    const std::uint32_t k = plan_.opening_cells[i].opening;
    net[k] += shifts[i * kPorts + port - 1] = openings_[k].link_area(port) * speeds[next++];
  });
  ranks_.reduce(net, Reduction::kSum);
  for (std::size_t i = 0; i < shifts.size(); ++i) {
    const std::uint32_t k = plan_.opening_cells[i / kPorts].opening;
    if (unit_flows_[k] > 0) shifts[i] -= plan_.opening_weights[i] * net[k] / unit_flows_[k];
  }
  if (!shifts.empty()) engine_.write(shifts_, 0, shifts);
}

std::vector<OpeningReading> OpeningPorts::take_sums() {
  std::vector<OpeningReading> readings;
  if (openings_.empty()) return readings;
  std::vector<double> sums(2 * openings_.size());
  if (const std::size_t count = 2 * plan_.opening_cells.size(); count > 0) {
    const Array<double> tallies = engine_.read(tallies_, 0, count);
    for (std::size_t i = 0; i < count; ++i) {
      sums[std::size_t{2} * plan_.opening_cells[i / 2].opening + i % 2] += tallies[i];
    }
    clear(tallies_);
  }
  ranks_.reduce(sums, Reduction::kSum);
  for (std::size_t k = 0; k < openings_.size(); ++k) {
    readings.push_back({sums[2 * k], sums[2 * k + 1] / 3 / std::max(cell_counts_[k], 1.0)});
  }
  return readings;
}

}  // namespace voxphys::physics::flow::lattice
