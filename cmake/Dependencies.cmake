find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Protobuf REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

pkg_check_modules(ibumad REQUIRED IMPORTED_TARGET libibumad)
pkg_check_modules(ibmad REQUIRED IMPORTED_TARGET libibmad)
pkg_check_modules(nats REQUIRED IMPORTED_TARGET libnats)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
# Its compile definitions change class layouts, so they must be those of the shared library.
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
# Inline code in its header calls OpenSSL, which newer pkg-config files list only as a private need.
pkg_check_modules(openssl REQUIRED IMPORTED_TARGET openssl)
target_link_libraries(PkgConfig::httplib INTERFACE PkgConfig::openssl)
