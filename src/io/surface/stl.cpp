// Binary: | 80 bytes of anything, even "solid" | count | 50 bytes for each triangle |
//         triangle: | normal | three corners | 2 bytes |, in little-endian float32
#include "io/surface/stl.hpp"

#include <algorithm>
#include <numeric>

#include "core/memory.hpp"
#include "core/sort.hpp"
#include "core/text.hpp"
#include "io/file/file.hpp"

namespace voxphys {
namespace {

constexpr std::int64_t kHeader = 84;
constexpr std::int64_t kRecord = 50;
constexpr std::int64_t kMaxTriangles = 1 << 28;
/// What a triangle takes until its surface is repaired.
constexpr double kTriangleBytes = 400;

using Stored = std::array<float, 3>;

std::int64_t binary_size(std::string_view head) {
  return std::ssize(head) < kHeader ? -1 : kHeader + kRecord * load_at<std::uint32_t>(head, 80);
}

bool is_text(std::string_view head) {
  return lower_case(trimmed(without_bom(head)).substr(0, 5)) == "solid" &&
         head.find('\0') == std::string_view::npos;
}

std::vector<Vector3> binary_corners(const Path& path, std::string_view bytes) {
  if (std::ssize(bytes) < kHeader) refuse(path, "is no STL file: it is too short");
  const std::int64_t count = load_at<std::uint32_t>(bytes, 80);
  const std::int64_t held = (std::ssize(bytes) - kHeader) / kRecord;
  if (count != held) {
    refuse(path, "is no whole STL file: its header counts {} triangles, and it has room for {}",
           count, held);
  }
  std::vector<Vector3> corners(3 * count);
  for (std::int64_t i = 0; i < 3 * count; ++i) {
    const auto [x, y, z] = load_at<Stored>(bytes, kHeader + i / 3 * kRecord + 12 * (1 + i % 3));
    corners[i] = {x, y, z};
    if (!std::isfinite(dot(corners[i], corners[i]))) {
      refuse(path, "triangle {} has a corner that is not finite", i / 3 + 1);
    }
  }
  return corners;
}

/// Words between white space, in lower case.
class Words {
 public:
  Words(const Path& path, std::string_view text) : path_(path), text_(text) {}

  /// Empty at the end.
  std::string next() {
    while (at_ < text_.size() && is_space(text_[at_])) ++at_;
    const std::size_t start = at_;
    while (at_ < text_.size() && !is_space(text_[at_])) ++at_;
    return lower_case(text_.substr(start, at_ - start));
  }
  /// Skips a solid's name: to the end of the line, or to the first facet of a file in one line.
  void skip_name() {
    const std::size_t end = std::min(text_.find_first_of("\r\n", at_), text_.size());
    at_ += std::min(text_.substr(at_, end - at_).find(" facet normal "), end - at_);
  }
  void expect(std::string_view wanted) {
    if (const std::string word = next(); word != wanted) reject(word, wanted);
  }
  double number() {
    std::string word = next();
    // Programs that follow the locale write a decimal comma.
    std::ranges::replace(word, ',', '.');
    const auto value = parse_number(word);
    if (!value || std::abs(*value) > 1e38) reject(word, "a number");
    return *value;
  }
  [[noreturn]] void reject(std::string_view found, std::string_view wanted) const {
    const std::string_view before = text_.substr(0, at_);
    const auto line =
        1 + std::max(std::ranges::count(before, '\n'), std::ranges::count(before, '\r'));
    throw InputError(
        "{}, line {}: expected {}, but {}", path_.string(), line, wanted,
        found.empty() ? "the file ends" : fmt::format("found '{}'", found.substr(0, 40)));
  }

 private:
  static bool is_space(char letter) { return static_cast<unsigned char>(letter) <= ' '; }

  const Path& path_;
  std::string_view text_;
  std::size_t at_ = 0;
};

std::vector<Vector3> text_corners(const Path& path, std::string_view text) {
  std::vector<Vector3> corners;
  Words words(path, text);
  for (std::string word = words.next(); !word.empty(); word = words.next()) {
    if (word == "end") word += words.next();
    if (word == "solid" || word == "endsolid") {
      words.skip_name();
      continue;
    }
    if (word != "facet") words.reject(word, "facet");
    // The normal, which may be absent or no number, is not used.
    for (int skipped = 0; (word = words.next()) != "outer"; ++skipped) {
      if (skipped == 4) words.reject(word, "outer loop");
    }
    words.expect("loop");
    for (int corner = 0; corner < 3; ++corner) {
      words.expect("vertex");
      corners.push_back({words.number(), words.number(), words.number()});
    }
    words.expect("endloop");
    words.expect("endfacet");
  }
  return corners;
}

Surface joined(const std::vector<Vector3>& corners) {
  Array<std::int32_t> order(corners.size());
  std::iota(order.begin(), order.end(), 0);
  parallel_sort(order, [&](std::int32_t a, std::int32_t b) {
    return std::tie(corners[a], a) < std::tie(corners[b], b);
  });
  std::vector<std::int32_t> first(corners.size());
  for (std::size_t i = 0; i < order.size(); ++i) {
    const bool repeats = i > 0 && corners[order[i]] == corners[order[i - 1]];
    first[order[i]] = repeats ? first[order[i - 1]] : order[i];
  }
  Surface surface{{}, std::vector<Triangle>(corners.size() / 3)};
  for (std::int32_t i = 0; i < std::ssize(corners); ++i) {
    if (first[i] == i) surface.points.push_back(corners[i]);
    surface.triangles[i / 3][i % 3] = first[i] == i
                                          ? static_cast<std::int32_t>(surface.points.size() - 1)
                                          : surface.triangles[first[i] / 3][first[i] % 3];
  }
  return surface;
}

}  // namespace

bool is_stl(const Path& path) {
  if (std::filesystem::is_directory(path)) return false;
  if (lower_case(path.extension().string()) == ".stl") return true;
  InputFile file(path);
  const std::string head = file.head(512);
  return is_text(head) || binary_size(head) == file.capacity();
}

Surface read_stl(const Path& path) {
  InputFile file(path);
  const std::string head = file.head(512);
  const bool as_text = binary_size(head) != file.capacity() && is_text(head);
  const std::int64_t about = file.capacity() / (as_text ? 2 * kRecord : kRecord);
  if (about > kMaxTriangles) refuse(path, "has more than {} triangles", kMaxTriangles);
  require_memory(kTriangleBytes * about, "The surface", "Give it fewer triangles.");
  const std::string bytes = file.block(0, file.capacity());
  const std::vector<Vector3> corners =
      as_text ? text_corners(path, without_bom(bytes)) : binary_corners(path, bytes);
  if (corners.empty()) refuse(path, "holds no triangles");
  return joined(corners);
}

}  // namespace voxphys
