cmake_minimum_required(VERSION 3.20...4.0)

file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(bagblend VERSION ${version} LANGUAGES CXX)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS pyproject.toml)

if(DEFINED SKBUILD AND SKBUILD_PROJECT_NAME STREQUAL "bagblend")
  set(building_wheel ON)
else()
  set(building_wheel OFF)
endif()
option(BAGBLEND_PYTHON "Build the Python extension" ${building_wheel})
option(BAGBLEND_WERROR "Treat compiler warnings as errors" OFF)

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

add_subdirectory(cpp)
