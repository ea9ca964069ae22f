#include <chrono>
#include <cstdio>
#include <thread>

#include "app/study.hpp"
#include "arguments.hpp"
#include "comm/world.hpp"
#include "core/file_log.hpp"
#include "job/job_run.hpp"
#include "parosol.hpp"
#include "terminal.hpp"

namespace voxphys::cli {
namespace {

void print(const std::string& text, std::FILE* stream = stdout) {
  fmt::print(stream, "{}", text);
  if (std::fflush(stream) != 0) throw InputError("cannot write to standard output");
}

void run(const Invocation& invocation, Communicator& ranks) {
  Result result;
  {
    Terminal terminal(ranks.is_root());
    Session session{.monitor = terminal, .ranks = ranks, .keeps_outputs = false};
    result = run_case(invocation.wanted, session);
  }
  if (!ranks.is_root()) return;
  // The run records every name of standard output, such as /dev/stdout, as "-".
  const Option* output = find_option(result.kept->options, "output");
  const bool is_piped = output != nullptr && output->get() == OptionValue(std::string("-"));
  print(invocation.json ? result.json() : result.summary(), is_piped ? stderr : stdout);
  require_all_done(result);
}

/// Most faults strike every rank alike. The others wait, so that the first rank's message stands
/// alone, and speak only if it has not ended them by then.
int fail(Communicator* ranks, const char* message, int exit_code) noexcept {
  if (ranks != nullptr && !ranks->is_root()) {
    std::this_thread::sleep_for(std::chrono::seconds(2));
    std::fprintf(stderr, "voxphys (rank %d): %s\n", ranks->rank(), message);
  } else {
    std::fprintf(stderr, "voxphys: %s\n", message);
  }
  if (ranks != nullptr) ranks->abort(exit_code);
  return exit_code;
}

}  // namespace
}  // namespace voxphys::cli

int main(int argc, char** argv) {
  using namespace voxphys;
  std::unique_ptr<Communicator> ranks;
  try {
    ranks = join_world();
    // A case file is an input too.
    const FileLog inputs;
    const auto request = cli::parse_arguments(cli::with_parosol_spelling(argc, argv));
    if (const auto* invocation = std::get_if<cli::Invocation>(&request)) {
      cli::run(*invocation, *ranks);
    } else if (ranks->is_root()) {
      cli::print(std::get<std::string>(request));
    }
    return 0;
  } catch (const Error& error) {
    return cli::fail(ranks.get(), error.what(), error.exit_code());
  } catch (const std::bad_alloc&) {
    return cli::fail(ranks.get(), "out of memory", 4);
  } catch (const std::exception& error) {
    return cli::fail(ranks.get(), error.what(), 1);
  }
}
