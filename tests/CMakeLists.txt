find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O0>) # The library does the work; tests build faster.

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC
  wattbridge_http wattbridge_internal GTest::gmock GTest::gtest_main rapidcheck ZLIB::ZLIB)
target_precompile_headers(test_support PRIVATE ${standard_headers} <gmock/gmock.h>)
set_source_files_properties(support/paths.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_DEFINITIONS
  "WATTBRIDGE_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";WATTBRIDGE_BUILD_DIR=\"${PROJECT_BINARY_DIR}\"")

# A folder's *_test.cpp files make one program; its CMakeLists.txt, if any, adds to that.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
foreach(folder IN LISTS folders)
  file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  if(test_sources)
    add_executable(${folder}_tests ${test_sources})
    target_link_libraries(${folder}_tests PRIVATE test_support)
    target_precompile_headers(${folder}_tests REUSE_FROM test_support)
    compile_by_folder(${folder}_tests)
    target_compile_options(${folder}_tests PRIVATE -fPIC)
    gtest_discover_tests(${folder}_tests TEST_PREFIX ${folder}. DISCOVERY_MODE PRE_TEST
                         PROPERTIES TIMEOUT 600)
  endif()
endforeach()
foreach(folder IN LISTS folders)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
