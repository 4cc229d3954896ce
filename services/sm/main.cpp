#include "lib/service/process.h"
#include "sm/service.h"

int main(int argc, char** argv) {
  using namespace weft;
  struct Running {
    explicit Running(const Context& context)
        : folder(context.config.state_dir + "/sm"), service(context, folder) {}

    StateFolder folder;
    sm::Service service;
  };
  return run_port_service("sm", mad::Role::kSubnetManager, argc, argv,
                          [](const Context& context) { return std::make_shared<Running>(context); });
}
