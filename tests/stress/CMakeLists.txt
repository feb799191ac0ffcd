target_link_libraries(stress_tests PRIVATE stress_options)

if(TARGET wattbridge-stress)
  add_dependencies(stress_tests wattbridge-stress stress_ptx)
  target_compile_definitions(stress_tests PRIVATE WATTBRIDGE_PTX="$<TARGET_OBJECTS:stress_ptx>")

  get_target_property(cuda_includes wattbridge-stress INCLUDE_DIRECTORIES)
  add_library(cublas_abi_check OBJECT cublas_abi_check.cpp)
  target_include_directories(cublas_abi_check SYSTEM PRIVATE ${cuda_includes})
  target_link_libraries(cublas_abi_check PRIVATE stress_options)
endif()
