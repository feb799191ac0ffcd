# Each NAME_fuzzer.cpp is a libFuzzer target when Clang builds with -fsanitize=fuzzer-no-link, as
# docs/development.md shows. In any other build it only replays its seeds, as a test.
file(GLOB fuzzers CONFIGURE_DEPENDS *_fuzzer.cpp)
add_library(fuzz_support STATIC read_log.cpp replay.cpp)
target_link_libraries(fuzz_support PUBLIC wattbridge wattbridge_internal)

foreach(source IN LISTS fuzzers)
  get_filename_component(program ${source} NAME_WE)
  string(REPLACE "_fuzzer" "" name ${program})
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE fuzz_support)
  if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
    target_link_options(${program} PRIVATE -fsanitize=fuzzer)
  endif()
  if(name STREQUAL "model")
    file(GLOB_RECURSE seeds ${PROJECT_SOURCE_DIR}/tests/data/models/*.json
         ${PROJECT_SOURCE_DIR}/tests/data/sources/*.json)
    list(FILTER seeds EXCLUDE REGEX "head") # It does not load without its base.
  else()
    file(GLOB seeds seeds/${name}/*)
  endif()
  add_test(NAME fuzz.${name} COMMAND ${program} ${seeds})
endforeach()
