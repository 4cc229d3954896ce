weft_unit_test(gateway
  SOURCES lists_test.cpp rig.cpp sm_requests_test.cpp status_test.cpp topology_test.cpp
  LIBRARIES weft_gateway weft_test_support nlohmann_json::nlohmann_json PkgConfig::ibmad)

add_executable(rare-events rare_events.cpp)
target_link_libraries(rare-events PRIVATE weft_sm weft_test_support)
