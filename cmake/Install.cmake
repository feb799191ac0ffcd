# cmake --install and find_package(wattbridge).

install(TARGETS wattbridge_cli RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
if(SKBUILD)
  # The licences of the libraries that scripts/package adds to the wheel.
  if(WATTBRIDGE_THIRD_PARTY_NOTICES)
    install(FILES ${WATTBRIDGE_THIRD_PARTY_NOTICES} DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
  endif()
  return()
endif()

# Installed as a shared library, so that its users need none of its dependencies' headers.
# Releases keep source compatibility but not the ABI, hence the full version in the soname.
add_library(wattbridge_shared SHARED $<TARGET_OBJECTS:wattbridge>)
set_target_properties(wattbridge_shared PROPERTIES
  OUTPUT_NAME wattbridge EXPORT_NAME wattbridge SOVERSION ${PROJECT_VERSION} LINKER_LANGUAGE CXX)
target_compile_features(wattbridge_shared PUBLIC cxx_std_20)
target_link_libraries(wattbridge_shared PRIVATE $<TARGET_PROPERTY:wattbridge,LINK_LIBRARIES>)
install(TARGETS wattbridge_shared EXPORT wattbridge INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/wattbridge TYPE INCLUDE)

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/wattbridge)
write_basic_package_version_file(wattbridge-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT wattbridge NAMESPACE wattbridge:: FILE wattbridge-config.cmake
        DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/wattbridge-config-version.cmake DESTINATION ${package_folder})

function(install_completion shell folder name)
  set(script ${PROJECT_BINARY_DIR}/completion.${shell})
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:wattbridge_cli>\" completion ${shell}
                                OUTPUT_FILE \"${script}\" COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${script} DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder} RENAME ${name})
endfunction()
install_completion(bash bash-completion/completions wattbridge)
install_completion(zsh zsh/vendor-completions _wattbridge)
install_completion(fish fish/vendor_completions.d wattbridge.fish)

install(FILES README.md CHANGELOG.md LICENSE NOTICE ${WATTBRIDGE_THIRD_PARTY_NOTICES} TYPE DOC)
install(DIRECTORY docs deploy examples TYPE DOC USE_SOURCE_PERMISSIONS OPTIONAL)
