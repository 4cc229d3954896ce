#include "lib/service/process.h"
#include "sa/service.h"

int main(int argc, char** argv) {
  using namespace weft;
  return run_port_service("sa", mad::Role::kAdministrator, argc, argv,
                          [](const Context& context) { return std::make_shared<sa::Service>(context); });
}
