#include "io/scan/data_sets.hpp"

#include <fmt/format.h>

namespace voxphys {

std::size_t choose_data_set(const Path& path, const std::vector<std::string>& names,
                            const ReadOptions& options) {
  constexpr std::size_t kMaxListed = 20;
  if (names.empty()) refuse(path, "holds no volume of numbers with one value for each voxel");
  const auto& wanted = options.data_set;
  if (!wanted && names.size() == 1) return 0;
  for (std::size_t i = 0; wanted && i < names.size(); ++i) {
    if (names[i] == *wanted || names[i] == "/" + *wanted) return i;
  }
  const std::span listed = std::span(names).first(std::min(names.size(), kMaxListed));
  refuse(path, "{}. Choose with `data_set` among '{}'{}",
         wanted ? fmt::format("has no volume '{}'", *wanted) : "holds several volumes",
         fmt::join(listed, "', '"), listed.size() < names.size() ? " and more" : "");
}

void refuse_data_set(const Path& path, const ReadOptions& options) {
  if (options.data_set) refuse(path, "holds one volume without a name. Leave out `data_set`");
}

}  // namespace voxphys
