#include "heat/commands/heat_deck.hpp"

#include "heat/commands/heat_deck_fields.hpp"
#include "heat/commands/heat_deck_report.hpp"
#include "heat/io/inp.hpp"
#include "heat/mesh/mesh_analysis.hpp"
#include "surface/surface.hpp"

namespace voxphys {
namespace {

/// Reads the temperatures at the probes, each of which is a weighted sum over some nodes.
class Thermometers {
 public:
  Thermometers(const InpModel& deck, const std::vector<double>& coordinates)
      : probes_(probes_at(coordinates)) {
    for (const Probe& probe : probes_) {
      const auto found = fem::locate(deck.model.mesh, probe.position);
      if (!found) {
        const Bounds bounds(deck.model.mesh.points);
        throw InputError("--probe {} is outside the mesh, which spans {} to {}",
                         point_text(probe.position), point_text(bounds.low),
                         point_text(bounds.high));
      }
      add(*found);
    }
    for (const std::uint32_t node : deck.watched) {
      probes_.push_back(
          {"node " + deck.model.labels.node_name(node), deck.model.mesh.points[node]});
      add({{node}, {1}});
    }
  }

  const std::vector<Probe>& probes() const { return probes_; }

  std::vector<double> read(fem::MeshAnalysis& analysis) const {
    const Array<double> values = analysis.temperatures_at(nodes_);
    std::vector<double> sums(probes_.size());
    for (std::size_t i = 0; i < values.size(); ++i) sums[owners_[i]] += weights_[i] * values[i];
    return sums;
  }

 private:
  void add(const fem::Interpolation& probe) {
    nodes_.insert(nodes_.end(), probe.nodes.begin(), probe.nodes.end());
    weights_.insert(weights_.end(), probe.weights.begin(), probe.weights.end());
    owners_.resize(nodes_.size(), owners_.empty() ? 0 : owners_.back() + 1);
  }

  std::vector<Probe> probes_;
  std::vector<std::uint32_t> nodes_, owners_;
  std::vector<double> weights_;
};

fem::Scheme scheme_of(const HeatDeckOptions& options, const HeatSettings& settings) {
  fem::Scheme scheme{
      .integration = {options.capacity == CapacityRule::kLumped, options.film == FilmRule::kNodal},
      .tolerance = settings.tolerance,
      .most_iterations = settings.max_iterations};
  scheme.theta = settings.theta.value_or(scheme.theta);
  if (scheme.theta < 0.5) {
    throw InputError("--theta must be 0.5 or more for a deck, so that every increment is stable");
  }
  return scheme;
}

/// Runs all steps, and writes the frames on the way.
MeshState run_steps(const fem::MeshModel& model, const fem::Scheme& scheme,
                    const Thermometers& thermometers, std::int64_t frames, HeatResult& result,
                    JobRun& run) {
  const auto [host, device, seconds] = fem::estimate_cost(model);
  fem::MeshAnalysis analysis(
      model, scheme, run.open_device({seconds, Precision::kDouble, host + device, device, host}),
      run.monitor());
  run.end_stage("setup");

  const fem::Step& first = model.steps.front();
  const bool is_one_state =
      model.steps.size() == 1 && first.steady && first.increments.first >= first.increments.period;
  HeatSeries series(is_one_state ? 0 : frames, analysis.duration(), run);
  const auto add_frame = [&] {
    run.end_stage("solve");
    write_frame(series.add(analysis.time(), "vtu"), model, analysis.temperatures());
    run.end_stage("write");
  };
  bool is_framed = false;
  const auto record = [&] {
    const auto [least, greatest] = analysis.extremes();
    result.history.add(analysis.time(), least, greatest, thermometers.read(analysis));
    is_framed = series.is_due(analysis.time());
    if (is_framed) add_frame();
  };
  result.history.probes = thermometers.probes();
  // A steady step does not start from the initial temperatures, which are only a guess.
  if (!first.steady) record();
  analysis.run(record);
  if (!is_framed && series.is_due(analysis.duration())) add_frame();
  series.finish();

  result.time_steps = result.history.times.size() == 1 ? 0 : analysis.increments();
  result.iterations = analysis.iterations();
  return {analysis.temperatures(), analysis.reactions()};
}

Facts findings_of(const fem::MeshModel& model, const MeshState& state) {
  const auto hottest = std::ranges::max_element(state.temperatures) - state.temperatures.begin();
  double inflow = 0, outflow = 0;
  for (const double flow : state.reactions) (flow > 0 ? inflow : outflow) += std::abs(flow);
  return {{"/hottest_node", model.labels.node_name(hottest)},
          {"/reaction_inflow", inflow},
          {"/reaction_outflow", outflow}};
}

}  // namespace

OptionList describe(HeatDeckOptions& options) {
  const OptionList list{
      option(
          "probe_nodes", options.probe_nodes, "SET",
          "Record the temperature of this node or set, such as 17 or Plate-1.Tip. May be repeated"),
      choice("capacity", options.capacity, {"lumped", "consistent"},
             "The heat capacity of first-order elements. Abaqus lumps it"),
      choice("film", options.film, {"nodal", "consistent"},
             "How first-order elements integrate film and radiation. Abaqus takes the nodes"),
      option("node_table", options.node_table, "",
             "Write nodes.csv, with each node's final temperature and reaction"),
  };
  return grouped("For a deck", list);
}

HeatResult heat_deck(const std::string& path, const HeatDeckOptions& options,
                     const HeatSettings& settings, JobRun& run) {
  if (run.ranks().size() > 1)
    throw InputError("a deck is solved by one process. Run it without mpirun.");
  const fem::Scheme scheme = scheme_of(options, settings);
  const InpModel deck = read_inp(path, {settings.time_step, options.probe_nodes}, run.monitor());
  const fem::MeshModel& model = deck.model;
  for (const std::string& note : deck.notes) run.monitor().note(note);
  run.add_notes(deck.notes);
  run.end_stage("read");

  HeatResult result;
  result.nodes = model.mesh.node_count();
  result.elements = model.mesh.element_count();
  const MeshState state =
      run_steps(model, scheme, Thermometers(deck, settings.probe), settings.frames, result, run);
  result.findings = findings_of(model, state);
  result.model = {{"/steps", std::int64_t{std::ssize(model.steps)}}, {"/theta", scheme.theta}};
  run.end_stage("solve");
  if (run.gives_fields() || run.memory() != nullptr) {
    give_fields(model, state, options.node_table, run);
    run.end_stage("write");
  }
  finish_heat(
      result, "Conduction on a finite element mesh, in the deck's own units.", {"nodes"},
      [&](Page& page) {
        add_mesh_pictures(page, model.mesh, state.temperatures, result.history.probes);
      },
      run);
  return result;
}

}  // namespace voxphys
