weft_library(weft_discovery
  SOURCES explorer.cpp findings.cpp map.cpp node_reader.cpp prober.cpp service.cpp tracer.cpp
  PUBLIC weft_service)
weft_service(discovery)
