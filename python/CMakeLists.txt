# The extension module. Outside pip it is built when nanobind is found, and the package is then
# usable from build/python.

find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind 3 CONFIG QUIET)
endif()
if(NOT nanobind_FOUND)
  if(SKBUILD)
    message(FATAL_ERROR "The Python package needs nanobind and Python's headers (python3-dev)")
  endif()
  message(STATUS "Not building the Python package, which needs nanobind and Python's headers")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
# With nanobind's runtime in a package of its own, one module serves every Python from 3.10 on.
# That package's name becomes a macro, where clang-tidy would take a hyphen for a subtraction.
nanobind_add_module(_core BACKEND_MODULE nanobind_backend BACKEND_PYPI nanobind_backend
  NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_core PRIVATE wattbridge_http wattbridge_internal)
compile_by_folder(_core)
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

if(SKBUILD)
  install(TARGETS _core LIBRARY DESTINATION wattbridge)
else()
  set(package ${CMAKE_CURRENT_BINARY_DIR}/wattbridge)
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
  file(MAKE_DIRECTORY ${package})
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/wattbridge wattbridge/*.py)
  foreach(module IN LISTS modules)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/wattbridge/${module} ${package}/${module} SYMBOLIC)
  endforeach()
endif()
