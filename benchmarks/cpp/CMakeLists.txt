cmake_minimum_required(VERSION 3.20)
project(bagblend_benchmarks LANGUAGES CXX)

add_subdirectory(../.. bagblend)

add_library(jobs SHARED jobs.cpp)
target_link_libraries(jobs PRIVATE bagblend::bagblend)
