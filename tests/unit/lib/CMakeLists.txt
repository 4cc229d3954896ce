weft_unit_test(lib
  SOURCES
    codec_test.cpp
    engine_test.cpp
    runtime_test.cpp
    start_test.cpp
    stream_test.cpp
    topology_test.cpp
    wire_test.cpp
  LIBRARIES weft_test_support)
