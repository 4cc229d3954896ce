weft_library(weft_perf
  SOURCES attributes.cpp ledger.cpp poller.cpp service.cpp troubles.cpp visit.cpp
  PUBLIC weft_service)
weft_service(perf)
