weft_library(weft_mad
  SOURCES attributes.cpp engine.cpp link_rate.cpp port_choice.cpp start_advice.cpp umad_port.cpp wire.cpp
  PUBLIC weft_runtime PkgConfig::ibmad
  PRIVATE PkgConfig::ibumad)
