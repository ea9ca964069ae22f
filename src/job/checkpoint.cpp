#include "job/checkpoint.hpp"

#include "job/option.hpp"

namespace voxphys {

Option checkpoint_option(double& seconds) {
  return option("checkpoint_seconds", seconds, quantity("SECONDS", "s"),
                "The least time between checkpoints in --out, from which the same command goes on")
      .within(kNotNegative);
}

Checkpoint::Checkpoint(Path file, const FileLabel& label, const CheckpointPolicy& policy,
                       Communicator& ranks)
    : file_(std::move(file)), label_(label), policy_(policy), ranks_(ranks) {}

bool Checkpoint::on_first_rank(const std::function<bool()>& test) const {
  return ranks_.reduced(ranks_.is_root() && test() ? 1 : 0) > 0;
}

bool Checkpoint::matches() const {
  return on_first_rank(
      [&] { return std::filesystem::exists(file_) && CheckedReader(file_).fault(label_).empty(); });
}

std::unique_ptr<CheckedReader> Checkpoint::take_up() {
  const bool is_usable = on_first_rank([&] {
    if (!std::filesystem::exists(file_)) return false;
    const std::string fault = CheckedReader(file_).fault(label_);
    if (!fault.empty() && !policy_.overwrite) {
      refuse(file_, "{}. Give `overwrite` to start again", fault);
    }
    return fault.empty();
  });
  since_saving_.lap();
  if (!is_usable) return nullptr;
  auto reader = std::make_unique<CheckedReader>(file_);
  // The first rank may replace or remove the file once all have opened it.
  ranks_.reduced(0);
  return reader;
}

bool Checkpoint::is_due() const {
  return ranks_.reduced(since_saving_.seconds(), Reduction::kMax) >= policy_.interval_seconds;
}

void Checkpoint::save(const std::function<void(Writer&)>& write) {
  Writer writer;
  if (ranks_.is_root()) {
    // The writer reports a folder that could not be made.
    std::error_code ignored;
    std::filesystem::create_directory(file_.parent_path(), ignored);
    writer.file_.emplace(file_, label_);
  }
  write(writer);
  if (writer.file_) writer.file_->commit();
  since_saving_.lap();
}

void Checkpoint::remove() const {
  if (ranks_.is_root()) remove_own_file(file_, label_);
}

}  // namespace voxphys
