#include "voxphys/kernels.hpp"

#include <cmath>
#include <numeric>

#include "core/memory.hpp"
#include "core/text.hpp"
#include "io/file/text_lines.hpp"

namespace VOXPHYS_API voxphys {
namespace {

using Entry = MatrixMarketFile::Entry;

bool is_blank(char letter) {
  return letter == ' ' || letter == '\t' || letter == '\r';
}

void skip_blanks(std::string_view& text) {
  while (!text.empty() && is_blank(text[0])) text.remove_prefix(1);
}

/// Without leading blanks.
std::string_view line_of(const TextLines& lines) {
  std::string_view line = lines.line();
  skip_blanks(line);
  return line;
}

bool holds_data(std::string_view line) {
  return !line.empty() && line[0] != '%';
}

/// Removes a number and the blanks after it, if the first word is one.
template <class Number>
bool take_number(std::string_view& line, Number& number) {
  std::string_view rest = line;
  if (!consume_number(rest, number) || (!rest.empty() && !is_blank(rest[0]))) return false;
  line = rest;
  skip_blanks(line);
  return true;
}

/// The same, and Fortran's 1.5D+03.
bool take_value(std::string_view& line, double& value) {
  if (take_number(line, value)) return true;
  std::string copy = lower_case(line);
  std::ranges::replace(copy, 'd', 'e');
  std::string_view rest = copy;
  if (!take_number(rest, value)) return false;
  line.remove_prefix(line.size() - rest.size());
  return true;
}

}  // namespace

class MatrixMarketFile::Parser {
 public:
  explicit Parser(MatrixMarketFile& matrix) : matrix_(matrix) {}

  void take(TextLines& lines) {
    while (promised_ < 0 && lines.next()) {
      const std::string_view line = line_of(lines);
      lines_ = lines.number();
      if (!has_banner_ && !line.empty()) read_banner(line);
      if (holds_data(line)) read_size(line);
    }
    parse_pieces<Run>(
        lines, [&](TextLines piece, Run& run) { read_run(piece, run); },
        [&](const TextLines& piece, Run& run) { accept(piece, run); });
    lines_ = lines.number();
  }

  void finish() {
    if (!has_banner_) fail(std::max<std::int64_t>(lines_, 1), "the file is empty");
    if (promised_ < 0) fail(lines_, "the file ends before the line with the matrix's size");
    if (found_ < promised_) {
      fail(lines_, fmt::format("the file ends after {} of its {} entries", found_, promised_));
    }
    if (dense_) place_dense_values();
  }

 private:
  /// Some lines of entries.
  struct Run {
    std::vector<Entry> entries;
    /// The first line with an entry below the diagonal, and above it, or 0.
    std::int64_t below = 0, above = 0;
  };

  [[noreturn]] void fail(std::int64_t line, std::string_view why) const {
    refuse(matrix_.path_, "line {}: {}", line, why);
  }

  void read_banner(std::string_view line) {
    const std::string lower = lower_case(line);
    const std::vector<std::string_view> words = split(lower, " \t");
    if (words.size() != 5 || (words[0] != "%%matrixmarket" && words[0] != "%matrixmarket")) {
      fail(lines_, "expected a line like \"%%MatrixMarket matrix coordinate real general\", not " +
                       excerpt(line));
    }
    const auto choose = [&](int word, std::string_view choices) {
      if (std::ranges::count(split(choices, ","), words[word]) == 0) {
        fail(lines_, fmt::format("{} cannot be read, only: {}", excerpt(words[word]), choices));
      }
      return words[word];
    };
    choose(1, "matrix");
    dense_ = choose(2, "coordinate, array") == "array";
    pattern_ =
        choose(3, dense_ ? "real, double, integer" : "real, double, integer, pattern") == "pattern";
    const std::string_view symmetry = choose(4, "general, symmetric, skew-symmetric, hermitian");
    matrix_.mirror_ = symmetry == "general" ? 0 : symmetry == "skew-symmetric" ? -1 : 1;
    has_banner_ = true;
  }

  void read_size(std::string_view line) {
    std::string_view rest = line;
    std::int64_t& rows = matrix_.rows_;
    std::int64_t& columns = matrix_.columns_;
    std::int64_t entries = 0;
    if (!take_number(rest, rows) || !take_number(rest, columns) ||
        (!dense_ && !take_number(rest, entries)) || holds_data(rest) ||
        std::min({rows, columns, entries}) < 0) {
      fail(lines_,
           fmt::format("expected the numbers of {}, not {}",
                       dense_ ? "rows and columns" : "rows, columns and entries", excerpt(line)));
    }
    if (std::max(rows, columns) > INT32_MAX) {
      fail(lines_, fmt::format("a matrix has at most {} rows and columns", INT32_MAX));
    }
    if (matrix_.mirror_ != 0 && rows != columns) {
      fail(lines_, fmt::format("a symmetric matrix is square, not {} x {}", rows, columns));
    }
    const std::int64_t stored =
        matrix_.mirror_ == 0 ? rows * columns : rows * (rows + matrix_.mirror_) / 2;
    promised_ = dense_ ? stored : entries;
  }

  void read_run(TextLines& lines, Run& run) const {
    while (lines.next()) {
      if (const std::string_view line = line_of(lines); holds_data(line))
        read_entry(line, lines, run);
    }
    run.entries.shrink_to_fit();
  }

