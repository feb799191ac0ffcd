#include <iostream>

#include "stress/errors.hpp"
#include "stress/gpu.hpp"
#include "stress/options.hpp"
#include "stress/run.hpp"

namespace wattbridge::stress {
namespace {

int perform(const Options& options) {
  switch (options.action) {
    case Action::help:
      std::cout << usage();
      break;
    case Action::list:
      std::cout << workloads_csv();
      break;
    case Action::devices:
      std::cout << devices_csv();
      break;
    case Action::check:
      select_device(options.device);
      return check_workloads() ? 0 : exit_failure;
    case Action::run:
      select_device(options.device);
      run(options, [] { std::cout << "ready\n" << std::flush; });
      break;
  }
  return 0;
}

int fail(const std::exception& error, int status) {
  std::cerr << "error: " << error.what() << '\n';
  return status;
}

}  // namespace
}  // namespace wattbridge::stress

int main(int argc, char** argv) {
  namespace stress = wattbridge::stress;
  try {
    return stress::perform(stress::parse_options({argv + 1, argv + argc}));
  } catch (const stress::UsageError& error) {
    return stress::fail(error, stress::exit_usage);
  } catch (const stress::Unsupported& error) {
    return stress::fail(error, stress::exit_unsupported);
  } catch (const std::exception& error) {
    return stress::fail(error, stress::exit_failure);
  }
}
