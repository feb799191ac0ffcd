# The example is built here against the shared library, and by test_install.py against an install.
add_executable(transfer ${PROJECT_SOURCE_DIR}/examples/consumer/transfer.cpp)
target_include_directories(transfer PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(transfer PRIVATE wattbridge_shared)
