add_library(weft_config INTERFACE)
