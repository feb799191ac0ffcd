add_dependencies(live_tests fakes wattbridge_cli)
target_link_libraries(live_tests PRIVATE simulated_node)

# nvml.h comes with the CUDA toolkit, or alone in the Python package nvidia-nvml-dev.
execute_process(COMMAND python3 -c "import sysconfig; print(sysconfig.get_path('purelib'))"
  OUTPUT_VARIABLE python_packages OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_path(NVML_INCLUDE_DIR nvml.h HINTS ${python_packages}/nvidia/cu13/include
  PATHS /usr/local/cuda/include)
if(NVML_INCLUDE_DIR)
  target_include_directories(live_tests SYSTEM PRIVATE ${NVML_INCLUDE_DIR})
endif()
