weft_library(weft_runtime
  SOURCES event_loop.cpp log.cpp scheduler.cpp state_store.cpp
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE spdlog::spdlog)
