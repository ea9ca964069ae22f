#include "io/file/text_lines.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include "core/text.hpp"
#include "io/file/gzip.hpp"
#include "voxphys/array.hpp"

namespace voxphys {
namespace {

constexpr std::size_t kBlockBytes = 4 << 20;
constexpr std::size_t kPieceBytes = 64 << 10;
constexpr std::size_t kLongestLine = 256 << 20;

bool is_blank(char letter) {
  return static_cast<unsigned char>(letter) <= ' ';
}

std::int64_t count_lines(std::string_view text) {
  std::int64_t count = 0;
  for (; !text.empty(); text.remove_prefix(std::min<std::size_t>(text.size(), 240))) {
    std::uint8_t few = 0;
    const std::size_t size = std::min<std::size_t>(text.size(), 240);
#pragma omp simd reduction(+ : few)
    for (std::size_t i = 0; i < size; ++i) few += text[i] == '\n' ? 1 : 0;
    count += few;
  }
  return count;
}

/// With an e for Fortran's D, or before the sign of an exponent of three digits.
std::string from_fortran(std::string_view word) {
  std::string text = lower_case(word);
  std::ranges::replace(text, 'd', 'e');
  const std::size_t sign = text.find_last_of("+-");
  if (text.size() > 5 && sign == text.size() - 4 && text.find('e') == std::string::npos &&
      text.find('.') < sign) {
    text.insert(sign, "e");
  }
  return text;
}

}  // namespace

bool TextLines::next() {
  if (rest_.empty()) return false;
  line_ = rest_.substr(0, rest_.find('\n'));
  rest_.remove_prefix(std::min(rest_.size(), line_.size() + 1));
  ++number_;
  return true;
}

std::string_view TextLines::word() {
  const char* first =
      std::find_if_not(line_.begin(), line_.end(), [](char c) { return is_blank(c); });
  const char* end = std::find_if(first, line_.end(), [](char c) { return is_blank(c); });
  line_ = {end, line_.end()};
  return {first, end};
}

void TextLines::words(std::vector<std::string_view>& found, std::size_t limit) {
  found.clear();
  for (std::string_view each = word(); !each.empty(); each = word()) {
    if (found.size() == limit) refuse("there are too many fields, from {} on", excerpt(each));
    found.push_back(each);
  }
}

bool TextLines::take_number(double& value, std::string_view what) {
  while (!line_.empty() && is_blank(line_[0])) line_.remove_prefix(1);
  if (line_.empty()) return false;
  std::string_view rest = line_;
  if (consume_number(rest, value) && (rest.empty() || is_blank(rest[0])) && std::isfinite(value)) {
    line_ = rest;
  } else {
    value = to_number(word(), what);
  }
  return true;
}

double TextLines::to_number(std::string_view word, std::string_view what) const {
  if (const auto value = parse_number(word)) return *value;
  if (const auto value = parse_number(from_fortran(word))) return *value;
  if (word.empty()) refuse("{} is missing", what);
  refuse("{} is {}, which is no finite number", what, excerpt(word));
}

std::int64_t TextLines::to_whole(std::string_view word, std::string_view what,
                                 std::int64_t limit) const {
  const double value = to_number(word, what);
  if (value != std::floor(value) || std::abs(value) > limit) {
    refuse("{} is {}, which is no whole number up to {}", what, excerpt(word), limit);
  }
  return static_cast<std::int64_t>(value);
}

std::vector<TextLines> TextLines::take_pieces() {
  std::vector<TextLines> pieces;
  while (!rest_.empty()) {
    const std::size_t size = std::min(rest_.find('\n', kPieceBytes), rest_.size() - 1) + 1;
    pieces.emplace_back(*path_, rest_.substr(0, size), 0);
    rest_.remove_prefix(size);
  }
  parallel_for(std::ssize(pieces), [&](std::int64_t i) {
    pieces[i].number_ = count_lines(pieces[i].rest_) + (pieces[i].rest_.ends_with('\n') ? 0 : 1);
  });
  for (TextLines& piece : pieces) number_ += std::exchange(piece.number_, number_);
  return pieces;
}

void read_lines(const Path& path, Monitor& monitor, const std::function<void(TextLines&)>& take) {
  std::int64_t done = 0;
  const auto hand_over = [&](std::string_view text) {
    if (done == 0 && (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))) {
      refuse(path, "is UTF-16. Save it as UTF-8 or ASCII");
    }
    TextLines lines(path, done == 0 ? without_bom(text) : text, done + 1);
    take(lines);
    done = lines.number();
  };
  std::string unfinished;
  read_through(path, kBlockBytes, [&](std::string_view text) {
    monitor.check();
    const std::size_t first_end = text.find('\n');
    if (first_end != std::string_view::npos) {
      hand_over(unfinished.append(text.substr(0, first_end + 1)));
      unfinished.clear();
      text.remove_prefix(first_end + 1);
      const std::size_t whole = text.rfind('\n') + 1;
      hand_over(text.substr(0, whole));
      text.remove_prefix(whole);
    }
    if (unfinished.append(text).size() > kLongestLine) {
      refuse(path, "line {}: it is longer than {} MB", done + 1, kLongestLine >> 20);
    }
  });
  hand_over(unfinished);
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kShown = 40;
  std::string shown(text.substr(0, kShown));
  std::ranges::replace_if(shown, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return "'" + shown + (text.size() > kShown ? "...'" : "'");
}

char* put_scientific(char* out, double value, int digits) {
  constexpr int kLowest = 120;
  static const auto kPowers = [] {
    std::array<double, 2 * kLowest + 1> powers{};
    for (int i = -kLowest; i <= kLowest; ++i) powers[kLowest + i] = std::pow(10.0, i);
    return powers;
  }();
  const double* ten_to = &kPowers[kLowest];
  const double size = std::abs(value);
  if (!(size < 9e99)) {
    return std::to_chars(out, out + 24, value, std::chars_format::scientific, digits - 1).ptr;
  }
  int exponent = 0;
  std::uint64_t figures = 0;
  if (size >= 1e-99) {
    // 1233 / 4096 is the logarithm of 2.
    exponent = (static_cast<int>(std::bit_cast<std::uint64_t>(size) >> 52) - 1023) * 1233 >> 12;
    exponent += size * ten_to[digits - 1 - exponent] >= ten_to[digits] - 0.5 ? 1 : 0;
    figures = static_cast<std::int64_t>(size * ten_to[digits - 1 - exponent] + 0.5);  // NOLINT
  }
  *out = '-';
  out += value < 0 && figures > 0 ? 1 : 0;
  for (int i = digits; i > 1; --i, figures /= 10) out[i] = static_cast<char>('0' + figures % 10);
  out[0] = static_cast<char>('0' + figures);
  out[1] = '.';
  out += digits + 1;
  *out++ = 'E';
  *out++ = exponent < 0 ? '-' : '+';
  *out++ = static_cast<char>('0' + std::abs(exponent) / 10);
  *out++ = static_cast<char>('0' + std::abs(exponent) % 10);
  return out;
}

// One task of each round writes what the round before has formatted.
void write_records(ByteSink& file, std::int64_t count, std::size_t max_bytes, Monitor& monitor,
                   const std::function<char*(char*, std::int64_t)>& put) {
  const std::int64_t each = std::max<std::size_t>(1, 2 * kPieceBytes / max_bytes);
  const std::int64_t pieces = std::min(std::int64_t{16} * thread_count(), count / each + 1);
  std::array<Array<char>, 2> buffers;
  std::array<std::vector<std::string_view>, 2> texts;
  for (std::int64_t first = 0, round = 0; first < count + each * pieces;
       first += each * pieces, round ^= 1) {
    monitor.step("Writing", std::min(1.0, 1.0 * first / std::max<std::int64_t>(count, 1)));
    buffers[round].resize(pieces * each * max_bytes);
    texts[round].resize(pieces);
    parallel_for(pieces + 1, [&](std::int64_t task) {
      if (task == 0) {
        for (const std::string_view text : texts[round ^ 1]) file.write_text(text);
        return;
      }
      char* const start = &buffers[round][(task - 1) * each * max_bytes];
      char* end = start;
      for (auto i = first + (task - 1) * each; i < std::min(count, first + task * each); ++i) {
        end = put(end, i);
      }
      texts[round][task - 1] = {start, end};
    });
  }
}

}  // namespace voxphys
