find_package(benchmark REQUIRED)

add_executable(bench-routing routing_bench.cpp)
target_link_libraries(bench-routing PRIVATE weft_routing_support benchmark::benchmark)
