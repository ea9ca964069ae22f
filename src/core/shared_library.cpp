#include "core/shared_library.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "voxphys/error.hpp"

namespace voxphys {

// Open MPI loads modules of its own that expect its symbols to be global. All others stay local,
// since a program such as Python may hold other versions of the same libraries.
SharedLibrary::SharedLibrary(const std::string& file)
    : handle_(dlopen(file.c_str(),
                     RTLD_LAZY | (file.ends_with("_mpi.so") ? RTLD_GLOBAL : RTLD_LOCAL))) {
  if (handle_ == nullptr) throw ResourceError("{}", dlerror());
}

SharedLibrary SharedLibrary::plugin(const std::string& name) {
  static const char kAnchor = 0;
  Dl_info self{};
  dladdr(&kAnchor, &self);
  return SharedLibrary(
      std::filesystem::path(self.dli_fname).replace_filename("libvoxphys_" + name + ".so"));
}

void* SharedLibrary::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) throw ResourceError("{}", dlerror());
  return address;
}

}  // namespace voxphys
