weft_unit_test(sm
  SOURCES bring_up_test.cpp election_test.cpp events_test.cpp healing_test.cpp lids_test.cpp rejection_test.cpp
          rig.cpp
  LIBRARIES weft_sm weft_discovery weft_test_support nlohmann_json::nlohmann_json)
