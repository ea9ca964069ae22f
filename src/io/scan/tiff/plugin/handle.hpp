// An open TIFF whose errors become InputErrors, and whose warnings are not printed.
#pragma once

#include <tiffio.h>

#include <array>
#include <cstdio>

#include "io/file/bytes.hpp"

namespace voxphys {

class TiffHandle {
 public:
  /// `mode` is libtiff's.
  TiffHandle(Path path, const char* mode) : path_(std::move(path)) {
    constexpr tmsize_t kLargestBlock = tmsize_t{1} << 31;
    TIFFOpenOptions* options = TIFFOpenOptionsAlloc();
    TIFFOpenOptionsSetMaxSingleMemAlloc(options, kLargestBlock);
    TIFFOpenOptionsSetErrorHandlerExtR(options, keep_message, &error_);
    TIFFOpenOptionsSetWarningHandlerExtR(options, keep_message, nullptr);
    tiff_ = TIFFOpenExt(path_.c_str(), mode, options);
    TIFFOpenOptionsFree(options);
    check(tiff_ != nullptr);
  }
  TiffHandle(const TiffHandle&) = delete;
  TiffHandle& operator=(const TiffHandle&) = delete;
  ~TiffHandle() { TIFFClose(tiff_); }

  TIFF* get() const { return tiff_; }
  const Path& path() const { return path_; }

  void check(bool succeeded) const {
    if (succeeded) return;
    refuse(path_, "is truncated, corrupt or of a kind that libtiff does not read ({})",
           error_.data());
  }

  /// The value of a tag of the current page, TIFF's default for it, or else zero.
  template <class T>
  T field(std::uint32_t tag) const {
    T value{};
    TIFFGetFieldDefaulted(tiff_, tag, &value);
    return value;
  }

 private:
  using Message = std::array<char, 256>;

  static int keep_message(TIFF* /*tiff*/, void* kept, const char* /*module*/, const char* format,
                          va_list values) {
    if (kept != nullptr) std::vsnprintf(static_cast<char*>(kept), sizeof(Message), format, values);
    return 1;
  }

  Path path_;
  Message error_{};
  TIFF* tiff_;
};

}  // namespace voxphys
