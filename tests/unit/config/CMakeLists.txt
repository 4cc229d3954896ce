weft_unit_test(config SOURCES command_line_test.cpp file_test.cpp values_test.cpp LIBRARIES weft_config)