  void read_entry(std::string_view line, const TextLines& lines, Run& run) const {
    std::string_view rest = line;
    std::int64_t row = 1;
    std::int64_t column = 1;
    double value = 1;
    if ((!dense_ && !(take_number(rest, row) && take_number(rest, column))) ||
        (!pattern_ && !take_value(rest, value)) || holds_data(rest)) {
      const char* wanted = pattern_ ? "a row and a column" : "a row, a column and a number";
      lines.refuse("expected {}, not {}", dense_ ? "one number" : wanted, excerpt(line));
    } else if (!dense_ &&
               (std::min(row, column) < 1 || row > matrix_.rows_ || column > matrix_.columns_)) {
      lines.refuse("row {}, column {} is outside {} x {}, where both count from 1", row, column,
                   matrix_.rows_, matrix_.columns_);
    } else if (!dense_ && matrix_.mirror_ < 0 && row == column && value != 0) {
      lines.refuse("the diagonal of a skew-symmetric matrix is zero");
    } else {
      if (run.below == 0 && row > column) run.below = lines.number();
      if (run.above == 0 && row < column) run.above = lines.number();
      run.entries.push_back(
          {static_cast<std::int32_t>(row - 1), static_cast<std::int32_t>(column - 1), value});
    }
  }

  void accept(TextLines lines, Run& run) {
    if (below_ == 0) below_ = run.below;
    if (above_ == 0) above_ = run.above;
    if (matrix_.mirror_ != 0 && below_ > 0 && above_ > 0) {
      fail(std::max(below_, above_),
           fmt::format("a symmetric matrix gives one triangle, but line {} is in the other",
                       std::min(below_, above_)));
    }
    if (found_ + std::ssize(run.entries) > promised_) {
      while (found_ <= promised_ && lines.next()) found_ += holds_data(line_of(lines));
      lines.refuse("there are more entries than the {} announced", promised_);
    }
    // Only a file that has proved to be large is believed.
    constexpr std::int64_t kLarge = 1 << 20;
    if (found_ < kLarge && found_ + std::ssize(run.entries) >= kLarge) {
      require_memory((sizeof(Entry) + 8.0) * promised_, "Reading " + matrix_.path_.string(), "");
    }
    found_ += std::ssize(run.entries);
    matrix_.runs_.push_back(std::move(run.entries));
  }

  /// They go down the columns, from the diagonal if the matrix is symmetric.
  void place_dense_values() {
    const int skew = matrix_.mirror_ < 0;
    std::int32_t row = skew;
    std::int32_t column = 0;
    for (std::vector<Entry>& entries : matrix_.runs_) {
      for (Entry& entry : entries) {
        entry = {row, column, entry.value};
        if (++row < matrix_.rows_) continue;
        ++column;
        row = matrix_.mirror_ == 0 ? 0 : column + skew;
      }
      std::erase_if(entries, [](const Entry& entry) { return entry.value == 0; });
    }
  }

  MatrixMarketFile& matrix_;
  bool has_banner_ = false, dense_ = false, pattern_ = false;
  /// Entries. The promise is negative until the size has been read.
  std::int64_t promised_ = -1, found_ = 0;
  /// The last line that was read, and the first ones as in a Run.
  std::int64_t lines_ = 0, below_ = 0, above_ = 0;
};

MatrixMarketFile::MatrixMarketFile(Path path, Monitor* monitor) : path_(std::move(path)) {
  Parser parser(*this);
  Monitor silent;
  read_lines(path_, monitor != nullptr ? *monitor : silent,
             [&](TextLines& lines) { parser.take(lines); });
  parser.finish();
}

template <class Real>
CsrMatrix<Real> MatrixMarketFile::csr() const {
  double max_entries = 0;
  for (const auto& run : runs_) max_entries += run.size() * (mirror_ == 0 ? 1.0 : 2.0);
  require_memory(8.0 * rows_ + max_entries * (4 + sizeof(Real)), "The matrix in " + path_.string(),
                 "");

  // A counting sort. Each thread reads all entries, and takes those of its own rows.
  const int parts = max_entries < 1e5 ? 1 : std::min(thread_count(), 8);
  const auto each_entry = [&](const auto& visit) {
    parallel_for(parts, [&](std::int64_t part) {
      const std::int64_t first = rows_ * part / parts;
      const std::int64_t end = rows_ * (part + 1) / parts;
      for (const auto& run : runs_) {
        for (const auto [row, column, value] : run) {
          if (row >= first && row < end) visit(row, column, value);
          if (mirror_ != 0 && row != column && column >= first && column < end) {
            visit(column, row, mirror_ * value);
          }
        }
      }
    });
  };
  CsrMatrix<Real> matrix{rows_, columns_, Array<std::int64_t>(rows_ + 1, 0)};
  // A row's next free place ends up as the start of the row after it.
  const std::span places = std::span(matrix.starts).subspan(1);
  each_entry([&](std::int32_t row, std::int32_t /*column*/, double /*value*/) { ++places[row]; });
  matrix.indices.resize(std::reduce(places.begin(), places.end()));
  matrix.values.resize(matrix.indices.size());
  std::int64_t start = 0;
  for (std::int64_t& place : places) start += std::exchange(place, start);
  each_entry([&](std::int32_t row, std::int32_t column, double value) {
    if (std::abs(value) > std::numeric_limits<Real>::max() && std::isfinite(value)) {
      refuse(path_, "{} in row {}, column {} is too large for single precision", value, row + 1,
             column + 1);
    }
    const std::int64_t place = places[row]++;
    matrix.indices[place] = column;
    matrix.values[place] = static_cast<Real>(value);
  });
  return matrix;
}

template CsrMatrix<float> MatrixMarketFile::csr() const;
template CsrMatrix<double> MatrixMarketFile::csr() const;

}  // namespace VOXPHYS_API voxphys
