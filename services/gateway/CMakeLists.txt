weft_library(weft_gateway
  SOURCES exports.cpp http_server.cpp json.cpp lists.cpp mirror.cpp pods.cpp query.cpp resolve.cpp router.cpp
          service.cpp status.cpp views.cpp
  PUBLIC weft_bus weft_config
  PRIVATE nlohmann_json::nlohmann_json PkgConfig::httplib)
weft_service(gateway)
