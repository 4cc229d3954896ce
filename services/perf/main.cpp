#include "lib/service/process.h"
#include "perf/service.h"

int main(int argc, char** argv) {
  using namespace weft;
  return run_port_service("perf", mad::Role::kPerformanceClient, argc, argv,
                          [](const Context& context) { return std::make_shared<perf::Service>(context); });
}
