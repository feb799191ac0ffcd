# Every library here is in both Debian 12 and conda-forge; scripts/lib/packages.sh lists them.

find_package(Boost REQUIRED CONFIG)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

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

# Debian compiles cpp-httplib into a library; conda-forge ships the header alone.
add_library(imported::httplib INTERFACE IMPORTED)
find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(httplib QUIET IMPORTED_TARGET cpp-httplib)
endif()
if(httplib_FOUND)
  target_link_libraries(imported::httplib INTERFACE PkgConfig::httplib)
else()
  find_path(httplib_INCLUDE_DIR httplib.h REQUIRED)
  target_include_directories(imported::httplib INTERFACE ${httplib_INCLUDE_DIR})
endif()
