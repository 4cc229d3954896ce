#include <algorithm>

#include "gateway/rig.h"

namespace weft::test {
namespace {

TEST_CASE_FIXTURE(Rig, "the topology has each cable once, with its switch end or lower GUID first") {
  pod.events = {.epoch = 77, .seq = {{"link.up", 2}, {"node.added", 1}, {"lft.block", 50}}};
  sync();
  Json topology = api("/topology");
  CHECK(topology["epoch"] == 77);
  CHECK(topology["seq"] == 3);
  CHECK(topology["event_seq"]["link.up"] == 2);
  CHECK(topology["event_seq"]["link.down"] == 0);
  CHECK(topology["nodes"] == api("/nodes")["items"]);
  CHECK(topology["links"] == api("/links")["items"]);
  REQUIRE(topology["links"].size() == 5);
  CHECK(topology["links"][0]["ends"][0]["name"] == "spine");
  CHECK(topology["links"][4] == R"({"state":"active","width":4,"speed":40,"speed_name":"QDR","ends":[
      {"guid":"0x0000000000000500","name":"MF0;leaf:MQM8700/U1","type":"switch","port":2},
      {"guid":"0x0000000000000200","name":"beta mlx5_0","type":"ca","port":1}]})"_json);
}

TEST_CASE_FIXTURE(Rig, "a port shows its address, its units and its peer") {
  CHECK(api("/nodes/beta/ports/1") == R"({"number":1,"guid":"0x0000000000000201","lid":4,"lmc":0,
      "state":"active","physical_state":"link_up","width":4,"speed":40,"speed_name":"QDR","mtu":4096,"vls":4,
      "peer":{"guid":"0x0000000000000500","name":"MF0;leaf:MQM8700/U1","type":"switch","port":2},
      "node":{"guid":"0x0000000000000200","name":"beta mlx5_0","type":"ca"}})"_json);
  Json empty = api("/nodes/leaf/ports/8");
  CHECK(empty["state"] == "down");
  for (const char* field : {"guid", "lid", "speed", "mtu", "peer"}) CHECK(empty.at(field).is_null());
}

TEST_CASE_FIXTURE(Rig, "an adapter's port that has lost its cable does not show its last reading") {
  pod.cable(alpha, 2, leaf, 5);
  sync();
  CHECK(api("/nodes/alpha/ports/2")["state"] == "active");
  pod.topology.unlink({&alpha, port_num(2)});
  sync();
  CHECK(api("/nodes/alpha/ports/2")["state"] == "down");
  CHECK(api("/nodes/alpha/ports/2")["lid"].is_null());
}

TEST_CASE_FIXTURE(Rig, "a change arrives as a delta, and only a lost one costs a snapshot") {
  const Recorder resyncs(server, "weft.internal.*.*.subnet.sync");
  pod.topology.remove(beta);
  sync();
  CHECK(get("/api/v1/nodes/beta").problem() == "404 unknown_node");
  CHECK(resyncs.messages.empty());

  pod.topology.remove(router);
  server.down = true;
  sync();
  server.down = false;
  settle();
  CHECK(api("/status")["counts"]["nodes"] == 3);
  CHECK(resyncs.messages.size() == 1);
}

TEST_CASE_FIXTURE(Rig, "a download shows one instant, however slow it is") {
  const gateway::Response slow = ask(request("GET", "/api/v1/topology"));
  pod.topology.remove(leaf);
  sync();
  CHECK(api("/topology")["nodes"].size() == 4);
  CHECK(render(slow).json()["nodes"].size() == 5);
}

TEST_CASE_FIXTURE(Rig, "no format goes on writing for a client that has gone") {
  for (const std::string format : {"json", "ibnetdiscover", "dot"}) {
    int pieces = 0;
    ask(request("GET", "/api/v1/topology?format=" + format)).write([&](std::string_view) {
      return ++pieces < 1;
    });
    CHECK(pieces == 2);
  }
}

TEST_CASE_FIXTURE(Rig, "the ibnetdiscover format spells each type of node as the stock tool does") {
  const std::string text = get("/api/v1/topology?format=ibnetdiscover").text;
  for (const std::string line : {
           "# Initiated from node 0000000000000100 port 0000000000000101\n",
           "switchguid=0x400(400)\nSwitch\t8 \"S-0000000000000400\"\t\t# \"spine\" base port 0 lid 2 lmc 0\n",
           "[2]\t\"H-0000000000000200\"[1](201) \t\t# \"beta mlx5_0\" lid 4 4xQDR\n",
           "rtguid=0x300\nRt\t1 \"R-0000000000000300\"\t\t# \"router\"\n",
           "[1](301) \t\"S-0000000000000400\"[3]\t\t# lid 5 lmc 0 \"spine\" lid 2 4xQDR\n",
       }) {
    CHECK_MESSAGE(text.find(line) != std::string::npos, line);
  }
}

