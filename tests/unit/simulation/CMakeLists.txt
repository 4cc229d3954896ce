add_executable(weft-simulation faults.cpp follower.cpp main.cpp stage.cpp trial.cpp)
target_link_libraries(weft-simulation PRIVATE weft_test_support weft_discovery weft_sm)
add_test(NAME simulation COMMAND weft-simulation --seeds 1000)

weft_unit_test(hazards SOURCES hazards_test.cpp LIBRARIES weft_test_support weft_discovery weft_sm)
