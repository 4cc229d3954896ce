weft_library(weft_sa
  SOURCES answer.cpp class_port_info.cpp components.cpp forwarding.cpp node_record.cpp path_record.cpp
          port_info_record.cpp query.cpp route.cpp scale.cpp service.cpp snapshot.cpp
  PUBLIC weft_service)
weft_service(sa)
