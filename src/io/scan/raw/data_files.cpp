#include "io/scan/raw/data_files.hpp"

#include <cmath>

#include "core/text.hpp"
#include "io/scan/header.hpp"

namespace voxphys {
namespace {

/// Far above the slices of any scan.
constexpr double kMaxFiles = 1e5;

std::vector<std::string> numbered_names(const HeaderFields& fields, std::string_view key) {
  const std::string text = fields.text(key);
  const std::size_t percent = text.find('%');
  const std::size_t letter = text.find_first_not_of("0123456789", percent + 1);
  const auto reject = [&] { fields.reject(key, "a pattern such as slice%03d.raw 1 100 1"); };
  if (letter == std::string::npos || text[letter] != 'd' || letter - percent > 3) reject();
  const std::size_t end = std::min(text.find(' ', letter), text.size());
  std::vector<double> range;
  for (const std::string_view word : split(std::string_view(text).substr(end), " \t")) {
    range.push_back(parse_number(word).value_or(NAN));
    if (!(std::abs(range.back()) < INT32_MAX) || range.back() != std::floor(range.back())) reject();
  }
  if (range.size() < 3 || range[2] == 0) reject();
  const double count = std::floor((range[1] - range[0]) / range[2]) + 1;
  if (count < 1 || count > kMaxFiles) reject();
  const std::string digits = text.substr(percent + 1, letter - percent - 1);
  const int width = static_cast<int>(parse_number(digits).value_or(1));
  std::vector<std::string> names;
  for (int i = 0; i < count; ++i) {
    const auto number = static_cast<std::int64_t>(range[0] + i * range[2]);
    names.push_back(text.substr(0, percent) +
                    (digits.starts_with('0') ? fmt::format("{:0{}}", number, width)
                                             : fmt::format("{:{}}", number, width)) +
                    text.substr(letter + 1, end - letter - 1));
  }
  return names;
}

class PartsSource final : public DescribedSource {
 public:
  PartsSource(std::vector<Path> files, const VolumeInfo& info, PartOpener open)
      : DescribedSource(info), files_(std::move(files)), part_(info), open_(std::move(open)) {
    part_.geometry.shape[2] /= std::ssize(files_);
    // A missing or short file is refused before any work starts.
    for (const Path& file : files_) open_(file, part_);
  }

  void read(std::int64_t z, std::span<std::byte> slab) override {
    const std::int64_t depth = part_.geometry.shape[2];
    while (!slab.empty()) {
      if (!source_ || z / depth != index_) {
        source_ = open_(files_[z / depth], part_);
        index_ = z / depth;
      }
      const std::int64_t count = std::min(slices_in(slab), depth - z % depth);
      source_->read(z % depth, slab.first(count * info_.slice_bytes()));
      slab = slab.subspan(count * info_.slice_bytes());
      z += count;
    }
  }

 private:
  std::vector<Path> files_;
  VolumeInfo part_;
  PartOpener open_;
  std::unique_ptr<VolumeSource> source_;
  std::int64_t index_ = 0;
};

}  // namespace

bool is_file_list(std::string_view value) {
  const std::string word = lower_case(trimmed(value));
  return word == "list" || word.starts_with("list ");
}

std::vector<Path> data_files(const HeaderFields& fields, std::string_view key,
                             std::string_view list) {
  const std::string text = fields.text(key);
  std::vector<std::string> names;
  if (is_file_list(text)) {
    for (const std::string_view name : split(list, "\r\n")) names.emplace_back(name);
  } else if (text.find('%') != std::string::npos && split(text, " ").size() >= 4) {
    names = numbered_names(fields, key);
  } else if (!text.empty()) {
    names = {text};
  }
  if (names.empty()) fields.reject(key, "the name of one file, or be followed by a list of names");
  std::vector<Path> files;
  files.reserve(names.size());
  for (const std::string& name : names) files.push_back(fields.path().parent_path() / name);
  return files;
}

std::unique_ptr<VolumeSource> open_parts(const Path& header, std::vector<Path> files,
                                         const VolumeInfo& info, PartOpener open) {
  if (files.size() == 1) return open(files[0], info);
  volume_bytes(header, info);
  if (info.geometry.shape[2] % std::ssize(files) != 0) {
    refuse(header, "names {} data files, which cannot hold equal shares of its {} slices",
           files.size(), info.geometry.shape[2]);
  }
  return std::make_unique<PartsSource>(std::move(files), info, std::move(open));
}

}  // namespace voxphys
