weft_unit_test(perf
  SOURCES counters_test.cpp polling_test.cpp
  LIBRARIES weft_perf weft_test_support)
