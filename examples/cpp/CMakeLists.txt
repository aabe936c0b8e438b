cmake_minimum_required(VERSION 3.20)
project(bagblend_example LANGUAGES CXX)

# Or, with a checkout beside you: add_subdirectory(path/to/bagblend bagblend)
find_package(bagblend 0.1 REQUIRED)

add_executable(train train.cpp)
target_link_libraries(train PRIVATE bagblend::bagblend)

# The library links into shared libraries too.
add_library(scoring SHARED scoring.cpp)
target_link_libraries(scoring PRIVATE bagblend::bagblend)

add_executable(predict predict.cpp)
target_link_libraries(predict PRIVATE scoring)
