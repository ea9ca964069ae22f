// The file from which a long job goes on after it was stopped. A solver says what is in it, and
// this says when it is written, whether it may be taken up, and when it may be removed.
//
//   Checkpoint checkpoint(out / "foo.checkpoint", {{"voxphys foo"}, kVersion, fingerprint}, ...);
//   if (const auto reader = checkpoint.take_up()) state = reader->take<double>(count);
//   while (advance(state)) {
//     if (checkpoint.is_due()) checkpoint.save([&](Checkpoint::Writer& file) { file.put(state); });
//   }
//   run.finish(result);
//   checkpoint.remove();
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "core/timer.hpp"
#include "io/file/checked_file.hpp"
#include "voxphys/communicator.hpp"

namespace VOXPHYS_INTERNAL voxphys {
struct Option;
}

namespace voxphys {

/// The option checkpoint_seconds, which gives CheckpointPolicy::interval_seconds.
Option checkpoint_option(double& seconds);

struct CheckpointPolicy {
  /// The minimum time from one checkpoint to the next.
  double interval_seconds = 0;
  /// Whether a checkpoint that cannot be taken up may be discarded.
  bool overwrite = false;
};

/// Every call is collective. The first rank writes and removes the file, and all ranks read it. A
/// file that voxphys did not write as such a checkpoint is never replaced or removed.
class Checkpoint {
 public:
  /// All ranks put the same arrays, and those of the first are written.
  class Writer {
   public:
    template <class Items>
    void put(const Items& items) {
      if (file_) file_->put(items);
    }

   private:
    friend class Checkpoint;
    std::optional<CheckedWriter> file_;
  };

  /// The label's identity is the fingerprint of the case: a hash of all that decides the states
  /// that the job passes through. How it is computed is a part of the format.
  Checkpoint(Path file, const FileLabel& label, const CheckpointPolicy& policy,
             Communicator& ranks);

  /// Whether the file is whole and has this label. It changes nothing.
  bool matches() const;

  /// Returns a reader at the first array, or null if there is nothing to go on from. A file that is
  /// damaged or belongs to another case is an InputError, unless the policy lets it be overwritten.
  /// The interval starts anew.
  std::unique_ptr<CheckedReader> take_up();

  /// Whether the interval has passed on any rank.
  bool is_due() const;
  /// Replaces the file in one move with what `write` puts, and starts the interval anew.
  void save(const std::function<void(Writer&)>& write);
  /// Removes the file, and what a run left that was killed as it wrote. A job calls this once its
  /// results are in place.
  void remove() const;

  const Path& file() const { return file_; }
  const FileLabel& label() const { return label_; }

 private:
  /// The first rank's answer, on every rank.
  bool on_first_rank(const std::function<bool()>& test) const;

  Path file_;
  FileLabel label_;
  CheckpointPolicy policy_;
  Communicator& ranks_;
  Timer since_saving_;
};

}  // namespace voxphys
