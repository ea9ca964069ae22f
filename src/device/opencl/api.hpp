// The OpenCL loader, opened at run time so that one binary runs with or without it.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <string>
#include <type_traits>

#include "core/shared_library.hpp"
#include "voxphys/error.hpp"

namespace voxphys::opencl {

inline const SharedLibrary& loader() {
  static const SharedLibrary kLoader("libOpenCL.so.1");
  return kLoader;
}

/// The loader's function of this name, looked up once.
#define VOXPHYS_CL(name)                                                                      \
  ([] {                                                                                       \
    static auto* const kFunction = voxphys::opencl::loader().function<decltype(name)>(#name); \
    return kFunction;                                                                         \
  }())

inline void check(cl_int status, const char* step) {
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_INVALID_BUFFER_SIZE) {
    throw ResourceError("the OpenCL device has too little memory");
  }
  if (status != CL_SUCCESS) throw ResourceError("OpenCL failed to {} (error {})", step, status);
}

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

template <class T>
T device_property(cl_device_id device, cl_device_info key) {
  T value{};
  check(VOXPHYS_CL(clGetDeviceInfo)(device, key, sizeof(T), &value, nullptr), "describe a device");
  return value;
}

/// Calls a function of the clGet...Info kind, first for the size and then for the text.
template <class Query, class... Keys>
std::string query_text(Query query, Keys... keys) {
  std::size_t size = 0;
  check(query(keys..., 0, nullptr, &size), "answer a query");
  std::string text(size, '\0');
  check(query(keys..., size, text.data(), nullptr), "answer a query");
  text.resize(std::min(size, text.find('\0')));
  return text;
}

}  // namespace voxphys::opencl
