weft_unit_test(discovery SOURCES discovery_test.cpp rig.cpp LIBRARIES weft_discovery weft_test_support)
