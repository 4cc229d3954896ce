weft_library(weft_service
  SOURCES process.cpp smp_budget.cpp status_reporter.cpp
  PUBLIC weft_bus weft_config)
