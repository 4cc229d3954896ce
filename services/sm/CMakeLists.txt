weft_library(weft_sm
  SOURCES addresses.cpp change_watch.cpp election.cpp events.cpp flap_damper.cpp lid_book.cpp lid_file.cpp
          master.cpp messenger.cpp port_keeper.cpp port_settings.cpp port_writer.cpp probes.cpp procession.cpp
          publisher.cpp route_keeper.cpp service.cpp setbacks.cpp switch_writer.cpp table_store.cpp
          table_hazards.cpp table_writer.cpp trap_log.cpp view.cpp
  PUBLIC weft_routing weft_service
  PRIVATE weft_proto nlohmann_json::nlohmann_json PkgConfig::zstd)
weft_service(sm)
