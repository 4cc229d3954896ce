#include "discovery/service.h"
#include "lib/service/process.h"

int main(int argc, char** argv) {
  using namespace weft;
  return run_port_service("discovery", mad::Role::kSmpClient, argc, argv, [](const Context& context) {
    return std::make_shared<discovery::Service>(context);
  });
}
