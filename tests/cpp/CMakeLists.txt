# The core's own tests. They take the library as any project would, by add_subdirectory.
cmake_minimum_required(VERSION 3.20)
project(bagblend_tests LANGUAGES CXX)

option(BAGBLEND_FUZZ "Build the libFuzzer target; needs Clang" OFF)
add_subdirectory(../.. bagblend)

add_library(fixtures STATIC scenarios.cpp exercise.cpp)
target_link_libraries(fixtures PUBLIC bagblend::bagblend)
# The generated data must be the same on every CPU.
target_compile_options(fixtures PUBLIC -ffp-contract=off)
target_include_directories(fixtures PUBLIC ../../cpp/src)

add_executable(digest digest.cpp)
target_link_libraries(digest PRIVATE fixtures)

enable_testing()
foreach(name IN ITEMS bad_input execution resources mutation portable_math)
  add_executable(test_${name} test_${name}.cpp)
  target_link_libraries(test_${name} PRIVATE fixtures)
  add_test(NAME ${name} COMMAND test_${name})
endforeach()

if(BAGBLEND_FUZZ)
  add_executable(fuzz_loader fuzz_loader.cpp)
  target_link_libraries(fuzz_loader PRIVATE fixtures)
  target_link_options(fuzz_loader PRIVATE -fsanitize=fuzzer)
endif()
