cmake_minimum_required(VERSION 3.22)
project(transfer LANGUAGES CXX)

find_package(wattbridge REQUIRED)

add_executable(transfer transfer.cpp)
target_link_libraries(transfer PRIVATE wattbridge::wattbridge)
