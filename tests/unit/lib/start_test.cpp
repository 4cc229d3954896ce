#include <doctest/doctest.h>

#include <cerrno>

#include "lib/mad/start_advice.h"
#include "lib/runtime/start_error.h"

namespace weft::mad {
namespace {

std::vector<LocalPort> ports() {
  return {{"mlx5_1", 2, Guid{0x12}}, {"mlx5_1", 1, Guid{0x11}}, {"mlx5_0", 1, Guid{0x01}, false}};
}

std::string refusal(const std::vector<LocalPort>& present, const LocalPort& wish) {
  try {
    return "chose " + choose_port(present, wish).describe();
  } catch (const StartError& error) {
    return error.what();
  }
}

bool says(const std::string& message, std::string_view words) {
  return message.find(words) != std::string::npos;
}

TEST_CASE("the first InfiniBand port that fits is chosen, in whatever order they are listed") {
  CHECK(choose_port(ports(), {}).guid == Guid{0x11});
  CHECK(choose_port(ports(), {.number = 2}).guid == Guid{0x12});
  CHECK(choose_port(ports(), {.guid = Guid{0x12}}).number == 2);
}

TEST_CASE("when no port fits, the message lists those that there are") {
  CHECK(says(refusal({}, {}), "no InfiniBand device"));
  CHECK(says(refusal(ports(), {.device = "mlx5_0"}), "mlx5_0 port 1 (0x0000000000000001) in Ethernet mode"));
  CHECK(says(refusal(ports(), {.number = 1, .guid = Guid{0x12}}), ", mlx5_1 port 2 (0x0000000000000012)"));
}

TEST_CASE("each way in which a port fails to open has its own advice") {
  const LocalPort port = ports()[0];
  CHECK(says(advise_on_open(port, EIO, false), "modprobe ib_umad"));
  CHECK(says(advise_on_open(port, EACCES, true), "Permission denied. Run as root"));
  CHECK(says(advise_on_claim(port, Class::kDirected, EINVAL), "another subnet manager holds mlx5_1 port 2"));
  CHECK(says(advise_on_claim(port, Class::kDirected, EPROTONOSUPPORT), "no QP0"));
  CHECK(says(advise_on_claim(port, Class::kAdministration, EPROTONOSUPPORT), "no QP1"));
  CHECK(says(advise_on_issm(port, "/dev/infiniband/issm0", EAGAIN), "another subnet manager"));
  CHECK(says(advise_on_issm(port, "/dev/infiniband/issm0", ENOENT), "cannot open /dev/infiniband/issm0"));
}

}  // namespace
}  // namespace weft::mad
