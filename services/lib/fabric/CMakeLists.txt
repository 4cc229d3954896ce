weft_library(weft_fabric
  SOURCES names.cpp paths.cpp tables.cpp topology.cpp update.cpp
  PUBLIC weft_mad)
