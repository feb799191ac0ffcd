# Language level, warnings, and faster tools where they are installed.

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # So that ccache takes sources with a precompiled header, and serves every checkout alike.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros
      CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

# Parsing these is a large part of compiling a small file, so targets precompile them.
set(standard_headers <algorithm> <array> <chrono> <cmath> <deque> <filesystem> <functional> <map>
    <memory> <numeric> <optional> <set> <span> <string> <unordered_map> <vector> <fmt/format.h>)

# Most of a small file's time goes on the templates that its neighbours need too. So the sources of a
# folder are compiled as one, and the private names in a folder must differ.
function(compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${WATTBRIDGE_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    get_filename_component(path ${source} ABSOLUTE)
    file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${path}/..)
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# Designated initialisers are how options are passed, so leaving fields out is intended.
set(warnings -Wall -Wextra -Wpedantic -Wconversion -Wno-sign-conversion
             -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # Where a folder is one file, a neighbour's private names are no concern, and no source is a header.
  list(APPEND warnings -Wshadow=local -Wno-subobject-linkage)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  list(APPEND warnings -Wno-restrict) # GCC bug 105651: a false alarm on std::string.
elseif(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  list(APPEND warnings -Wno-dangling-reference) # It takes any view, such as JsonField, for an owner.
endif()
if(WATTBRIDGE_WERROR)
  list(APPEND warnings -Werror)
endif()
# No fused multiply-add unless written out, so that results do not depend on the processor.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${warnings};-ffp-contract=off>")
