# Every library here is in both Debian 12 and conda-forge; scripts/lib/packages.sh lists them.

find_package(absl REQUIRED)
find_package(cereal REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(LibArchive REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

# From fmt 12.2, core.h no longer declares fmt::format. Before 11 it is much the lighter header.
if(fmt_VERSION VERSION_GREATER_EQUAL 12)
  set_property(TARGET fmt::fmt APPEND PROPERTY INTERFACE_COMPILE_DEFINITIONS FMT_DEPRECATED_HEAVY_CORE)
endif()

# For libraries with no usable CMake package: Debian's for XGBoost needs the xgboost program.
function(wattbridge_import name header)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  add_library(imported::${name} UNKNOWN IMPORTED)
  set_target_properties(imported::${name} PROPERTIES
    IMPORTED_LOCATION ${${name}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()

wattbridge_import(xgboost xgboost/c_api.h)
wattbridge_import(lbfgs lbfgs.h)
wattbridge_import(simdjson simdjson.h)
wattbridge_import(ncursesw curses.h)
wattbridge_import(tinfo term.h)

# conda-forge's Boost headers come without a CMake package.
find_package(Boost QUIET CONFIG)
if(NOT TARGET Boost::headers)
  find_path(boost_INCLUDE_DIR boost/math/distributions/students_t.hpp REQUIRED)
  add_library(Boost::headers INTERFACE IMPORTED)
  target_include_directories(Boost::headers INTERFACE ${boost_INCLUDE_DIR})
endif()
