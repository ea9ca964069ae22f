// The files that a job reads. Whatever opens a file tells the log, so that no input is replaced
// and a study knows what a result was computed from.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "voxphys/export.hpp"

namespace VOXPHYS_INTERNAL voxphys {

/// While it lives, it records what its thread and that thread's parallel loops read. Logs nest, and
/// an outer one gets all that an inner one does.
class FileLog {
 public:
  struct State;

  /// Lends a log to another thread until the end of the scope. With null, nothing is recorded.
  class Scope {
   public:
    explicit Scope(State* log);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    State* previous_;
  };

  /// `inputs` count as read from the start, so that they are safe before they are opened.
  explicit FileLog(const std::vector<std::string>& inputs = {});
  FileLog(const FileLog&) = delete;
  FileLog& operator=(const FileLog&) = delete;
  ~FileLog();

  /// The calling thread's innermost log, or null.
  static State* current();

  /// Sorted, and spelt as they were opened. Some may not exist.
  std::vector<std::filesystem::path> paths() const;
  /// Whether somebody else has written to one of them since it was first opened.
  bool any_changed() const;

 private:
  std::unique_ptr<State> state_;
  Scope scope_;
};

/// InputFile, InputPipe and read_isolated() call this. So must code that hands a library the name
/// of a file which none of them has opened.
void note_read(const std::filesystem::path& path);

/// Marks an input that the job is asked to write its results into, as ParOSol's file is.
void note_update(const std::filesystem::path& path);

/// Whether the path leads to a file or folder that the job reads, through whichever links.
bool is_input(const std::filesystem::path& path);

}  // namespace VOXPHYS_INTERNAL voxphys
