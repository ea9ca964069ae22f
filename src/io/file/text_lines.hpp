// Large text files, gzipped or not, whose lines are read and written on all threads.
#pragma once

#include <functional>
#include <vector>

#include "core/threads.hpp"
#include "io/file/bytes.hpp"
#include "voxphys/monitor.hpp"

namespace voxphys {

/// Whole lines of a file, and a place among them.
class TextLines {
 public:
  TextLines(const Path& path, std::string_view text, std::int64_t first_number)
      : path_(&path), rest_(text), number_(first_number - 1) {}

  /// Steps to the next line, and returns whether there is one.
  bool next();
  /// The line's number in the file, counted from 1.
  std::int64_t number() const { return number_; }
  std::string_view line() const { return line_; }
  /// Takes the next word off the line. It is empty at the line's end.
  std::string_view word();
  /// Takes all that are left, and refuses more than `limit`.
  void words(std::vector<std::string_view>& found, std::size_t limit);
  /// Takes the next word as a finite number, if the line has one left.
  bool take_number(double& value, std::string_view what);
  /// A word as a finite number, where Fortran's 1D-3 and 1-100 count. `what` names it in a refusal.
  double to_number(std::string_view word, std::string_view what) const;
  /// The same for a whole number of at most `limit` in size.
  std::int64_t to_whole(std::string_view word, std::string_view what, std::int64_t limit) const;

  /// Throws an InputError that names the file and the line.
  template <class... Values>
  [[noreturn]] void refuse(fmt::format_string<Values...> format, Values&&... values) const {
    voxphys::refuse(*path_, "line {}: {}", number_,
                    fmt::format(format, std::forward<Values>(values)...));
  }

  /// Hands out the lines that are left, in pieces for the threads.
  std::vector<TextLines> take_pieces();

 private:
  const Path* path_;
  std::string_view rest_, line_;
  std::int64_t number_;
};

/// Hands the file to `take` a few megabytes at a time, without a byte order mark. `take` uses them
/// up.
void read_lines(const Path& path, Monitor& monitor, const std::function<void(TextLines&)>& take);

/// The start of a word or line, as a message can show it.
std::string excerpt(std::string_view text);

/// Calls `parse(piece, result)` on all threads for the lines that are left, and then
/// `keep(piece, result)` in order. The first fault in the file is the one that is thrown.
template <class Result, class Parse, class Keep>
void parse_pieces(TextLines& lines, const Parse& parse, const Keep& keep) {
  const std::vector<TextLines> pieces = lines.take_pieces();
  std::vector<Result> results(pieces.size());
  std::vector<std::exception_ptr> faults(pieces.size());
  parallel_for(std::ssize(pieces), [&](std::int64_t i) {
    Result result;
    try {
      parse(pieces[i], result);
    } catch (const InputError&) {
      faults[i] = std::current_exception();
    }
    results[i] = std::move(result);
  });
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    keep(pieces[i], results[i]);
    if (faults[i]) std::rethrow_exception(faults[i]);
  }
}

/// Writes a value such as -1.2345E-06, with 2 to 12 digits, and returns the end. Sizes below 1e-99
/// become 0. It needs room for 32 characters.
char* put_scientific(char* out, double value, int digits);

/// Appends `count` records. `put(out, i)` writes at most `max_bytes` of one, and returns the end.
void write_records(ByteSink& file, std::int64_t count, std::size_t max_bytes, Monitor& monitor,
                   const std::function<char*(char*, std::int64_t)>& put);

}  // namespace voxphys
