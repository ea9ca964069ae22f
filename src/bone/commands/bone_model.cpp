// The public BoneModel: the stages of the command bone, spread over several runs.
#include <mutex>

#include "bone/commands/testing_machine.hpp"
#include "bone/setup/new_moduli.hpp"
#include "scan/prepare.hpp"

namespace voxphys {

/// Members that others refer to come before them.
struct BoneModel::State {
  /// A run that only reads, and so opens no device and writes nothing.
  JobRun reading_run(Monitor& monitor) {
    RunOptions run = options.run;
    run.device = DeviceChoice::kAuto;
    Session session{monitor, ranks};
    return {"bone", describe(options), run, session, resources};
  }

  /// Solutions list the options, and say so where those no longer tell the whole story.
  void note_new_moduli(physics::bone::ScanModel changed, bool options_tell) {
    scan = std::move(changed);
    if (!options_tell) {
      scan.notes.emplace_back(
          "The moduli were set in the model, so the options alone do not repeat this solve.");
    }
    has_new_moduli = true;
  }

  BoneOptions options;
  Communicator& ranks;
  bool keeps_outputs;
  std::shared_ptr<JobResources> resources = std::make_shared<JobResources>(ranks);
  std::mutex mutex = {};
  /// The notes on how the inputs were read.
  std::vector<std::string> notes = {};
  /// The scan with the moduli that it came with, and with those that it has now.
  physics::bone::ScanModel original = {}, scan = {};
  bool has_new_moduli = false;
  physics::bone::TestingMachine machine = {};
};

BoneModel::BoneModel(const ModelOptions& model, const SolverOptions& solver, const RunOptions& run,
                     Session& session)
    : state_(new State{
          {.model = model, .solver = solver, .run = run}, session.ranks, session.keeps_outputs}) {
  if (run.out) throw InputError("a model writes nothing. Give `out` to its solve");
  JobRun reading = state_->reading_run(session.monitor);
  state_->original = physics::bone::read_model(model, reading);
  physics::bone::hold_in_memory(state_->original, reading.monitor());
  state_->scan = state_->original;
  state_->notes = reading.record().notes;
}

BoneModel::BoneModel(BoneModel&& other) noexcept = default;
BoneModel& BoneModel::operator=(BoneModel&& other) noexcept = default;
BoneModel::~BoneModel() = default;

const Geometry& BoneModel::geometry() const {
  return state_->original.geometry;
}

Solution BoneModel::solve(const SolveOptions& options, Monitor& monitor) {
  const std::scoped_lock turn(state_->mutex);
  BoneOptions all = state_->options;
  all.loading = options.loading;
  all.critical_strain = options.critical_strain;
  all.critical_volume = options.critical_volume;
  all.fields = options.fields;
  all.run.out = options.out;
  all.run.overwrite = options.overwrite;
  all.run.no_report = options.no_report;
  Session session{monitor, state_->ranks, state_->keeps_outputs};
  JobRun run("bone", describe(all), all.run, session, state_->resources);
  run.add_notes(state_->notes);
  Solution solution = state_->machine.test(state_->scan, all, run, state_->has_new_moduli);
  state_->has_new_moduli = false;
  return solution;
}

void BoneModel::set_moduli(const Scan& moduli, Monitor& monitor) {
  const std::scoped_lock turn(state_->mutex);
  const JobRun run = state_->reading_run(monitor);
  const auto values = prepare_scan({.scan = moduli, .holds_quantities = true}, run.monitor());
  state_->note_new_moduli(physics::bone::with_moduli(state_->original, *values, run.monitor()),
                          false);
}

void BoneModel::set_moduli(double modulus) {
  const std::scoped_lock turn(state_->mutex);
  std::optional<double>& listed = state_->options.model.modulus;
  double checked = modulus;
  option("modulus", checked, "", "").within(physics::bone::kModulusRange).check_range();
  const JobRun run = state_->reading_run(quiet_session().monitor);
  state_->note_new_moduli(physics::bone::with_modulus(state_->original, modulus, run.monitor()),
                          listed.has_value());
  if (listed) listed = modulus;
}

}  // namespace voxphys
