// Every failure that a user can cause or meet, with the exit code that it maps to.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

#include "voxphys/export.hpp"

namespace VOXPHYS_API voxphys {

class Error : public std::runtime_error {
 public:
  Error(int exit_code, const std::string& message)
      : std::runtime_error(message), exit_code_(exit_code) {}

  int exit_code() const { return exit_code_; }

 private:
  int exit_code_;
};

template <int kExitCode>
class ErrorWithCode : public Error {
 public:
  template <class... Values>
  explicit ErrorWithCode(fmt::format_string<Values...> format, Values&&... values)
      : Error(kExitCode, fmt::format(format, std::forward<Values>(values)...)) {}
};

/// Bad input or usage, or a file that cannot be read or written.
using InputError = ErrorWithCode<2>;
/// The solver did not converge, or broke down.
using ConvergenceError = ErrorWithCode<3>;
/// Not enough memory, or no such device.
using ResourceError = ErrorWithCode<4>;
/// The user asked to stop.
using Interrupted = ErrorWithCode<130>;

}  // namespace VOXPHYS_API voxphys
