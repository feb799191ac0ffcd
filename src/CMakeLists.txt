file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)

# Moves the sources that match `pattern` into the list `result`.
macro(take_sources result pattern)
  set(${result} ${sources})
  list(FILTER ${result} INCLUDE REGEX ${pattern})
  list(FILTER sources EXCLUDE REGEX ${pattern})
endmacro()

take_sources(cli_sources "^cli/|^top/")
take_sources(http_sources "^serve/|/http/")

# What the project's own targets need in order to use headers under src/.
add_library(wattbridge_internal INTERFACE)
target_include_directories(wattbridge_internal INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(wattbridge_internal SYSTEM INTERFACE
  $<TARGET_PROPERTY:Boost::headers,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(wattbridge_internal INTERFACE fmt::fmt Threads::Threads)

add_library(wattbridge STATIC ${sources})
add_library(wattbridge::wattbridge ALIAS wattbridge)
target_include_directories(wattbridge PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(wattbridge PUBLIC cxx_std_20)
target_compile_options(wattbridge PRIVATE $<$<CONFIG:Debug>:-O2>) # Fits crawl without it.
# Position-independent code otherwise inlines no public function, and calls libm for a square root.
target_compile_options(wattbridge PRIVATE -fno-semantic-interposition -fno-math-errno)
target_link_libraries(wattbridge PRIVATE
  wattbridge_internal Boost::headers cereal::cereal Eigen3::Eigen nlohmann_json::nlohmann_json OpenSSL::Crypto
  ZLIB::ZLIB imported::xgboost imported::lbfgs ${CMAKE_DL_LIBS}
  ICU::uc LibArchive::LibArchive imported::simdjson absl::time)
set_source_files_properties(core/version.cpp PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON COMPILE_DEFINITIONS WATTBRIDGE_VERSION="${PROJECT_VERSION}")

# Everything that speaks HTTP, kept apart so that the library needs no network stack.
add_library(wattbridge_http STATIC ${http_sources})
target_link_libraries(wattbridge_http
  PUBLIC wattbridge
  PRIVATE wattbridge_internal nlohmann_json::nlohmann_json CURL::libcurl Boost::headers)

add_executable(wattbridge_cli ${cli_sources})
set_target_properties(wattbridge_cli PROPERTIES OUTPUT_NAME wattbridge)
target_compile_options(wattbridge_cli PRIVATE -O1) # Nothing here is hot.
target_link_libraries(wattbridge_cli PRIVATE wattbridge_http wattbridge_internal CLI11::CLI11
  imported::ncursesw imported::tinfo)

foreach(target wattbridge wattbridge_http wattbridge_cli)
  target_precompile_headers(${target} PRIVATE ${standard_headers})
  compile_by_folder(${target})
endforeach()
