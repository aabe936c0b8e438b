find_package(Threads REQUIRED)

function(bagblend_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include>
    PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src)
  # Fusing a multiply and an add would make results depend on the CPU.
  target_compile_options(${target} PRIVATE
    -fno-fast-math -ffp-contract=off -fno-trapping-math -fno-math-errno
    -Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${BAGBLEND_WERROR}>:-Werror>)
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_EXTENSIONS OFF CXX_SCAN_FOR_MODULES OFF
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()

# Parsing these again for every file would take a third of the build.
set(common_headers <algorithm> <array> <atomic> <chrono> <cmath> <functional> <map> <memory> <mutex>
  <numeric> <optional> <span> <sstream> <string> <thread> <variant> <vector>)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS src/*.simd.cpp)
list(FILTER sources EXCLUDE REGEX "\\.simd\\.cpp$")

add_library(bagblend STATIC ${sources})
add_library(bagblend::bagblend ALIAS bagblend)
bagblend_configure(bagblend)
target_precompile_headers(bagblend PRIVATE ${common_headers})
target_link_libraries(bagblend PRIVATE Threads::Threads)
set_property(SOURCE src/runtime/dispatch.cpp
  PROPERTY COMPILE_DEFINITIONS BAGBLEND_VERSION="${PROJECT_VERSION}")

# Each kernel is built once for each vector width; src/runtime/simd.hpp explains.
set(vector_widths 16)
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ cstddef BAGBLEND_TARGETS_X86_64)
if(BAGBLEND_TARGETS_X86_64)
  list(APPEND vector_widths 32 64)
endif()
foreach(bytes IN LISTS vector_widths)
  add_library(bagblend_kernels_${bytes} OBJECT ${kernel_sources})
  bagblend_configure(bagblend_kernels_${bytes})
  target_compile_definitions(bagblend_kernels_${bytes} PRIVATE BAGBLEND_VECTOR_BYTES=${bytes})
  target_precompile_headers(bagblend_kernels_${bytes} PRIVATE ${common_headers} src/runtime/simd.hpp)
  target_sources(bagblend PRIVATE $<TARGET_OBJECTS:bagblend_kernels_${bytes}>)
endforeach()

if(BAGBLEND_PYTHON)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)
  file(GLOB bindings CONFIGURE_DEPENDS bindings/*.cpp)
  pybind11_add_module(_core NO_EXTRAS ${bindings})
  bagblend_configure(_core)
  # Bindings only convert arguments, and -O1 builds them twice as fast.
  target_compile_options(_core PRIVATE -O1)
  target_precompile_headers(_core PRIVATE bindings/convert.hpp)
  target_link_libraries(_core PRIVATE bagblend)
  install(TARGETS _core DESTINATION bagblend COMPONENT python)
endif()

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/bagblend)
install(TARGETS bagblend EXPORT bagblend INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/bagblend TYPE INCLUDE)
install(EXPORT bagblend FILE bagblend-targets.cmake NAMESPACE bagblend::
  DESTINATION ${package_folder})
write_basic_package_version_file(bagblend-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/bagblend-config.cmake
  ${CMAKE_CURRENT_BINARY_DIR}/bagblend-config-version.cmake DESTINATION ${package_folder})
