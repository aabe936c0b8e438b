cmake_minimum_required(VERSION 3.20)
project(bagblend_benchmarks LANGUAGES CXX)

add_subdirectory(../.. bagblend)

add_executable(one_row one_row.cpp)
target_link_libraries(one_row PRIVATE bagblend::bagblend)
