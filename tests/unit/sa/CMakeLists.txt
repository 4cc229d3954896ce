weft_unit_test(sa
  SOURCES fixture.cpp forwarding_test.cpp path_test.cpp records_test.cpp service_test.cpp
  LIBRARIES weft_sa weft_test_support)