TEST_CASE_FIXTURE(Rig, "a name stays text in a Graphviz label") {
  pod.topology.set_name(beta, R"(a"\N&lt;)");
  sync();
  CHECK(get("/api/v1/topology?format=dot").text.find(R"([label="a\"\\N&amp;lt;", shape=ellipse])") !=
        std::string::npos);
}

TEST_CASE_FIXTURE(
    Rig, "whatever bytes a description holds, JSON and UTF-8 stay valid and exports keep their lines") {
  const auto lines = [&](const std::string& format) {
    const std::string text = get("/api/v1/topology?format=" + format).text;
    CHECK_NOTHROW(std::ignore = Json(text).dump());
    return std::ranges::count(text, '\n');
  };
  const auto dot_lines = lines("dot");
  const auto dump_lines = lines("ibnetdiscover");
  std::vector<std::string> names{
      "", "\xed\xa0\x80", "\xc0\xaf", "\xf4\x90\x80\x80", "cut \xe2\x82", "\xc3\n\xe2\"x"};
  for (int byte = 1; byte < 256; ++byte) names.emplace_back(64, static_cast<char>(byte));
  for (const std::string& name : names) {
    CAPTURE(name);
    pod.topology.set_name(beta, name);
    sync();
    gateway::Request by_name = request("GET", "/api/v1/nodes");
    by_name.path.push_back(name);
    CHECK(render(ask(by_name)).json()["guid"] == "0x0000000000000200");
    CHECK(lines("dot") == dot_lines);
    CHECK(lines("ibnetdiscover") == dump_lines);
  }
}

TEST_CASE_FIXTURE(Rig, "a node is found by GUID, port GUID, LID, description or host name") {
  for (const std::string name : {"0x0000000000000100", "0X100", "0x101", "lid:3", "LID:0x3",
                                 "alpha.example.org mlx5_0", "alpha.example.org", "ALPHA"}) {
    CHECK_MESSAGE(api("/nodes/" + name)["guid"] == "0x0000000000000100", name);
  }
  CHECK(api("/nodes/leaf")["lid"] == 1);
  for (const std::string name : {"alp", "mlx5_0", "0x999", "lid:77", "lid:0"}) {
    CHECK_MESSAGE(get("/api/v1/nodes/" + name).problem() == "404 unknown_node", name);
  }
  CHECK(get("/api/v1/nodes/lid:x").problem() == "400 bad_parameter");
  CHECK(get("/api/v1/nodes/lid:65539").problem() == "400 bad_parameter");
}

TEST_CASE_FIXTURE(Rig, "a description can't stand in for an address, and wins over a host name") {
  for (const std::string name : {"0x100", "lid:3", "alpha"}) {
    pod.topology.set_name(beta, name);
    sync();
    CHECK((api("/nodes/" + name)["name"] == name) == (name == "alpha"));
  }
}

TEST_CASE_FIXTURE(Rig, "each LID of a port's range finds it") {
  pod.edit_port(beta, 1, [](mad::PortInfo& info) { info.set_lid(Lid{16}, 2); });
  sync();
  CHECK(api("/nodes/lid:19")["name"] == "beta mlx5_0");
  CHECK(get("/api/v1/nodes/lid:20").status == 404);
}

TEST_CASE_FIXTURE(Rig, "an ambiguous name is a 409 that lists the candidates") {
  pod.add(mad::NodeType::kCa, 0x600, "beta mlx5_1", 1);
  sync();
  const Reply reply = get("/api/v1/nodes/beta/ports/1");
  CHECK(reply.problem() == "409 ambiguous_node");
  CHECK(reply.json()["candidates"].size() == 2);
  CHECK(reply.json()["candidates"][1]["guid"] == "0x0000000000000600");
  CHECK(get("/api/v1/links?node=beta").status == 409);
  CHECK(get("/api/v1/nodes/beta mlx5_1").status == 200);
}

TEST_CASE_FIXTURE(Rig, "a port that is not there is a 404, and one that is no number a 400") {
  for (const std::string port : {"alpha/ports/0", "alpha/ports/2", "leaf/ports/9", "leaf/ports/257"}) {
    CHECK_MESSAGE(get("/api/v1/nodes/" + port).problem() == "404 unknown_port", port);
  }
  CHECK(get("/api/v1/nodes/leaf/ports/-1").problem() == "400 bad_parameter");
}

}  // namespace
}  // namespace weft::test
