# Needs only a CUDA toolkit, so it also builds alone: cmake -S stress -B build-stress
cmake_minimum_required(VERSION 3.22)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(wattbridge_stress CXX)
  set(CMAKE_CXX_STANDARD 20)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
  endif()
endif()

# What needs no CUDA, shared with the tests and their stand-in for this program.
add_library(stress_options STATIC options.cpp workloads.cpp)
target_include_directories(stress_options PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)

option(WATTBRIDGE_STRESS "Build wattbridge-stress if nvcc is found" ON)
option(WATTBRIDGE_STRESS_ALL_GPUS "Compile wattbridge-stress for every GPU that nvcc knows" OFF)
if(WATTBRIDGE_STRESS)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(NOT WATTBRIDGE_STRESS OR NOT CMAKE_CUDA_COMPILER)
  message(STATUS "Not building wattbridge-stress, which needs nvcc")
  unset(CMAKE_CUDA_COMPILER CACHE) # So that the next run looks again.
  return()
endif()

set(chosen_architectures "${CMAKE_CUDA_ARCHITECTURES}")
enable_language(CUDA)
find_package(Threads REQUIRED)

# By default, machine code for the oldest GPU and PTX that the driver compiles for the newer ones.
if(NOT chosen_architectures AND NOT DEFINED ENV{CUDAARCHS})
  unset(CMAKE_CUDA_ARCHITECTURES CACHE)
  set(version ${CMAKE_CUDA_COMPILER_VERSION})
  set(architectures 75)
  if(version VERSION_LESS 13)
    set(architectures 70)
  endif()
  if(WATTBRIDGE_STRESS_ALL_GPUS)
    list(APPEND architectures 75-real 80-real 86-real 89-real 90)
    if(version VERSION_GREATER_EQUAL 12.8)
      list(APPEND architectures 100-real 120)
    endif()
    if(version VERSION_GREATER_EQUAL 13)
      list(REMOVE_ITEM architectures 75-real)
    endif()
  endif()
  set(CMAKE_CUDA_ARCHITECTURES ${architectures})
endif()

add_executable(wattbridge-stress
  application_load.cu check.cpp cublas_load.cpp gpu.cpp main.cpp run.cpp transfer_load.cpp
  unit_kernel.cu unit_load.cpp)
target_include_directories(wattbridge-stress SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
target_compile_options(wattbridge-stress PRIVATE
  "$<$<COMPILE_LANGUAGE:CUDA>:-Wno-deprecated-gpu-targets;-Xptxas=-warn-spills>")
set_source_files_properties(application_load.cu PROPERTIES COMPILE_OPTIONS --use_fast_math)
target_link_libraries(wattbridge-stress PRIVATE stress_options Threads::Threads ${CMAKE_DL_LIBS})
# The static runtime needs nothing but the driver.
set_target_properties(wattbridge-stress PROPERTIES CUDA_STANDARD 17 CUDA_RUNTIME_LIBRARY Static)
install(TARGETS wattbridge-stress)

if(WATTBRIDGE_TESTS)
  add_library(stress_ptx OBJECT unit_kernel.cu)
  target_include_directories(stress_ptx PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/..)
  target_compile_options(stress_ptx PRIVATE -Wno-deprecated-gpu-targets)
  set_target_properties(stress_ptx PROPERTIES
    CUDA_STANDARD 17 CUDA_PTX_COMPILATION ON CUDA_ARCHITECTURES 75-virtual)
endif()
